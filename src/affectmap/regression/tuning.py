"""Choices made inside a training fold, on speakers held out of it in turn."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold

from affectmap.regression.machine import Machine, half_width_of, rbf_kernel
from affectmap.regression.svr import Shape, fit_exactly, fit_with_landmarks, scaled_with_gamma, solve
from affectmap.scale import HIGHEST, LOWEST

INNER_FOLDS = 4
MOST_ROWS_TO_SEARCH = 2000
FEWEST_ROWS_TO_SEARCH = 20
LARGEST_STRETCH = 1.6  # a regressor that has learnt little should not have its noise blown up


class Choice(NamedTuple):
    shape: Shape
    costs: list[float]


def _inner_folds(groups: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if len(set(groups)) < 2:
        groups = np.arange(len(groups))
    return GroupKFold(min(INNER_FOLDS, len(set(groups)))).split(groups, groups=groups)


def _search(
    embeddings: np.ndarray, targets: np.ndarray, groups: np.ndarray, settings: dict[str, Any]
) -> tuple[Choice, np.ndarray]:
    """The kernel that suits all dimensions best, each one's C, and the held-out predictions that they gave."""
    folds, costs = list(_inner_folds(groups)), settings["costs"]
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


def fit_svr(
    embeddings: np.ndarray, targets: np.ndarray, groups: np.ndarray, settings: dict[str, Any], seed: int
) -> tuple[Machine, np.ndarray]:
    """The fitted machine, and each dimension's interval half width (NaN without tuning)."""

    def fit(rows: np.ndarray | slice, choice: Choice) -> Machine:
        if len(embeddings) <= settings["exact_limit"]:
            return fit_exactly(embeddings[rows], targets[rows], *choice)
        return fit_with_landmarks(embeddings[rows], targets[rows], *choice, settings["landmarks"], seed)

    if not settings["tune"] or len(embeddings) < FEWEST_ROWS_TO_SEARCH:
        return fit(slice(None), Choice(Shape(), [1.0] * targets.shape[1])), np.full(targets.shape[1], np.nan)
    rows = np.sort(np.random.default_rng(seed).permutation(len(embeddings))[:MOST_ROWS_TO_SEARCH])
    choice, held_out = _search(embeddings[rows], targets[rows], groups[rows], settings)
    if len(rows) < len(embeddings):  # a regressor of the full size shrinks less, and errs less, than those searched
        train, rows = next(_inner_folds(groups))
        held_out = fit(train, choice).predict(embeddings[rows])

    # An SVR pulls unseen speakers towards the mean. Stretch its scores back to the spread of the ratings.
    stretch = np.clip(targets[rows].std(axis=0) / np.maximum(held_out.std(axis=0), 1e-9), 1, LARGEST_STRETCH)
    offset = targets.mean(axis=0) * (1 - stretch)
    residuals = (held_out * stretch + offset).clip(LOWEST, HIGHEST) - targets[rows]
    return fit(slice(None), choice).then(stretch, offset), np.array([half_width_of(each) for each in residuals.T])
