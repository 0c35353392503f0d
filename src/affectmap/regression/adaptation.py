"""Moving fitted regressors to a user's own rooms and raters, with a few dozen ratings.

The ratings are taken to be the old scores, shifted and rescaled, plus a smooth correction and noise: a Gaussian
process on the regressor's own kernel. So the result is one more kernel expansion, and is stored like any other.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from affectmap.regression.machine import Machine, rbf_kernel
from affectmap.scale import HIGHEST, LOWEST

MIDDLE = (LOWEST + HIGHEST) / 2
# What is expected before any rating is seen, as variances in squared points of the scale.
SHIFT_VARIANCE, SLOPE_VARIANCE, OTHER_SLOPE_VARIANCE = 1.0, 0.25, 0.02
# The ratings choose among these, by their likelihood.
CORRECTION_VARIANCES = (0.0, 0.1, 0.3, 1.0, 3.0)
NOISE_VARIANCES = (0.01, 0.03, 0.1, 0.3, 1.0)


class _Solution(NamedTuple):
    misfit: float
    correction_variance: float
    weights: np.ndarray


class Adapter:
    """Adapts one output of a machine to some of these embeddings."""

    def __init__(self, machine: Machine, output: int, embeddings: np.ndarray) -> None:
        self._machine, self._output, self._embeddings = machine, output, embeddings
        self._centred = machine.predict(embeddings) - MIDDLE
        self._slope_variances = np.where(
            np.arange(len(machine.intercept)) == output, SLOPE_VARIANCE, OTHER_SLOPE_VARIANCE
        )
        shifts = np.full(len(embeddings), np.sqrt(SHIFT_VARIANCE))
        self._factors = np.column_stack([shifts, self._centred * np.sqrt(self._slope_variances)])
        self._scaled = scaled = (embeddings - machine.mean) / machine.scale
        self._kernel = (
            rbf_kernel(scaled, scaled, machine.gamma) if machine.gamma else scaled @ scaled.T / scaled.shape[1]
        )
        self._before = self._centred[:, output] + MIDDLE

    def _solve(self, rows: np.ndarray, ratings: np.ndarray) -> _Solution:
        """On the kernel's eigenvectors each candidate's covariance is a diagonal, plus a few factors (Woodbury)."""
        sizes, axes = np.linalg.eigh(self._kernel[np.ix_(rows, rows)].astype(float))
        errors, factors, solutions = axes.T @ (ratings[rows] - self._before[rows]), axes.T @ self._factors[rows], []
        for correction, noise in product(CORRECTION_VARIANCES, NOISE_VARIANCES):
            diagonal = correction * sizes + noise
            inner = np.eye(factors.shape[1]) + (factors.T / diagonal) @ factors
            weights = (errors - factors @ np.linalg.solve(inner, factors.T @ (errors / diagonal))) / diagonal
            misfit = errors @ weights + np.log(diagonal).sum() + np.linalg.slogdet(inner).logabsdet
            solutions.append(_Solution(misfit, correction, weights))
        best = min(solutions, key=lambda solution: solution.misfit)
        return best._replace(weights=axes @ best.weights)

    def predict(self, train: np.ndarray, ratings: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The scores of the rows `test`, once adapted to the ratings of the rows `train`."""
        _, correction, weights = self._solve(train, ratings)
        affine = self._factors[test] @ self._factors[train].T
        moved = (affine + correction * self._kernel[np.ix_(test, train)]) @ weights
        return (self._before[test] + moved).clip(LOWEST, HIGHEST)

    def machine(self, train: np.ndarray, ratings: np.ndarray) -> Machine:
        """The same function as `predict`, as a machine with one output."""
        old, (_, correction, weights) = self._machine, self._solve(train, ratings)
        slopes = self._slope_variances * (weights @ self._centred[train])
        mixture = slopes + np.eye(len(slopes))[self._output]
        intercept = old.intercept @ mixture + SHIFT_VARIANCE * weights.sum() - MIDDLE * slopes.sum()
        support, mixed = old.support, old.weights @ mixture
        if not old.gamma:
            mixed = mixed + correction * weights @ self._scaled[train] / len(mixed)
        elif correction:
            support, mixed = np.vstack([support, self._embeddings[train]]), np.append(mixed, correction * weights)
        return Machine(old.mean, old.scale, old.gamma, support, mixed[:, None], np.array([intercept]))
