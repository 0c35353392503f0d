"""The SVR's kernel on a fixed set of rows (a Nyström expansion), fitted with weighted squared error.

Time and memory grow only linearly with the rows, so this serves large sets, and sets with copies and anchors.
"""

from collections.abc import Sequence

import numpy as np

from affectmap.regression.extra import Kind, Rows
from affectmap.regression.machine import Machine, rbf_kernel
from affectmap.regression.svr import Shape, scaled_with_gamma

ROWS_AT_ONCE = 4096
MOST_ANCHORS = 300  # every landmark slows every prediction


class Landmarks:
    """Up to `count` rated utterances, which also set the kernel's scale, and some anchors."""

    def __init__(self, rows: Rows, shape: Shape, count: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        rated, anchors = (np.flatnonzero(rows.kinds == kind) for kind in (Kind.RATED, Kind.ANCHOR))
        _, self._mean, self._scale, self._gamma = scaled_with_gamma(rows.embeddings[rated], shape)
        chosen = np.concatenate([random.permutation(rated)[:count], random.permutation(anchors)[:MOST_ANCHORS]])
        self._support = rows.embeddings[np.sort(chosen)]
        self._scaled = (self._support - self._mean) / self._scale
        # The intercept comes last, and is not penalised.
        self._penalty = np.pad(self.basis(self._support)[:, :-1] + 1e-6 * np.eye(len(chosen)), (0, 1))

    def basis(self, embeddings: np.ndarray) -> np.ndarray:
        kernel = rbf_kernel((embeddings - self._mean) / self._scale, self._scaled, self._gamma)
        return np.column_stack([kernel, np.ones(len(kernel))])

    @staticmethod
    def moments(basis: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The normal equations' matrix beside their right-hand sides. Those of several sets of rows add up."""
        weighted = np.column_stack([basis, targets]) * np.sqrt(weights)[:, None]
        return (weighted.T @ weighted)[: basis.shape[1]]

    def solve(self, moments: np.ndarray, cost: float) -> np.ndarray:
        import scipy.linalg

        gram, sides = np.hsplit(moments, [len(moments)])
        factor = scipy.linalg.cho_factor(gram + self._penalty / (2 * cost), overwrite_a=True, check_finite=False)
        return scipy.linalg.cho_solve(factor, sides, check_finite=False)

    def fit(self, rows: Rows, weights: np.ndarray, costs: Sequence[float]) -> Machine:
        blocks = np.array_split(np.flatnonzero(weights), len(weights) // ROWS_AT_ONCE + 1)
        parts = (self.moments(self.basis(rows.embeddings[each]), rows.ratings[each], weights[each]) for each in blocks)
        moments = sum(parts, np.zeros(1))
        solved = {cost: self.solve(moments, cost) for cost in set(costs)}
        solution = np.column_stack([solved[cost][:, dimension] for dimension, cost in enumerate(costs)])
        return Machine(self._mean, self._scale, self._gamma, self._support, solution[:-1], solution[-1])
