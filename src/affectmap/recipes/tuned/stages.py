"""The stages of the tuned recipe."""

from collections.abc import Iterator
from contextlib import contextmanager

from affectmap.errors import say
from affectmap.extraction.pipeline import usable
from affectmap.files import write_json
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.extraction import Extraction, load_corpora, prepare
from affectmap.training.tuned.plan import Distillation

STAGE_OF_STEP = {"audio": 0, "teacher-pca": 1, "teacher": 1, "projection": 2, "views": 3, "student": 4}


@contextmanager
def distillation(experiment: Experiment) -> Iterator[Distillation]:
    with experiment.needing(STAGE_OF_STEP):
        extraction = Extraction(experiment, load_corpora(experiment), normalise=True, run=False)
        corpora = {name: usable(clips) for name, clips in extraction.by_corpus.items()}
        yield Distillation(experiment.jobs, corpora, experiment.settings, experiment.seed)


def data(experiment: Experiment) -> None:
    prepare(experiment, normalise=True)


def teacher(experiment: Experiment) -> None:
    with distillation(experiment) as plan:
        plan.targets()


def projection(experiment: Experiment) -> None:
    with distillation(experiment) as plan:
        plan.projection()
        plan.save_teacher(experiment.folder / "whisper")
    say(f"  wrote {experiment.folder / 'whisper'}")


def views(experiment: Experiment) -> None:
    with distillation(experiment) as plan:
        plan.views()


def student(experiment: Experiment) -> None:
    with distillation(experiment) as plan:
        scores = plan.student()["scores"]
        plan.save_student(experiment.folder / "extractor")
    write_json(experiment.results / "held_out.json", scores)
    for name, score in scores.items():
        say(f"  held-out speakers, {name}: {score:.3f}")
    say(f"  wrote {experiment.folder / 'extractor'}; pass it as --extractor")
