"""Recordings to embeddings, as a step of a scikit-learn Pipeline."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from affectmap.audio.decode import as_block
from affectmap.audio.source import Held, UnusableAudio, as_rate
from affectmap.errors import AffectmapError
from affectmap.extractors.catalogue import find_extractor, open_extractor
from affectmap.prediction.batch import Analysis, analyse_all
from affectmap.prediction.embedding import embedding_analysis
from affectmap.prediction.inputs import Input


@lru_cache(maxsize=2)
def _loaded(folder: Path, checksum: str, precision: str) -> Analysis[np.ndarray]:
    """Kept outside the estimator, so that it can be cloned and pickled."""
    return embedding_analysis(open_extractor(folder), precision)


class Embedder(TransformerMixin, BaseEstimator):
    """Takes audio files, or arrays at `sample_rate`, and gives one embedding for each. It learns nothing.

    A recording that cannot be embedded is an error, since leaving its row out would shift the labels.
    """

    def __init__(
        self,
        extractor: str | Path = "tuned",
        *,
        precision: str = "fp32",
        sample_rate: float | None = None,
        jobs: int | None = None,
    ) -> None:
        self.extractor = extractor
        self.precision = precision
        self.sample_rate = sample_rate
        self.jobs = jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Iterable[Any]) -> np.ndarray:
        extractor = find_extractor(self.extractor)
        analysis = _loaded(extractor.folder, extractor.checksum, self.precision)
        if self.sample_rate is None:
            paths = np.asarray(X, dtype=object).ravel()
            if not all(isinstance(path, str | os.PathLike) for path in paths):
                raise AffectmapError("Embedder takes paths, or arrays of samples together with sample_rate=.")
            utterances = [Input(os.fspath(path)) for path in paths]
        else:
            rate = as_rate(self.sample_rate)
            utterances = [Input(f"array {n}", held=Held(as_block(samples, rate), rate)) for n, samples in enumerate(X)]
        results = list(analyse_all(analysis, utterances, None, self.jobs))
        for result in results:
            if isinstance(result.value, UnusableAudio):
                raise AffectmapError(f"{utterances[result.position].file}: {result.value}.")
        return np.array([result.value for result in results])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        return tags
