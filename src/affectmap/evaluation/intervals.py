"""95% intervals and tests that leave out one speaker at a time: the jackknife, with Student's t.

A percentile bootstrap over speakers is far too narrow when they are few. benchmarks/intervals.py measures the coverage.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

FEWEST_SPEAKERS_FOR_AN_INTERVAL = 5
LEVEL = 0.95
# A few speakers seldom include one whom the model gets badly wrong, so a CCC is likelier too high than too low.
# Its interval reaches further down, by this over the number of speakers. The value comes from simulation.
DOWNWARD_REACH = 1.5

Statistic = Callable[[np.ndarray], np.ndarray]  # of terms that are summed over rows, along the last axis


class Estimate(NamedTuple):
    """With too few speakers, the error and all that follows from it are NaN."""

    value: float
    error: float = np.nan
    freedom: float = np.nan
    speakers: int = 0

    @property
    def margin(self) -> float:
        return float(stdtrit(self.freedom, (1 + LEVEL) / 2) * self.error)

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin, self.value + self.margin

    @property
    def p_value(self) -> float:
        """Of the two-sided test that the true value is zero."""
        return float(2 * stdtr(self.freedom, -abs(self.value) / np.maximum(self.error, 1e-9)))

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from an estimate that is taken to be independent."""
        error, freedom = float(np.hypot(self.error, other.error)), float(np.minimum(self.freedom, other.freedom))
        return Estimate(self.value - other.value, error, freedom, min(self.speakers, other.speakers))


def over_speakers(
    terms: np.ndarray, speakers: np.ndarray | pd.Series, statistic: Statistic, weights: np.ndarray | None = None
) -> Estimate:
    """Speakers who weigh unequally, by their number of rows or their `weights`, give fewer degrees of freedom."""
    index = pd.factorize(speakers)[0]
    sums = np.column_stack([np.bincount(index, column) for column in terms.T])
    count, total = len(sums), sums.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        value, without_one = float(statistic(total)), statistic(total - sums)
    if count < FEWEST_SPEAKERS_FOR_AN_INTERVAL or not np.isfinite(without_one).all():
        return Estimate(value, speakers=count)
    sizes = np.bincount(index, weights).astype(float)
    effective_count = (count + sizes.sum() ** 2 / np.square(sizes).sum()) / 2
    error = np.sqrt((count - 1) / count * np.square(without_one - value).sum())
    return Estimate(value, float(error), float(effective_count - 1), count)


def correlation_interval(
    terms: np.ndarray, speakers: np.ndarray | pd.Series, statistic: Statistic
) -> tuple[float, float]:
    """For a statistic between −1 and 1, on Fisher's scale."""
    z = over_speakers(terms, speakers, lambda sums: np.arctanh(np.clip(statistic(sums), -1 + 1e-12, 1 - 1e-12)))
    return float(np.tanh(z.value - z.margin * (1 + DOWNWARD_REACH / z.speakers))), float(np.tanh(z.value + z.margin))


def share_interval(terms: np.ndarray, speakers: np.ndarray | pd.Series, statistic: Statistic) -> tuple[float, float]:
    """For a statistic between 0 and 1. Wilson's interval for as many independent trials as would err this much."""
    share = over_speakers(terms, speakers, statistic)
    variance = share.value * (1 - share.value)
    trials = variance / share.error**2 if variance > 1e-12 and share.error > 1e-12 else len(terms)
    spread = float(stdtrit(share.freedom, (1 + LEVEL) / 2)) ** 2 / min(trials, len(terms))
    centre, reach = share.value + spread / 2, np.sqrt(spread * max(variance, 0) + spread**2 / 4)
    return float((centre - reach) / (1 + spread)), float((centre + reach) / (1 + spread))


def holm(p_values: Sequence[float]) -> np.ndarray:
    """P-values corrected for their number, by Holm's method. NaN stays, and does not count."""
    values = np.array(p_values, float)
    order = np.argsort(values)[: np.isfinite(values).sum()]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return values
