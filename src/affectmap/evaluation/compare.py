"""The paired difference in CCC between two experiments."""

from pathlib import Path

import numpy as np
import pandas as pd

from affectmap.errors import AffectmapError
from affectmap.evaluation.metrics import ccc, ccc_of_sums, ccc_terms, speaker_interval
from affectmap.evaluation.scores import CELL, cells, speakers_of
from affectmap.evaluation.tables import read_csv
from affectmap.files import read_json


def _cells(experiment: Path) -> dict[tuple[str, ...], pd.DataFrame]:
    path = experiment / "results" / "predictions.csv"
    if not path.is_file() or not (experiment / "experiment.json").is_file():
        raise AffectmapError(f"{path} does not exist. Give an experiment's folder, such as exp/open, after stage 5.")
    return dict(cells(read_csv(path), read_json(experiment / "experiment.json")["sets"]))


def compare_experiments(first: Path, second: Path, seed: int = 0) -> pd.DataFrame:
    """Second minus first, on the utterances that both scored. Both get the same resampled speakers."""
    cells_a, cells_b = _cells(first), _cells(second)
    pairs = [(key, key) for key in cells_a if key in cells_b]
    # Experiments that differ in their training set can still be compared on what they tested.
    pairs = pairs or [(a, b) for a in cells_a for b in cells_b if a[1:] == b[1:]]
    rows = []
    for key_a, key_b in pairs:
        both = cells_a[key_a].merge(cells_b[key_b][["corpus", "utterance", "score"]], on=["corpus", "utterance"])
        if both.empty:
            continue
        truth, a, b = (both[column].to_numpy() for column in ("truth", "score_x", "score_y"))
        low, high = speaker_interval(
            np.hstack([ccc_terms(truth, a), ccc_terms(truth, b)]),
            speakers_of(both),
            lambda sums: ccc_of_sums(sums[:, 5:]) - ccc_of_sums(sums[:, :5]),
            seed,
        )
        train = key_a[0] if key_a == key_b else f"{key_a[0]} / {key_b[0]}"
        rows.append(
            (train, *key_a[1:], len(both), ccc(truth, a), ccc(truth, b), ccc(truth, b) - ccc(truth, a), low, high)
        )
    if not rows:
        raise AffectmapError(f"{first} and {second} scored no rated utterance under the same protocol and test set.")
    return pd.DataFrame(rows, columns=[*CELL, "n", "ccc_a", "ccc_b", "difference", "low", "high"])
