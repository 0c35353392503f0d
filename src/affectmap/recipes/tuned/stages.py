"""The stages of the tuned recipe."""

from pathlib import Path

from affectmap.errors import say
from affectmap.files import write_json
from affectmap.jobs.runner import earlier_stage
from affectmap.recipes.data import Needs, clips_of, prepare_data
from affectmap.recipes.experiment import Experiment
from affectmap.training.tuned.plan import Distillation


def _plan(experiment: Experiment) -> Distillation:
    sounds = Path(experiment.options["corpora"])
    return Distillation(experiment.jobs, clips_of(experiment), experiment.settings, experiment.seed, sounds)


def data(experiment: Experiment) -> None:
    prepare_data(experiment, Needs("tuned", normalise=True))


def teacher(experiment: Experiment) -> None:
    _plan(experiment).targets()


def projection(experiment: Experiment) -> None:
    plan = _plan(experiment)
    plan.projection()
    with experiment.owned.publishing("teacher", whole=True) as out:
        plan.save_teacher(out / "whisper")
    if not earlier_stage():
        say(f"  wrote {experiment.folder / 'whisper'}")


def views(experiment: Experiment) -> None:
    _plan(experiment).views()


def student(experiment: Experiment) -> None:
    plan = _plan(experiment)
    scores = plan.student()["scores"]
    plan.save_student(experiment.folder / "extractor")
    with experiment.owned.publishing("held_out") as out:
        write_json(out / "results" / "held_out.json", scores)
    for name, score in scores.items():
        say(f"  held-out speakers, {name}: {score:.3f}")
    say(f"  wrote {experiment.folder / 'extractor'}; pass it as --extractor")
