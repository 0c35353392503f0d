"""Choosing one of an encoder's layers inside each training fold, by a linear probe on speakers held out in turn."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.linalg

from affectmap.evaluation.metrics import ccc, class_terms, uar_of_sums
from affectmap.files import read_json
from affectmap.regression.classifier import standardise

MOST_ROWS = 1500
PENALTY = 0.3  # beside a kernel whose diagonal is 1 on average
FREE_INTERCEPT = 100.0


def held_out_ridge(features: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row's prediction by a ridge regression on the other groups. One inverse gives all of them exactly."""
    kernel = features @ features.T / features.shape[1] + FREE_INTERCEPT + PENALTY * np.eye(len(features))
    inverse, predictions = scipy.linalg.inv(kernel, check_finite=False, assume_a="pos"), targets.astype(float)
    weights = inverse @ targets
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        predictions[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], weights[rows])
    return predictions


def probe(vectors: np.ndarray, targets: np.ndarray, groups: np.ndarray, *, are_classes: bool) -> list[float]:
    """The held-out CCC of each column of ratings, NaN for an empty one; or the unweighted recall of classes."""
    features, scores = standardise(vectors.astype(float), np.arange(len(vectors))), [np.nan] * targets.shape[1]
    groups, is_known = groups if np.ptp(groups) else np.arange(len(groups)), ~np.isnan(targets)
    if are_classes:
        classes = np.unique(targets)
        answers = classes[held_out_ridge(features, targets == classes, groups).argmax(axis=1)]
        return [float(uar_of_sums(class_terms(targets[:, 0], answers).sum(axis=0)))]
    for rows in np.unique(is_known.T, axis=0):
        if rows.sum() > 1:
            columns = np.flatnonzero((rows == is_known.T).all(axis=1))
            truth = targets[rows][:, columns]
            for column, *pair in zip(
                columns, truth.T, held_out_ridge(features[rows], truth, groups[rows]).T, strict=True
            ):
                scores[column] = ccc(*pair)
    return scores


def probe_layers(conf: Path, job: Path) -> Iterator[tuple[str, list[list[float]]]]:
    """The inside of a job: see `recipes.mapping.fits.run_fits`. Each embedding holds its layers side by side."""
    settings = read_json(conf / "settings.json")
    embeddings, targets, groups = (
        np.load(conf / f"{name}.npy", mmap_mode="r") for name in ("embeddings", "ratings", "groups")
    )
    for key in read_json(job / "items.json"):
        with np.load(job / f"{key}.rows.npz") as fit:
            rows = np.sort(np.random.default_rng(0).permutation(fit["train"])[:MOST_ROWS])
        layers = np.split(embeddings[rows], settings["layers"], axis=1)
        yield key, [probe(each, targets[rows], groups[rows], are_classes=settings["are_classes"]) for each in layers]
