"""Lui's measures of an experiment's data, under each open choice."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from affectmap.extraction.conditioning import read_audio_dir
from affectmap.extraction.vectors import vectors_of
from affectmap.extractors.lfpc.extractor import LfpcExtractor
from affectmap.kaldi.tables import Table
from affectmap.recipes.experiment import Experiment

AS_SET = "as set"


def variants(experiment: Experiment) -> Iterator[tuple[str, dict[str, Any]]]:
    """The features' settings, and then the same with each open choice changed alone."""
    features = experiment.settings["features"]
    yield AS_SET, features
    for name, values in experiment.settings["alternatives"].items():
        yield from (
            (f"{name} = {str(value).lower()}", features | {name: value}) for value in values if value != features[name]
        )


def lfpc_locations(experiment: Experiment, features: dict[str, Any], *, only_main: bool) -> dict[str, Table]:
    """For each corpus, where each utterance's measures are. They are taken at the recording's own level."""
    names = [experiment.settings["corpora"]["main"]] if only_main else list(experiment.data)
    datas = [read_audio_dir(Path(experiment.data[name])) for name in names]
    found = vectors_of(experiment.jobs, datas, LfpcExtractor(experiment.folder, "lfpc", settings=features), "native")
    return {name: vectors.locations for name, vectors in zip(names, found, strict=True)}
