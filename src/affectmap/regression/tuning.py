"""Choosing the SVR's kernel and costs inside a training fold, on speakers held out of it in turn."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from affectmap.regression.calibration import MOST_ROWS_FOR_EVERY_FOLD, HeldOut, inner_folds
from affectmap.regression.extra import Kind, Rows
from affectmap.regression.landmarks import Landmarks
from affectmap.regression.machine import rbf_kernel
from affectmap.regression.svr import Shape, scaled_with_gamma, solve


class Choice(NamedTuple):
    shape: Shape
    costs: list[float]


def _held_out_exactly(rows: Rows, shape: Shape, costs: Sequence[float]) -> np.ndarray:
    scaled, _, _, gamma = scaled_with_gamma(rows.embeddings, shape)
    kernel, held_out = rbf_kernel(scaled, scaled, gamma), np.empty((len(costs), *rows.ratings.shape))
    for train, test in inner_folds(rows):
        inside, across = kernel[np.ix_(train, train)], kernel[np.ix_(test, train)]
        for (index, cost), dimension in product(enumerate(costs), range(rows.ratings.shape[1])):
            weights, intercept = solve(inside, rows.ratings[train, dimension], cost)
            held_out[index, test, dimension] = across @ weights + intercept
    return held_out


def _held_out_with_weights(rows: Rows, weights: np.ndarray, landmarks: Landmarks, costs: Sequence[float]) -> np.ndarray:
    basis, tests = landmarks.basis(rows.embeddings), [test for _, test in inner_folds(rows)]
    parts = [landmarks.moments(basis[each], rows.ratings[each], weights[each]) for each in (*tests, rows.is_anchor)]
    held_out, whole = np.zeros((len(costs), *rows.ratings.shape)), np.sum(parts, axis=0)
    for (test, part), (index, cost) in product(zip(tests, parts, strict=False), enumerate(costs)):
        held_out[index, test] = basis[test] @ landmarks.solve(whole - part, cost)
    return held_out


def choose_svr(rows: Rows, weights: np.ndarray, settings: dict[str, Any], seed: int) -> tuple[Choice, HeldOut | None]:
    """The kernel that suits all dimensions best, each one's C, and the held-out predictions that they gave.

    A large set is searched on a sample. Its predictions are no guide then: a full-size SVR shrinks and errs less.
    """
    drawn = np.random.default_rng(seed).permutation(rows.sources[rows.kinds == Kind.RATED])[:MOST_ROWS_FOR_EVERY_FOLD]
    chosen = np.flatnonzero(np.isin(rows.sources, drawn) | rows.is_anchor)
    sample, costs, outcomes = rows.take(chosen), settings["costs"], []
    for shape in (Shape(*values) for values in product(settings["scalings"], settings["gamma_factors"])):
        if sample.kinds.any():
            landmarks = Landmarks(sample, shape, settings["landmarks"], seed)
            held_out = _held_out_with_weights(sample, weights[chosen], landmarks, costs)
        else:
            held_out = _held_out_exactly(sample, shape, costs)
        errors = np.average(np.square(held_out - sample.ratings), axis=1, weights=weights[chosen] * ~sample.is_anchor)
        best = errors.argmin(axis=0)
        predictions = np.column_stack([held_out[index, :, dimension] for dimension, index in enumerate(best)])
        outcomes.append((errors.min(axis=0).sum(), Choice(shape, [costs[index] for index in best]), predictions))
    _, choice, predictions = min(outcomes, key=lambda outcome: outcome[0])
    tested = np.flatnonzero(~sample.is_anchor)
    return choice, HeldOut(tested, predictions[tested]) if len(chosen) == len(rows.kinds) else None
