"""The regressors that --regressor names, other than the SVR."""

from collections.abc import Callable
from typing import Any

import numpy as np

from affectmap.regression.machine import Machine
from affectmap.regression.svr import scaler


def fit_ridge(embeddings: np.ndarray, targets: np.ndarray) -> Machine:
    from sklearn.linear_model import RidgeCV

    mean, scale = scaler(embeddings, "standard")
    ridge = RidgeCV(np.logspace(0, 5, 11)).fit((embeddings - mean) / scale, targets)
    return Machine(mean, scale, 0.0, embeddings[:0], np.atleast_2d(ridge.coef_).T, np.atleast_1d(ridge.intercept_))


class OneForEachDimension:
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
