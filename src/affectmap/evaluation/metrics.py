"""CCC, MAE and d′, and their intervals over speakers."""

from collections.abc import Callable

import numpy as np

FEWEST_SPEAKERS_FOR_AN_INTERVAL = 5
RESAMPLES = 2000
NO_INTERVAL = (float("nan"), float("nan"))


def ccc_terms(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """For each item, the terms whose sums give the CCC. Sums can be resampled by speaker at little cost."""
    centre = truth.mean() if len(truth) else 0
    truth, prediction = truth - centre, prediction - centre
    return np.column_stack([np.ones_like(truth), truth, prediction, truth**2 + prediction**2, truth * prediction])


def ccc_of_sums(sums: np.ndarray) -> np.ndarray:
    count, truth, prediction, squares, products = np.moveaxis(sums, -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        product_of_means = truth * prediction / count
        return np.where(count > 1, 2 * (products - product_of_means) / (squares - 2 * product_of_means), np.nan)


def ccc(truth: np.ndarray, prediction: np.ndarray) -> float:
    """Lin's concordance, 2·cov / (var + var + squared difference of means), with population moments.

    It is NaN for fewer than two items, or when both sides are the same constant.
    """
    return float(ccc_of_sums(ccc_terms(np.asarray(truth, float), np.asarray(prediction, float)).sum(axis=0)))


def mae(truth: np.ndarray, prediction: np.ndarray) -> float:
    return float(np.abs(np.asarray(truth) - prediction).mean())


def d_prime(first: np.ndarray, second: np.ndarray) -> float:
    """The difference of means over the pooled standard deviation. Stretching the scores does not change it."""
    freedom = len(first) + len(second) - 2
    squares = first.var() * len(first) + second.var() * len(second)
    return float((first.mean() - second.mean()) / np.sqrt(squares / freedom)) if freedom and squares else float("nan")


def speaker_interval(
    terms: np.ndarray, speakers: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray], seed: int
) -> tuple[float, float]:
    """The 95% bootstrap interval of a statistic of summed terms, drawing whole speakers."""
    names, index = np.unique(np.asarray(speakers, str), return_inverse=True)
    if len(names) < FEWEST_SPEAKERS_FOR_AN_INTERVAL:
        return NO_INTERVAL
    sums = np.column_stack([np.bincount(index, column) for column in terms.T])
    random = np.random.default_rng(seed)
    draws = [
        np.bincount(random.integers(len(names), size=len(names)), minlength=len(names)) @ sums for _ in range(RESAMPLES)
    ]
    with np.errstate(invalid="ignore", divide="ignore"):
        values = statistic(np.array(draws))
    if not (values := values[np.isfinite(values)]).size:
        return NO_INTERVAL
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
