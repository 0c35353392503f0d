"""Fitted regressors as plain arrays, which need only NumPy to load and to run."""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from affectmap.errors import AffectmapError
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

ROWS_AT_ONCE = 1024
COVERAGE = 0.9


def rbf_kernel(rows: np.ndarray, others: np.ndarray, gamma: float) -> np.ndarray:
    """exp(−γ‖x − y‖²) through one matrix product, finished in place while each block is in cache."""
    kernel = rows @ others.T
    row_terms, other_terms = (np.einsum("ij,ij->i", each, each) / 2 for each in (rows, others))
    block_rows = max(2**16 // max(len(others), 1), 1)
    for start in range(0, len(rows), block_rows):
        block = kernel[start : start + block_rows]
        block -= row_terms[start : start + block_rows, None]
        block -= other_terms
        block *= 2 * gamma
        np.exp(block, out=block)
    return kernel


def half_width_of(residuals: np.ndarray) -> float:
    """The split-conformal half width: NaN with too few residuals to promise the coverage."""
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
        self._support_terms = np.square(self._scaled_support).sum(axis=1)

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        def basis(rows: np.ndarray) -> np.ndarray:
            scaled = (rows - self.mean) / self.scale
            if not self.gamma:
                return scaled
            distances = (
                self._support_terms - 2 * scaled @ self._scaled_support.T + np.square(scaled).sum(axis=1)[:, None]
            )
            return np.exp(-self.gamma * distances)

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


@dataclass
class Regressors:
    """Everything between an embedding and its scores."""

    machines: list[tuple[np.ndarray, Machine]]  # with the indices of the dimensions that each one predicts
    half_width: np.ndarray  # of each dimension's 90% interval; NaN if unknown
    familiarity: Familiarity

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        """Scores within the scale. A dimension that had no ratings is NaN."""
        scores = np.full((len(embeddings), len(DIMENSIONS)), np.nan)
        for dimensions, machine in self.machines:
            scores[:, dimensions] = machine.predict(embeddings)
        return scores.clip(LOWEST, HIGHEST)

    def save(self, path: Path) -> None:
        arrays = {"half_width": self.half_width, **vars(self.familiarity)}
        for number, (dimensions, machine) in enumerate(self.machines):
            arrays[f"{number}.dimensions"] = dimensions
            arrays |= {f"{number}.{field.name}": getattr(machine, field.name) for field in fields(machine)}
        np.savez(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as stored:
                numbers = [name.partition(".")[0] for name in stored if name.endswith(".dimensions")]
                machines = [
                    (stored[f"{n}.dimensions"], Machine(*(stored[f"{n}.{field.name}"] for field in fields(Machine))))
                    for n in numbers
                ]
                return cls(machines, stored["half_width"], Familiarity(stored["centre"], stored["whitening"]))
        except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
            raise AffectmapError(f"{path} is damaged or is not a regressor file. Copy the model again.") from None
