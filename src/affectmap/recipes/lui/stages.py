"""The stages of the lui recipe."""

from collections.abc import Iterator
from typing import Any

from affectmap.extraction.pipeline import add_vectors, usable
from affectmap.extractors.lfpc.extractor import LfpcExtractor
from affectmap.kaldi.tables import write_table
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.extraction import STAGE_OF_STEP, Extraction, extract, load_corpora, prepare
from affectmap.recipes.stamps import run_unless_done

AS_SET = "as set"


def variants(experiment: Experiment) -> Iterator[tuple[str, dict[str, Any]]]:
    """The features' settings, and then the same with each open choice changed alone."""
    features = experiment.settings["features"]
    yield AS_SET, features
    for name, values in experiment.settings["alternatives"].items():
        yield from (
            (f"{name} = {str(value).lower()}", features | {name: value}) for value in values if value != features[name]
        )


def lfpc_locations(
    experiment: Experiment, features: dict[str, Any], *, only_main: bool, run: bool
) -> dict[str, dict[str, str]]:
    """For each corpus, where each utterance's measures are. They are taken at the recording's own level."""
    corpora = load_corpora(experiment)[: 1 if only_main else None]
    with experiment.needing(dict.fromkeys(STAGE_OF_STEP, 1)):
        extraction = Extraction(experiment, corpora, normalise=False, run=run)
        add_vectors(
            experiment.jobs,
            extraction.clips,
            LfpcExtractor(experiment.folder, "lfpc", settings=features),
            "native",
            run=run,
        )
    return {
        name: {clip.utterance.id: f"{experiment.work}/{clip.vector}" for clip in usable(clips)}
        for name, clips in extraction.by_corpus.items()
    }


def data(experiment: Experiment) -> None:
    prepare(experiment, experiment.extractor.normalise)


def features(experiment: Experiment) -> None:
    for name, settings in variants(experiment):
        locations = lfpc_locations(experiment, settings, only_main=name != AS_SET, run=True)
        for corpus, table in locations.items() if name == AS_SET else ():
            write_table(experiment.folder / "features" / corpus / "lfpc.scp", table)


def embeddings(experiment: Experiment) -> None:
    extract(experiment, {1, 2, 3}, 3).write_data_dirs()


def classify(experiment: Experiment) -> None:
    run_unless_done(experiment, 3, "affectmap.recipes.lui.tables:write_tables")


def report(experiment: Experiment) -> None:
    run_unless_done(experiment, 4, "affectmap.recipes.lui.report:report", after=[3])
