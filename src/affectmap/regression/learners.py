"""Every regressor that --regressor names, fitted and calibrated in the same way."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import RidgeCV

from affectmap.regression.calibration import (
    FEWEST_ROWS_TO_HOLD_OUT,
    Calibration,
    Predictor,
    calibrate,
    hold_out,
    uncalibrated,
)
from affectmap.regression.machine import Machine
from affectmap.regression.svr import Shape, fit_exactly, fit_with_landmarks, scaler
from affectmap.regression.tuning import Choice, choose_svr


class Fitted(NamedTuple):
    predictor: Predictor
    calibration: Calibration

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        return self.predictor.predict(embeddings) * self.calibration.stretch + self.calibration.offset

    def as_machine(self) -> Machine | None:
        """The same function as plain arrays, where it can be stored."""
        if not isinstance(self.predictor, Machine):
            return None
        return self.predictor.then(self.calibration.stretch, self.calibration.offset)


def fit_ridge(embeddings: np.ndarray, targets: np.ndarray) -> Machine:
    mean, scale = scaler(embeddings, "standard")
    ridge = RidgeCV(np.logspace(0, 5, 11)).fit((embeddings - mean) / scale, targets)
    return Machine(mean, scale, 0.0, embeddings[:0], np.atleast_2d(ridge.coef_).T, np.atleast_1d(ridge.intercept_))


class _OneForEachDimension:
    """One of the paper's other seven regressors, with scikit-learn's defaults."""

    def __init__(self, name: str, embeddings: np.ndarray, targets: np.ndarray, seed: int) -> None:
        from sklearn import ensemble, neighbors, neural_network, tree

        makers: dict[str, Callable[[], Any]] = {
            "adaboost": lambda: ensemble.AdaBoostRegressor(random_state=seed),
            "random-forest": lambda: ensemble.RandomForestRegressor(random_state=seed),
            "gradient-boosting": lambda: ensemble.GradientBoostingRegressor(random_state=seed),
            "bagging": lambda: ensemble.BaggingRegressor(random_state=seed),
            "decision-tree": lambda: tree.DecisionTreeRegressor(random_state=seed),
            "knn": lambda: neighbors.KNeighborsRegressor(min(5, len(targets))),
            "mlp": lambda: neural_network.MLPRegressor(random_state=seed),
        }
        self._estimators = [makers[name]().fit(embeddings, column) for column in targets.T]

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        return np.column_stack([estimator.predict(embeddings) for estimator in self._estimators])


def fit_regressor(
    name: str, embeddings: np.ndarray, targets: np.ndarray, groups: np.ndarray, settings: dict[str, Any], seed: int
) -> Fitted:
    """With the setting `tune`, speakers held out of these rows in turn choose the SVR, and calibrate any regressor."""
    is_tuned = settings["tune"] and len(embeddings) >= FEWEST_ROWS_TO_HOLD_OUT
    choice, held_out = Choice(Shape(), [1.0] * targets.shape[1]), None
    if is_tuned and name == "svr":
        choice, held_out = choose_svr(embeddings, targets, groups, settings, seed)

    def learn(rows: np.ndarray | slice) -> Predictor:
        if name == "ridge":
            return fit_ridge(embeddings[rows], targets[rows])
        if name != "svr":
            return _OneForEachDimension(name, embeddings[rows], targets[rows], seed)
        if len(embeddings) <= settings["exact_limit"]:
            return fit_exactly(embeddings[rows], targets[rows], *choice)
        return fit_with_landmarks(embeddings[rows], targets[rows], *choice, settings["landmarks"], seed)

    if not is_tuned:
        return Fitted(learn(slice(None)), uncalibrated(targets.shape[1]))
    calibration = calibrate(targets, held_out or hold_out(learn, embeddings, groups))
    return Fitted(learn(slice(None)), calibration)
