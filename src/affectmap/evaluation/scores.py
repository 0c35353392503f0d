"""CCC and MAE of an experiment's predictions, wherever there are ratings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from affectmap.evaluation.folds import Sets, in_set
from affectmap.evaluation.metrics import ccc, ccc_of_sums, ccc_terms, mae, speaker_interval
from affectmap.scale import DIMENSIONS

PROTOCOLS = {
    "speaker": "no speaker on both sides",
    "speaker-text": "no speaker and no sentence on both sides",
    "cross-corpus": "a whole other corpus",
    "random": "90/10 split, speakers on both sides",
    "kfold": "ten folds, speakers on both sides",
}
CELL = ["train", "test", "protocol", "dimension"]


def speakers_of(rows: pd.DataFrame) -> np.ndarray:
    return (rows["corpus"] + "/" + rows["speaker"]).to_numpy()


def cells(predictions: pd.DataFrame, sets: Sets) -> Iterator[tuple[tuple[str, ...], pd.DataFrame]]:
    """Each scored cell, and its rows with the columns `truth` and `score`. The speaker-independent cells lead."""
    for protocol in PROTOCOLS:
        for train, rows in predictions[predictions["protocol"] == protocol].groupby("train", sort=False):
            if protocol == "random":
                tests = {name: rows[in_set(rows, parts)] for name, parts in sets.items()}
            elif protocol == "cross-corpus":
                tests = {str(corpus): part for corpus, part in rows.groupby("corpus")}
            else:
                tests = {str(train): rows}
            for test, part in tests.items():
                for dimension in DIMENSIONS:
                    pairs = part.assign(truth=part[f"rated_{dimension}"], score=part[dimension])
                    if len(pairs := pairs.dropna(subset=["truth", "score"])):
                        yield (str(train), test, protocol, dimension), pairs


def _measures(rows: pd.DataFrame) -> dict[str, float]:
    truth, score = rows["truth"].to_numpy(), rows["score"].to_numpy()
    return {"n": len(rows), "ccc": ccc(truth, score), "mae": mae(truth, score)}


def score_tables(predictions: pd.DataFrame, sets: Sets, seed: int) -> dict[str, pd.DataFrame]:
    """Scores pooled over folds; for each fold; by sex and language; and by speaker where there is no interval."""
    pooled, by_fold, by_speaker, by_group = [], [], [], []
    for key, rows in cells(predictions, sets):
        cell, speakers = dict(zip(CELL, key, strict=True)), speakers_of(rows)
        terms = ccc_terms(rows["truth"].to_numpy(), rows["score"].to_numpy())
        low, high = speaker_interval(terms, speakers, ccc_of_sums, seed)
        bounds = rows[[f"{cell['dimension']}_{side}" for side in ("low", "high")]].to_numpy()
        covered = (bounds[:, 0] <= rows["truth"]) & (rows["truth"] <= bounds[:, 1])
        coverage = np.nan if np.isnan(bounds).any() else covered.mean()
        extras = {"ccc_low": low, "ccc_high": high, "speakers": len(set(speakers)), "coverage": coverage}
        pooled.append(cell | _measures(rows) | extras)
        if cell["protocol"] == "kfold":
            by_fold += [cell | {"fold": int(fold)} | _measures(part) for fold, part in rows.groupby("fold")]
        for label in ("sex", "language"):
            if (groups := rows[rows[label] != ""].groupby(label)).ngroups > 1:
                by_group += [cell | {"group": f"{label} {value}"} | _measures(part) for value, part in groups]
        if np.isnan(low):
            by_speaker += [cell | {"speaker": speaker} | _measures(part) for speaker, part in rows.groupby(speakers)]
    return {
        "scores": pd.DataFrame(
            pooled, columns=[*CELL, "n", "ccc", "ccc_low", "ccc_high", "mae", "speakers", "coverage"]
        ),
        "folds": pd.DataFrame(by_fold, columns=[*CELL, "fold", "n", "ccc", "mae"]),
        "group_scores": pd.DataFrame(by_group, columns=[*CELL, "group", "n", "ccc", "mae"]),
        "speaker_scores": pd.DataFrame(by_speaker, columns=[*CELL, "speaker", "n", "ccc", "mae"]),
    }
