"""Reading an experiment's labels and vectors into one table."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from affectmap.corpora.corpus import Skipped, Utterance, corpora_of
from affectmap.corpora.datadir import labelled_utterances, origins_of, read_about, read_set_aside, reasons_of
from affectmap.corpora.table import parse_number
from affectmap.errors import AffectmapError
from affectmap.evaluation.tables import RATINGS
from affectmap.extraction.vectors import REASONS
from affectmap.extractors.given.reading import checked_vectors
from affectmap.kaldi.ark import read_entries
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.tables import read_table
from affectmap.recipes.experiment import Experiment
from affectmap.scale import DIMENSIONS

FEWEST_TO_NORMALISE = 3
QUALITY = ["speech_seconds", "range_db"]  # NaN where the audio was not conditioned here


def _rows_of(experiment: Experiment, name: str) -> Iterator[dict[str, Any]]:
    folder, scp = Path(experiment.data[name]), experiment.vectors[name]
    data, listed = DataDir.read(folder), read_table(Path(scp))
    data.require_agreement("utt2spk")
    trains = any(name in corpora_of(parts) for parts in experiment.sets.values())
    if (listed or trains) and listed.keys().isdisjoint(data.utterances):
        raise AffectmapError(
            f"{scp} has none of the utterances of {folder}, such as '{data.utterances[0]}'. "
            "Give each data directory with its own vectors."
        )
    aside = read_set_aside(folder, data.utterances)
    for each in sorted([*labelled_utterances(data), *labelled_utterances(aside)], key=lambda each: each.id):
        quality = data["utt2quality"].get(each.id, "").split()
        yield (
            vars(each)
            | dict(zip(QUALITY, map(parse_number, quality), strict=False))
            | {
                "corpus": experiment.extra.get(name, name),
                "location": listed.get(each.id, ""),
                "original": data["utt2uniq"].get(each.id, each.id),
                "kind": data["utt2kind"].get(each.id, "") if name in experiment.extra else "rated",
            }
        )


def _table_of(experiment: Experiment, names: Iterable[str]) -> pd.DataFrame:
    rows = [row for name in names for row in _rows_of(experiment, name)]
    table = pd.DataFrame(rows, columns=["corpus", *vars(Utterance("")), "location", "original", "kind", *QUALITY])
    renamed = dict(zip(DIMENSIONS, RATINGS, strict=True)) | {"id": "utterance"}
    return table.astype(dict.fromkeys((*DIMENSIONS, "end", *QUALITY), float)).rename(columns=renamed)


def load_labels(experiment: Experiment) -> pd.DataFrame:
    """A row for every utterance, sorted by corpus and id, with those that were set aside or got no vector.

    `location` is empty for those. `original` is from utt2uniq: a copy's original, or else the utterance itself.
    """
    return _table_of(experiment, experiment.scored)


def load_extra_rows(experiment: Experiment) -> pd.DataFrame:
    """The rows that only train, as far as they have vectors, with the columns of `load_labels`.

    `kind` is copy, fragment, anchor or anchor_copy. `corpus` and the labels are those of the `original`.
    """
    table = _table_of(experiment, experiment.extra)
    return table[table["location"] != ""].reset_index(drop=True)


def normalised_by_speaker(table: pd.DataFrame, vectors: np.ndarray) -> np.ndarray:
    """Each value's z-score among its speaker's utterances. A speaker with too few is scaled like the whole corpus."""
    frame, corpus = pd.DataFrame(vectors.astype(float)), [table[name].to_numpy() for name in ("corpus", "kind")]
    by_speaker, by_corpus = frame.groupby([*corpus, table["speaker"].to_numpy()]), frame.groupby(corpus)
    has_enough = (by_speaker[0].transform("size") >= FEWEST_TO_NORMALISE).to_numpy()[:, None]
    mean = np.where(has_enough, by_speaker.transform("mean"), by_corpus.transform("mean"))
    spread = np.where(has_enough, by_speaker.transform("std", ddof=0), by_corpus.transform("std", ddof=0))
    return ((vectors - mean) / np.where(spread > 0, spread, 1)).astype(np.float32)


def read_vectors(experiment: Experiment, table: pd.DataFrame) -> np.ndarray:
    """The vector of each row."""
    source = " or ".join(experiment.vectors.values())
    entries = list(zip(table["utterance"], read_entries(table["location"]), strict=True))
    vectors = np.stack(checked_vectors(source, entries))
    return normalised_by_speaker(table, vectors) if experiment.normalises_speakers else vectors


def load_embeddings(experiment: Experiment) -> tuple[pd.DataFrame, np.ndarray]:
    """A row of labels and a vector for each utterance that has one."""
    table = load_labels(experiment)
    table = table[table["location"] != ""].reset_index(drop=True)
    return table, read_vectors(experiment, table)


def _skipped_in(folder: Path, scp: Path) -> list[Skipped]:
    data, listed, reasons = DataDir.read(folder), read_table(scp), read_table(scp.with_name(REASONS))
    aside = reasons_of(read_set_aside(folder, data.utterances))
    skipped = [*read_about(folder).skipped, *(each for each in aside if each.utterance not in listed)]
    for each in origins_of(data) if data[data.listing].keys() - listed.keys() else ():
        if each.id not in listed:
            status, _, reason = reasons.get(each.id, f"error {scp} has no vector for it").partition(" ")
            skipped.append(Skipped(each.id, each.file, status, reason))
    return skipped


def skipped_table(experiment: Experiment) -> pd.DataFrame:
    lists = {name: _skipped_in(folder, Path(experiment.vectors[name])) for name, folder in experiment.scored.items()}
    rows = [(name, *each) for name, listed in lists.items() for each in listed]
    return pd.DataFrame(rows, columns=["corpus", *Skipped._fields])
