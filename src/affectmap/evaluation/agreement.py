"""How far raters agree with each other: the ceiling beside a model's CCC."""

import numpy as np
import pandas as pd

from affectmap.evaluation.metrics import ccc_of_sums, ccc_terms
from affectmap.scale import DIMENSIONS

RATING_COLUMNS = ["corpus", "utterance", "rater", *DIMENSIONS]
FEWEST_RATINGS_OF_A_RATER = 10  # those who gave fewer count together as one, since their own CCC would be noise
NO_AGREEMENT = {"raters": np.nan, "alpha": np.nan, "rater_ccc": np.nan}


def ratings_table(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each utterance and rater."""
    listed = zip(table["corpus"], table["utterance"], table["raters"], strict=True)
    rows = [
        (corpus, utterance, rater, *(given.get(dimension, np.nan) for dimension in DIMENSIONS))
        for corpus, utterance, raters in listed
        for rater, given in raters.items()
    ]
    return pd.DataFrame(rows, columns=RATING_COLUMNS)


def agreement(items: np.ndarray, raters: np.ndarray, values: np.ndarray) -> dict[str, float]:
    """Krippendorff's alpha for interval data, and the mean CCC of one rater against the mean of the others.

    Items with one rating count for neither. Raters weigh as much as they rated.
    """
    pairable = np.bincount(items)[items] > 1 if len(items) else []
    items, raters, values = items[pairable], raters[pairable], values[pairable]
    if not len(values) or not np.ptp(values):
        return NO_AGREEMENT
    counts, sums = np.bincount(items)[items], np.bincount(items, values)[items]
    within = (np.square(values - sums / counts) * counts / (counts - 1)).mean()
    panel = np.where(np.bincount(raters)[raters] < FEWEST_RATINGS_OF_A_RATER, -1, raters)
    totals = pd.DataFrame(ccc_terms(values, (sums - values) / (counts - 1))).groupby(panel).sum().to_numpy()
    return {
        "raters": len(np.unique(raters)),
        "alpha": float(1 - within / values.var(ddof=1)),
        "rater_ccc": float(np.ma.average(np.ma.masked_invalid(ccc_of_sums(totals)), weights=totals[:, 0])),
    }


def _keys(rows: pd.DataFrame) -> pd.Series:
    return rows["corpus"] + "/" + rows["utterance"]


class Panel:
    """The single ratings of a run."""

    def __init__(self, ratings: pd.DataFrame) -> None:
        self._ratings = ratings
        self._items, self._item_names = pd.factorize(_keys(ratings))
        self._raters = pd.factorize(ratings["corpus"] + "/" + ratings["rater"])[0]

    def on(self, rows: pd.DataFrame, dimension: str) -> dict[str, float]:
        """The agreement on these utterances."""
        if self._ratings.empty:
            return NO_AGREEMENT
        values = self._ratings[dimension].to_numpy(float)
        chosen = np.isin(self._items, self._item_names.get_indexer(_keys(rows))) & ~np.isnan(values)
        return agreement(self._items[chosen], self._raters[chosen], values[chosen])

    def by_corpus(self) -> pd.DataFrame:
        rows = [
            {"corpus": corpus, "dimension": dimension, "n": part.dropna(subset=dimension)["utterance"].nunique()}
            | self.on(part, dimension)
            for corpus, part in self._ratings.groupby("corpus", sort=False)
            for dimension in DIMENSIONS
        ]
        table = pd.DataFrame(rows, columns=["corpus", "dimension", "n", *NO_AGREEMENT]).dropna(subset="alpha")
        return table.rename(columns={"rater_ccc": "ccc"}).astype({"raters": int})
