"""CCC and MAE of an experiment's predictions wherever there are ratings, and recall wherever classes were predicted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from affectmap.evaluation.agreement import NO_AGREEMENT, Panel
from affectmap.evaluation.folds import Sets, in_set
from affectmap.evaluation.intervals import correlation_interval, share_interval
from affectmap.evaluation.metrics import ccc, ccc_of_sums, ccc_terms, class_terms, f1_of_sums, mae, uar_of_sums
from affectmap.evaluation.protocols import HOLD_OUT, PROTOCOLS
from affectmap.scale import DIMENSIONS

CELL = ["train", "test", "protocol", "dimension"]
CLASSES = "emotion"  # stands for the dimension where classes are the target
# The columns of predictions.csv that hold each target's truth and its prediction.
TARGETS = {dimension: (f"rated_{dimension}", dimension) for dimension in DIMENSIONS} | {
    CLASSES: ("target_emotion", "predicted_emotion")
}

Cell = tuple[str, str, str, str]


def persons_of(rows: pd.DataFrame) -> pd.Series:
    """What intervals resample. Predictions that were stored without that column go by their speakers."""
    return rows["person"] if "person" in rows else rows["corpus"] + "/" + rows["speaker"]


def _tests(train: str, protocol: str, rows: pd.DataFrame, sets: Sets) -> dict[str, pd.DataFrame]:
    if protocol in HOLD_OUT:
        return {name: rows[in_set(rows, parts)] for name, parts in sets.items()}
    if protocol == "cross-corpus":
        return {str(corpus): part for corpus, part in rows.groupby("corpus")}
    return {train: rows}


def cells(predictions: pd.DataFrame, sets: Sets) -> Iterator[tuple[Cell, pd.DataFrame]]:
    """Each scored cell, and its rows with the columns `truth` and `score`. The speaker-independent cells lead."""
    targets = {name: columns for name, columns in TARGETS.items() if columns[1] in predictions}
    for protocol in PROTOCOLS:
        for train, rows in predictions[predictions["protocol"] == protocol].groupby("train", sort=False):
            for test, part in _tests(str(train), protocol, rows, sets).items():
                for name, (truth, score) in targets.items():
                    is_scored = part[truth] != "" if name == CLASSES else part[[truth, score]].notna().all(axis=1)
                    if len(pairs := part[is_scored]):
                        yield (str(train), test, protocol, name), pairs.assign(truth=pairs[truth], score=pairs[score])


def _measures(rows: pd.DataFrame) -> dict[str, float]:
    truth, score = rows["truth"].to_numpy(), rows["score"].to_numpy()
    return {"n": len(rows), "ccc": ccc(truth, score), "mae": mae(truth, score)}


def pooled_score(rows: pd.DataFrame, dimension: str) -> tuple[float, float, float]:
    """A cell's CCC or unweighted recall, and its interval."""
    truth, score = rows["truth"].to_numpy(), rows["score"].to_numpy()
    if dimension == CLASSES:
        terms = class_terms(truth, score)
        return float(uar_of_sums(terms.sum(axis=0))), *share_interval(terms, persons_of(rows), uar_of_sums)
    return ccc(truth, score), *correlation_interval(ccc_terms(truth, score), persons_of(rows), ccc_of_sums)


