"""What any regressor's predictions for held-out speakers tell: how far it shrinks them, and how far it errs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from affectmap.regression.extra import Kind, Rows
from affectmap.regression.intervals import HANDICAPS, handicaps_of
from affectmap.regression.machine import COVERAGE, Familiarity, half_width_of
from affectmap.scale import HIGHEST, LOWEST

INNER_FOLDS = 4
MOST_ROWS_FOR_EVERY_FOLD = 2000
FEWEST_ROWS_TO_HOLD_OUT = 20
FEWEST_ROWS_TO_WIDEN = 100
LARGEST_STRETCH = 1.6  # a regressor that has learnt little should not have its noise blown up


class Predictor(Protocol):
    def predict(self, embeddings: np.ndarray) -> np.ndarray: ...


Learner = Callable[[np.ndarray], Predictor]  # fits the rows with these indices


class HeldOut(NamedTuple):
    rows: np.ndarray
    predictions: np.ndarray


class Calibration(NamedTuple):
    """For each dimension: score = stretch × prediction + offset, and its 90% interval (see `Regressors`)."""

    stretch: np.ndarray
    offset: np.ndarray
    half_width: np.ndarray
    widening: np.ndarray


def uncalibrated(count: int) -> Calibration:
    return Calibration(np.ones(count), np.zeros(count), np.full(count, np.nan), np.zeros((count, len(HANDICAPS))))


def inner_folds(rows: Rows) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Anchors always train, and a copy is on its original's side."""
    from sklearn.model_selection import GroupKFold

    rated = np.flatnonzero(rows.kinds == Kind.RATED)
    groups = rows.groups[rated] if len(set(rows.groups[rated])) > 1 else rated
    for _, test in GroupKFold(min(INNER_FOLDS, len(set(groups)))).split(groups, groups=groups):
        is_tested = np.isin(rows.sources, rows.sources[rated[test]])
        yield np.flatnonzero(~is_tested), np.flatnonzero(is_tested)


def hold_out(learn: Learner, rows: Rows) -> HeldOut:
    """Predictions for speakers that the regressor has not met. In a large set, one fold gives enough of them."""
    is_large = np.count_nonzero(rows.kinds == Kind.RATED) > MOST_ROWS_FOR_EVERY_FOLD
    folds = list(inner_folds(rows))[: 1 if is_large else None]
    predictions = [learn(train).predict(rows.embeddings[test]) for train, test in folds]
    return HeldOut(np.concatenate([test for _, test in folds]), np.concatenate(predictions))


def _interval(errors: np.ndarray, handicaps: np.ndarray) -> tuple[float, np.ndarray]:
    """The half width for a clean sentence, and the share by which a unit of each handicap widens it."""
    from scipy.optimize import minimize

    widening, sizes = np.zeros(len(HANDICAPS)), np.abs(errors)
    if (known := np.count_nonzero(handicaps, axis=0) >= FEWEST_ROWS_TO_WIDEN).any() and sizes.any():
        # A quantile regression: on a bounded scale, the largest errors do not grow as the mean error does.
        def pinball(shares: np.ndarray) -> float:
            excess = sizes - shares[0] * (1 + handicaps[:, known] @ shares[1:])
            return float(np.maximum(COVERAGE * excess, (COVERAGE - 1) * excess).sum())

        start = np.append(half_width_of(errors), np.full(known.sum(), 0.3))
        widening[known] = minimize(pinball, start, method="Nelder-Mead", bounds=[(0, None)] * len(start)).x[1:]
    return half_width_of(errors / (1 + handicaps @ widening)), widening


def calibrate(rows: Rows, held_out: HeldOut, familiarity: Familiarity) -> Calibration:
    """A regressor pulls unseen speakers towards the mean. Stretch its scores back to the spread of the ratings."""
    truth, as_recorded = rows.ratings[held_out.rows], rows.kinds[held_out.rows] == Kind.RATED
    spread = np.maximum(held_out.predictions[as_recorded].std(axis=0), 1e-9)
    stretch = np.clip(truth[as_recorded].std(axis=0) / spread, 1, LARGEST_STRETCH)
    offset = rows.ratings[rows.kinds == Kind.RATED].mean(axis=0) * (1 - stretch)
    errors = (held_out.predictions * stretch + offset).clip(LOWEST, HIGHEST) - truth
    errors /= familiarity.excess(rows.embeddings[held_out.rows])
    handicaps = handicaps_of(rows.quality[held_out.rows])
    half_width, widening = zip(*(_interval(each, handicaps) for each in errors.T), strict=True)
    return Calibration(stretch, offset, np.array(half_width), np.array(widening))
