"""What any regressor's predictions for held-out speakers tell: how far it shrinks them, and how far it errs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from sklearn.model_selection import GroupKFold

from affectmap.regression.machine import half_width_of
from affectmap.scale import HIGHEST, LOWEST

INNER_FOLDS = 4
MOST_ROWS_FOR_EVERY_FOLD = 2000
FEWEST_ROWS_TO_HOLD_OUT = 20
LARGEST_STRETCH = 1.6  # a regressor that has learnt little should not have its noise blown up


class Predictor(Protocol):
    def predict(self, embeddings: np.ndarray) -> np.ndarray: ...


Learner = Callable[[np.ndarray], Predictor]  # fits the rows with these indices


class HeldOut(NamedTuple):
    rows: np.ndarray
    predictions: np.ndarray


class Calibration(NamedTuple):
    """For each dimension: score = stretch × prediction + offset, and the half width of its 90% interval."""

    stretch: np.ndarray
    offset: np.ndarray
    half_width: np.ndarray


def uncalibrated(dimensions: int) -> Calibration:
    return Calibration(np.ones(dimensions), np.zeros(dimensions), np.full(dimensions, np.nan))


def inner_folds(groups: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if len(set(groups)) < 2:
        groups = np.arange(len(groups))
    return GroupKFold(min(INNER_FOLDS, len(set(groups)))).split(groups, groups=groups)


def hold_out(learn: Learner, embeddings: np.ndarray, groups: np.ndarray) -> HeldOut:
    """Predictions for speakers that the regressor has not met. In a large set, one fold gives enough of them."""
    folds = list(inner_folds(groups))[: 1 if len(groups) > MOST_ROWS_FOR_EVERY_FOLD else None]
    predictions = [learn(train).predict(embeddings[test]) for train, test in folds]
    return HeldOut(np.concatenate([test for _, test in folds]), np.concatenate(predictions))


def calibrate(targets: np.ndarray, held_out: HeldOut) -> Calibration:
    """A regressor pulls unseen speakers towards the mean. Stretch its scores back to the spread of the ratings."""
    truth = targets[held_out.rows]
    stretch = np.clip(truth.std(axis=0) / np.maximum(held_out.predictions.std(axis=0), 1e-9), 1, LARGEST_STRETCH)
    offset = targets.mean(axis=0) * (1 - stretch)
    residuals = (held_out.predictions * stretch + offset).clip(LOWEST, HIGHEST) - truth
    return Calibration(stretch, offset, np.array([half_width_of(each) for each in residuals.T]))
