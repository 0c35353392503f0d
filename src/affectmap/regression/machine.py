"""Fitted regressors as plain arrays, which need only NumPy to load and to run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from affectmap.regression import stored
from affectmap.regression.intervals import handicaps_of, is_crowd
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

ROWS_AT_ONCE = 1024
COVERAGE = 0.9


def _half_squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows) / 2


def rbf_kernel(rows: np.ndarray, others: np.ndarray, gamma: float, other_terms: np.ndarray | None = None) -> np.ndarray:
    """exp(−γ‖x − y‖²) through one matrix product, finished in place while each block is in cache."""
    kernel = rows @ others.T
    row_terms, other_terms = _half_squares(rows), _half_squares(others) if other_terms is None else other_terms
    block_rows = max(2**16 // max(len(others), 1), 1)
    for start in range(0, len(rows), block_rows):
        block = kernel[start : start + block_rows]
        block -= row_terms[start : start + block_rows, None]
        block -= other_terms
        block *= 2 * gamma
        np.exp(block, out=block)
    return kernel


def half_width_of(residuals: np.ndarray) -> float:
    """The size that 90% of residuals stay within, rounded up to the next one. NaN with too few to tell."""
    sizes = np.sort(np.abs(residuals[~np.isnan(residuals)]))
    rank = int(np.ceil((len(sizes) + 1) * COVERAGE))
    return float(sizes[rank - 1]) if rank <= len(sizes) else float("nan")


@dataclass
class Machine:
    """An RBF kernel expansion or, with a gamma of 0, a linear map. Its outputs share the kernel."""

    mean: np.ndarray
    scale: np.ndarray
    gamma: float
    support: np.ndarray  # embeddings of training speech, unscaled
    weights: np.ndarray
    intercept: np.ndarray

    def __post_init__(self) -> None:
        self._scaled_support = (self.support - self.mean) / self.scale
        self._support_terms = _half_squares(self._scaled_support)

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        def basis(rows: np.ndarray) -> np.ndarray:
            scaled = (rows - self.mean) / self.scale
            return rbf_kernel(scaled, self._scaled_support, self.gamma, self._support_terms) if self.gamma else scaled

        blocks = np.array_split(embeddings, len(embeddings) // ROWS_AT_ONCE + 1)
        return np.concatenate([basis(block) @ self.weights for block in blocks]) + self.intercept

    def then(self, factor: np.ndarray, offset: np.ndarray) -> "Machine":
        """This machine, followed by factor × output + offset."""
        return Machine(
            self.mean, self.scale, self.gamma, self.support, self.weights * factor, self.intercept * factor + offset
        )


@dataclass
class Familiarity:
    """Where the training embeddings lie: a distance of 1 is the edge of the familiar."""

    centre: np.ndarray
    whitening: np.ndarray

    def distance(self, embeddings: np.ndarray) -> np.ndarray:
        return np.linalg.norm((embeddings - self.centre) * self.whitening, axis=1)

    def excess(self, embeddings: np.ndarray) -> np.ndarray:
        """A column of factors for the intervals. Little is known beyond the edge, so they simply grow with distance."""
        return np.maximum(self.distance(embeddings), 1)[:, None]


@dataclass
class Regressors:
    """Everything between an embedding and its scores."""

    machines: list[tuple[np.ndarray, Machine]]  # with the indices of the dimensions that each one predicts
    half_width: np.ndarray  # of each dimension's 90% interval on a clean sentence; NaN if unknown
    familiarity: Familiarity
    widening: np.ndarray | None = None  # for each dimension and handicap; with none, the width never changes

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        """Scores within the scale. A dimension that had no ratings is NaN."""
        scores = np.full((len(embeddings), len(DIMENSIONS)), np.nan)
        for dimensions, machine in self.machines:
            scores[:, dimensions] = machine.predict(embeddings)
        return scores.clip(LOWEST, HIGHEST)

    def half_widths(self, embeddings: np.ndarray, quality: np.ndarray) -> np.ndarray:
        if self.widening is None:
            return np.tile(self.half_width, (len(embeddings), 1))
        return self.half_width * (1 + handicaps_of(quality) @ self.widening.T) * self.familiarity.excess(embeddings)

    def is_unfamiliar(self, embeddings: np.ndarray, quality: np.ndarray) -> np.ndarray:
        return (self.familiarity.distance(embeddings) > 1) | is_crowd(quality)

    def save(self, path: Path) -> None:
        machines = [vars(machine) | {"dimensions": dimensions} for dimensions, machine in self.machines]
        shared = vars(self.familiarity) | {"half_width": self.half_width, "widening": self.widening}
        stored.write_arrays(path, shared, machines)

    @classmethod
    def load(cls, path: Path) -> Self:
        shared, machines = stored.read_arrays(path)
        return cls(
            [(arrays["dimensions"], _machine_of(arrays)) for arrays in machines],
            shared["half_width"],
            Familiarity(shared["centre"], shared["whitening"]),
            shared.get("widening"),
        )


def _machine_of(arrays: stored.Arrays) -> Machine:
    mean, scale, gamma = arrays["mean"], arrays["scale"], float(arrays["gamma"])
    return Machine(mean, scale, gamma, arrays["support"], arrays["weights"], arrays["intercept"])