def score_tables(predictions: pd.DataFrame, sets: Sets, panel: Panel | None = None) -> dict[str, pd.DataFrame]:
    """Scores pooled over folds; for each fold; by sex and language; and by speaker where there is no interval."""
    pooled, by_fold, by_speaker, by_group = [], [], [], []
    for key, rows in cells(predictions, sets):
        cell, persons = dict(zip(CELL, key, strict=True)), persons_of(rows)
        if (dimension := cell["dimension"]) == CLASSES:
            continue
        _, low, high = pooled_score(rows, dimension)
        bounds = rows[[f"{dimension}_{side}" for side in ("low", "high")]].to_numpy()
        covered = (bounds[:, 0] <= rows["truth"]) & (rows["truth"] <= bounds[:, 1])
        coverage = np.nan if np.isnan(bounds).any() else covered.mean()
        extras = {"ccc_low": low, "ccc_high": high, "speakers": persons.nunique(), "coverage": coverage}
        pooled.append(cell | _measures(rows) | extras | (panel.on(rows, dimension) if panel else {}))
        if cell["protocol"] == "kfold":
            by_fold += [cell | {"fold": int(fold)} | _measures(part) for fold, part in rows.groupby("fold")]
        for label in ("sex", "language"):
            if (groups := rows[rows[label] != ""].groupby(label)).ngroups > 1:
                by_group += [cell | {"group": f"{label} {value}"} | _measures(part) for value, part in groups]
        if np.isnan(low):
            by_speaker += [cell | {"speaker": speaker} | _measures(part) for speaker, part in rows.groupby(persons)]
    measures = ["n", "ccc", "ccc_low", "ccc_high", "mae", "speakers", "coverage", *NO_AGREEMENT]
    return {
        "scores": pd.DataFrame(pooled, columns=[*CELL, *measures]).astype({"raters": "Int64"}),
        "folds": pd.DataFrame(by_fold, columns=[*CELL, "fold", "n", "ccc", "mae"]),
        "group_scores": pd.DataFrame(by_group, columns=[*CELL, "group", "n", "ccc", "mae"]),
        "speaker_scores": pd.DataFrame(by_speaker, columns=[*CELL, "speaker", "n", "ccc", "mae"]),
    }


def class_measures(truth: np.ndarray, answers: np.ndarray) -> dict[str, float]:
    """`chance` is the accuracy of always naming the commonest class."""
    sums = class_terms(truth, answers).sum(axis=0)
    return {
        "accuracy": float((truth == answers).mean()),
        "uar": float(uar_of_sums(sums)),
        "chance": float(np.unique(truth, return_counts=True)[1].max() / len(truth)),
        "f1": float(f1_of_sums(sums)),
    }


def confusion(truth: np.ndarray, answers: np.ndarray, classes: list[str]) -> pd.DataFrame:
    """How often each class, by row, was taken for each, by column."""
    counts = pd.crosstab(truth, answers).reindex(index=classes, columns=classes, fill_value=0)
    return counts.rename_axis(index="emotion", columns=None)


def class_tables(predictions: pd.DataFrame, sets: Sets) -> dict[str, pd.DataFrame]:
    """Unweighted recall and F1, pooled over folds, and the confusion matrices as one long table."""
    pooled, confused = [], []
    for key, rows in cells(predictions, sets):
        if key[-1] == CLASSES:
            cell, persons = dict(zip(CELL, key[:-1], strict=False)), persons_of(rows)
            truth, answers = rows["truth"].to_numpy(str), rows["score"].to_numpy(str)
            f1_bounds = share_interval(class_terms(truth, answers), persons, f1_of_sums)
            bounds = zip(
                ("uar_low", "uar_high", "f1_low", "f1_high"),
                (*pooled_score(rows, CLASSES)[1:], *f1_bounds),
                strict=True,
            )
            sizes = {"n": len(rows), "classes": len(set(truth)), "speakers": persons.nunique()}
            pooled.append(cell | sizes | class_measures(truth, answers) | dict(bounds))
            counts = confusion(truth, answers, sorted({*truth, *answers})).stack().items()
            confused += [(*key[:-1], *pair, count) for pair, count in counts]
    measures = "n uar uar_low uar_high f1 f1_low f1_high accuracy classes speakers".split()
    return {
        "classification": pd.DataFrame(pooled, columns=[*CELL[:-1], *measures]),
        "confusion": pd.DataFrame(confused, columns=[*CELL[:-1], "emotion", "predicted", "n"]),
    }
