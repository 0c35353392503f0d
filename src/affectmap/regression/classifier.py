"""Classes as the target: the classifiers of the mapping recipes and of Lui's paper."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.files import read_json

PENALTIES = np.logspace(-3, 3, 7)


def standardise(vectors: np.ndarray, train: np.ndarray, *, each_column: bool = True) -> np.ndarray:
    """An embedding's columns keep their proportions; measures in different units each get their own scale."""
    centred = vectors - vectors[train].mean(axis=0)
    spread = centred[train].std(axis=0 if each_column else None)
    return centred / np.where(spread > 0, spread, 1)


def fit_classifier(
    name: str, features: np.ndarray, labels: np.ndarray, *, cost: float = 1.0, neighbours: int = 7
) -> Any:
    """On standardised features. The penalties allow for their number, so that one value means the same for any."""
    from sklearn.linear_model import RidgeClassifierCV
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC

    size = features.shape[1] / 3
    if name == "knn":
        return KNeighborsClassifier(min(neighbours, len(labels))).fit(features, labels)
    if name == "svm":
        return SVC(kernel="linear", C=cost / size).fit(features, labels)
    return RidgeClassifierCV(PENALTIES * size, class_weight="balanced").fit(features, labels)


def predict_classes(embeddings: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """A ridge classifier in which every class weighs the same. The training rows choose its penalty and scaling."""
    if len(set(labels[train])) < 2 or not len(test):
        return np.full(len(test), labels[train[0]])
    vectors, inside = embeddings[np.concatenate([train, test])].astype(float), np.arange(len(train))
    candidates = []
    for each_column in (False, True):
        features = standardise(vectors, inside, each_column=each_column)
        classifier = fit_classifier("ridge", features[inside], labels[train])
        candidates.append((classifier.best_score_, classifier.predict(features[len(train) :])))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def classify_folds(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """The inside of a job: see `recipes.mapping.fits.run_fits`. The one column of targets numbers the classes."""
    embeddings, labels = np.load(conf / "embeddings.npy", mmap_mode="r"), np.load(conf / "ratings.npy")[:, 0]
    for key in read_json(job / "items.json"):
        with np.load(job / f"{key}.rows.npz") as fit:
            answers = predict_classes(embeddings, labels, fit["train"], fit["test"])
        np.savez(path := job / f"{key}.outcome.npz", classes=answers.astype(int))
        yield key, {"outcome": str(path)}
