"""Reading an experiment's labels and vectors into one table."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from affectmap.corpora.corpus import Skipped, Utterance
from affectmap.corpora.datadir import labelled_utterances, origins_of, read_about, read_set_aside, reasons_of
from affectmap.errors import AffectmapError
from affectmap.evaluation.tables import RATINGS
from affectmap.extraction.vectors import REASONS
from affectmap.kaldi.ark import read_entries
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.tables import read_table
from affectmap.recipes.experiment import Experiment
from affectmap.scale import DIMENSIONS


def load_labels(experiment: Experiment) -> pd.DataFrame:
    """A row for every utterance, sorted by corpus and id, with those that were set aside or got no vector.

    `location` is empty for those. `original` is from utt2uniq: a copy's original, or else the utterance itself.
    """
    rows = []
    for name, folder in experiment.data.items():
        data, listed = DataDir.read(Path(folder)), read_table(Path(experiment.vectors[name]))
        data.require_agreement("utt2spk")
        if listed.keys().isdisjoint(data.utterances):
            raise AffectmapError(
                f"{experiment.vectors[name]} has none of the utterances of {folder}, such as '{data.utterances[0]}'. "
                "Give each data directory with its own vectors."
            )
        aside = read_set_aside(Path(folder), data.utterances)
        locations = {key: listed.get(key, "") for key in data.utterances}
        for each in sorted([*labelled_utterances(data), *labelled_utterances(aside)], key=lambda each: each.id):
            original = data["utt2uniq"].get(each.id, each.id)
            rows.append(vars(each) | {"corpus": name, "location": locations.get(each.id, ""), "original": original})
    table = pd.DataFrame(rows, columns=["corpus", *vars(Utterance("")), "location", "original"])
    names = dict(zip(DIMENSIONS, RATINGS, strict=True)) | {"id": "utterance"}
    return table.astype(dict.fromkeys((*DIMENSIONS, "end"), float)).rename(columns=names)


def read_vectors(experiment: Experiment, table: pd.DataFrame) -> np.ndarray:
    """The vector of each row. All must be finite and of one length."""
    vectors = [each[0] if each.shape[:-1] == (1,) else each for each in read_entries(table["location"])]
    ((shape, _),) = Counter(each.shape for each in vectors).most_common(1)
    for corpus, key, vector in zip(table["corpus"], table["utterance"], vectors, strict=True):
        if vector.ndim != 1:
            fault = "is a matrix. Pool each utterance's frames into one vector"
        elif vector.shape != shape:
            fault = f"has {len(vector)} values, and most have {shape[-1]}. Make all with one extractor"
        elif not np.isfinite(vector).all():
            fault = "holds NaN or infinity. Make it again, or delete its line"
        else:
            continue
        raise AffectmapError(f"{experiment.vectors[corpus]}: '{key}' {fault}.")
    return np.stack(vectors)


def load_embeddings(experiment: Experiment) -> tuple[pd.DataFrame, np.ndarray]:
    """A row of labels and a vector for each utterance that has one."""
    table = load_labels(experiment)
    table = table[table["location"] != ""].reset_index(drop=True)
    return table, read_vectors(experiment, table)


def _skipped_in(folder: Path, scp: Path) -> list[Skipped]:
    data, listed, reasons = DataDir.read(folder), read_table(scp), read_table(scp.with_name(REASONS))
    skipped = [*read_about(folder).skipped, *reasons_of(read_set_aside(folder, data.utterances))]
    for each in origins_of(data) if data[data.listing].keys() - listed.keys() else ():
        if each.id not in listed:
            status, _, reason = reasons.get(each.id, f"error {scp} has no vector for it").partition(" ")
            skipped.append(Skipped(each.id, each.file, status, reason))
    return skipped


def skipped_table(experiment: Experiment) -> pd.DataFrame:
    lists = {
        name: _skipped_in(Path(folder), Path(experiment.vectors[name])) for name, folder in experiment.data.items()
    }
    rows = [(name, *each) for name, listed in lists.items() for each in listed]
    return pd.DataFrame(rows, columns=["corpus", *Skipped._fields])
