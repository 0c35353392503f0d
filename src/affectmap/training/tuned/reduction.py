"""Fitting the projections that turn Whisper's states into targets and embeddings."""

import numpy as np
import pandas as pd
import scipy.linalg
from sklearn.utils.extmath import randomized_svd

from affectmap.extractors.whisper.projection import Projection

LARGEST_EXACT_SIZE = 3000  # above it, all the eigenvectors would take minutes


def _leading_axes(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest variances about zero, and their directions as columns."""
    size = rows.shape[1]
    count = min(count, size, len(rows) - 1)
    covariance = rows.T @ rows / len(rows)
    if size > LARGEST_EXACT_SIZE:
        axes, variances, _ = randomized_svd(covariance, count, n_oversamples=count // 8, n_iter=1, random_state=0)
        return variances, axes
    variances, axes = scipy.linalg.eigh(covariance)
    return np.maximum(variances[::-1][:count], 0), axes[:, ::-1][:, :count]


def principal_components(rows: np.ndarray, count: int) -> Projection:
    """Standardise, keep the leading components, and scale them by one factor to a mean variance of 1."""
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    variances, axes = _leading_axes((rows - mean) / scale, count)
    return Projection(mean, scale, axes / np.sqrt(variances.mean()))


def emotion_projection(
    rows: np.ndarray,
    corpora: np.ndarray,
    emotions: np.ndarray,
    moves: np.ndarray,
    *,
    size: int,
    damping: float,
    emphasis: float,
    steadiness: float,
) -> Projection:
    """A space in which a kernel's distances follow emotion more than voice, words or microphone.

    Directions that vary within one emotion are damped, and so are those of `moves`, the changes that damage made,
    which count `steadiness` times as much. Those that separate the emotions of a corpus are then stretched until
    they carry `emphasis` times the variance of all the rest.
    """

    def group_means(values: np.ndarray, *keys: np.ndarray) -> np.ndarray:
        return pd.DataFrame(values).groupby(list(keys)).transform("mean").to_numpy()

    components = principal_components(rows, 4 * size)
    reduced = components(rows)
    within_corpus = reduced - group_means(reduced, corpora)
    between = group_means(within_corpus, corpora, emotions)
    moved = (moves / components.scale @ components.matrix) * np.sqrt(steadiness * len(rows) / len(moves))
    nuisance = np.concatenate([reduced - between, moved]) * np.sqrt(1 + len(moves) / len(rows))
    variances, axes = _leading_axes(nuisance, reduced.shape[1])
    whiten = axes / np.sqrt(variances + damping)
    whitened = within_corpus @ whiten
    _, separating = _leading_axes(between @ whiten, len(set(emotions)) - 1)
    stretch = np.sqrt(emphasis * whitened.var(axis=0).sum() / (whitened @ separating).var(axis=0).sum())
    emphasised = whiten + stretch * whiten @ separating @ separating.T
    variances, axes = _leading_axes(reduced @ emphasised, size)
    return components._replace(matrix=components.matrix @ emphasised @ axes / np.sqrt(variances.mean()))
