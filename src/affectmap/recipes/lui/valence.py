"""Three-class valence (−1, 0, 1) from the shape of the LFPC."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from affectmap.extractors.lfpc.measures import ENERGY, RSD, SHAPE
from affectmap.files import read_json, write_json

AXES = ("energy", "valence", "dominance")


def valence_classes(emotions: Sequence[str] | np.ndarray, settings: dict[str, list[str]]) -> np.ndarray:
    return np.array([(emotion in settings["positive"]) - (emotion in settings["negative"]) for emotion in emotions])


class ValenceRule(NamedTuple):
    """A linear discriminant with equal priors, as plain numbers."""

    classes: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, valences: np.ndarray) -> Self:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        count = len(set(valences))
        fitted = LinearDiscriminantAnalysis(priors=np.full(count, 1 / count)).fit(vectors[:, SHAPE], valences)
        lacking = count - len(fitted.coef_)  # with two classes it gives one row, for the second
        return cls(
            fitted.classes_, np.pad(fitted.coef_, ((lacking, 0), (0, 0))), np.pad(fitted.intercept_, (lacking, 0))
        )

    def axes(self, vectors: np.ndarray) -> np.ndarray:
        """Energy, valence and dominance. Dominance is minus the RSD, since a small RSD means a firm voice."""
        valence = self.classes[(vectors[:, SHAPE] @ self.weights.T + self.intercepts).argmax(axis=1)]
        return np.column_stack([vectors[:, ENERGY], valence, -vectors[:, RSD]])

    def save(self, path: Path) -> None:
        write_json(path, {name: array.tolist() for name, array in self._asdict().items()})

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**{name: np.array(values) for name, values in read_json(path).items()})
