"""CCC, MAE, d′, unweighted recall and F1."""

import numpy as np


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


def class_terms(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """For each item and each class in `truth`: whether it is a hit, whether it is of the class, and is said to be."""
    classes = np.unique(truth)
    is_class, is_said = truth[:, None] == classes, answers[:, None] == classes
    return np.hstack([is_class & is_said, is_class, is_said])


def _mean_over_classes(hits: np.ndarray, totals: np.ndarray, is_present: np.ndarray) -> np.ndarray:
    return (hits / np.where(is_present, totals, np.inf)).sum(axis=-1) / is_present.sum(axis=-1)


def uar_of_sums(sums: np.ndarray) -> np.ndarray:
    """Unweighted average recall: the mean of each class's recall."""
    hits, members, _ = np.split(sums, 3, axis=-1)
    return _mean_over_classes(hits, members, members > 0)


def f1_of_sums(sums: np.ndarray) -> np.ndarray:
    """The mean of each class's F1."""
    hits, members, said = np.split(sums, 3, axis=-1)
    return _mean_over_classes(2 * hits, members + said, members > 0)
