"""Support vector regression on a kernel that BLAS builds once for all dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from affectmap.regression.machine import Machine, rbf_kernel


class Shape(NamedTuple):
    """What fixes the kernel. The defaults are scikit-learn's."""

    scaling: str = "none"
    gamma_factor: float = 1.0  # times scikit-learn's gamma="scale"


def scaler(embeddings: np.ndarray, scaling: str) -> tuple[np.ndarray, np.ndarray]:
    if scaling == "none":
        return np.zeros(embeddings.shape[1]), np.ones(embeddings.shape[1])
    spread = embeddings.std(axis=0, dtype=np.float64)
    return embeddings.mean(axis=0, dtype=np.float64), np.where(spread > 0, spread, 1)


def scaled_with_gamma(embeddings: np.ndarray, shape: Shape) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    mean, scale = scaler(embeddings, shape.scaling)
    scaled = (embeddings - mean) / scale
    return scaled, mean, scale, shape.gamma_factor / ((scaled.shape[1] * scaled.var()) or 1)


def solve(kernel: np.ndarray, targets: np.ndarray, cost: float) -> tuple[np.ndarray, float]:
    """The weight of each training row, and the intercept."""
    import sklearn.svm  # late, as in this whole package: stages that only name a job's function should not wait for it

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        fitted = sklearn.svm.SVR(kernel="precomputed", C=cost, cache_size=500).fit(kernel, targets)
    weights = np.zeros(len(targets))
    weights[fitted.support_] = fitted.dual_coef_[0]
    return weights, fitted.intercept_[0]


def fit_exactly(embeddings: np.ndarray, targets: np.ndarray, shape: Shape, costs: Sequence[float]) -> Machine:
    scaled, mean, scale, gamma = scaled_with_gamma(embeddings, shape)
    kernel = rbf_kernel(scaled, scaled, gamma)
    np.fill_diagonal(kernel, 1)  # rounding here would break the solver's ties otherwise than scikit-learn's SVR does
    solutions = [solve(kernel, column, cost) for column, cost in zip(targets.T, costs, strict=True)]
    weights = np.column_stack([column for column, _ in solutions])
    used = weights.any(axis=1)
    return Machine(mean, scale, gamma, embeddings[used], weights[used], np.array([each for _, each in solutions]))
