"""The stages of the speech recipe."""

import shutil

from affectmap.errors import say
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.speech.settings import files_of
from affectmap.training.speech.plan import detector_weights, stored_material


def material(experiment: Experiment) -> None:
    stored_material(experiment.jobs, files_of(experiment), experiment.settings, experiment.seed)


def detector(experiment: Experiment) -> None:
    tracks = stored_material(experiment.jobs, files_of(experiment), experiment.settings, experiment.seed)
    weights = detector_weights(experiment.jobs, tracks, experiment.settings["training"], experiment.seed)
    with experiment.owned.publishing("detector") as out:
        shutil.copyfile(experiment.jobs.work / weights, out / "detector.npz")
    say(f"  wrote {experiment.folder / 'detector.npz'}")
