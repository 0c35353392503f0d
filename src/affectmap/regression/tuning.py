"""Choosing the SVR's kernel and costs inside a training fold, on speakers held out of it in turn."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from affectmap.regression.calibration import MOST_ROWS_FOR_EVERY_FOLD, HeldOut, inner_folds
from affectmap.regression.machine import rbf_kernel
from affectmap.regression.svr import Shape, scaled_with_gamma, solve


class Choice(NamedTuple):
    shape: Shape
    costs: list[float]


def _search(
    embeddings: np.ndarray, targets: np.ndarray, groups: np.ndarray, settings: dict[str, Any]
) -> tuple[Choice, np.ndarray]:
    """The kernel that suits all dimensions best, each one's C, and the held-out predictions that they gave."""
    folds, costs = list(inner_folds(groups)), settings["costs"]
    outcomes = []
    for shape in (Shape(*values) for values in product(settings["scalings"], settings["gamma_factors"])):
        scaled, _, _, gamma = scaled_with_gamma(embeddings, shape)
        kernel = rbf_kernel(scaled, scaled, gamma)
        held_out = np.empty((len(costs), *targets.shape))
        for train, test in folds:
            inside, across = kernel[np.ix_(train, train)], kernel[np.ix_(test, train)]
            for (index, cost), dimension in product(enumerate(costs), range(targets.shape[1])):
                weights, intercept = solve(inside, targets[train, dimension], cost)
                held_out[index, test, dimension] = across @ weights + intercept
        errors = np.square(held_out - targets).mean(axis=1)
        best = errors.argmin(axis=0)
        predictions = np.column_stack([held_out[index, :, dimension] for dimension, index in enumerate(best)])
        outcomes.append((errors.min(axis=0).sum(), Choice(shape, [costs[index] for index in best]), predictions))
    return min(outcomes, key=lambda outcome: outcome[0])[1:]


def choose_svr(
    embeddings: np.ndarray, targets: np.ndarray, groups: np.ndarray, settings: dict[str, Any], seed: int
) -> tuple[Choice, HeldOut | None]:
    """A large set is searched on a sample. Its predictions are no guide then: a full-size SVR shrinks and errs less."""
    rows = np.sort(np.random.default_rng(seed).permutation(len(embeddings))[:MOST_ROWS_FOR_EVERY_FOLD])
    choice, predictions = _search(embeddings[rows], targets[rows], groups[rows], settings)
    return choice, HeldOut(rows, predictions) if len(rows) == len(embeddings) else None
