"""Scores over seeds, and over the number of training speakers."""

import pandas as pd

from affectmap.evaluation.folds import Sets
from affectmap.evaluation.scores import CELL, CLASSES, cells, pooled_score


def _scores_by(predictions: pd.DataFrame, varied: list[str], sets: Sets) -> tuple[pd.DataFrame, str]:
    rows = [
        (*values, *cell, *pooled_score(pairs, cell[-1]))
        for values, part in predictions.groupby(varied)
        for cell, pairs in cells(part, sets)
    ]
    table = pd.DataFrame(rows, columns=[*varied, *CELL, "score", "low", "high"])
    return table, "uar" if (table["dimension"] == CLASSES).all() else "ccc"


def repeats_table(predictions: pd.DataFrame, sets: Sets) -> pd.DataFrame:
    """`predictions` has a `seed` column."""
    scores, measure = _scores_by(predictions, ["seed"], sets)
    summary = scores.groupby(CELL, sort=False)["score"].agg(["size", "mean", "std", "min", "max"])
    return summary.set_axis(["seeds", measure, "sd", "lowest", "highest"], axis=1).reset_index()


def learning_curve(predictions: pd.DataFrame, sets: Sets) -> pd.DataFrame:
    """`predictions` has `speakers` and `seed` columns. Scores and their bounds are means over the seeds."""
    scores, measure = _scores_by(predictions, ["speakers", "seed"], sets)
    means = {name: (column, "mean") for name, column in ((measure, "score"), ("low", "low"), ("high", "high"))}
    by_point = scores.groupby(["train", "protocol", "speakers", "dimension"], sort=False)
    return by_point.agg(**means, sd=("score", "std"), seeds=("score", "size")).reset_index()
