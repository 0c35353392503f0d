"""A fixed linear map of embeddings."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np


class Projection(NamedTuple):
    mean: np.ndarray
    scale: np.ndarray
    matrix: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.mean) / self.scale @ self.matrix

    def save(self, path: Path) -> None:
        # Half precision halves the file. The matrix acts on standardised values, so its range is small.
        np.savez(path, mean=self.mean, scale=self.scale, matrix=self.matrix.astype(np.float16))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            return cls(*(stored[name].astype(np.float32) for name in cls._fields))
