"""The paper's two classifiers, under its own protocol and with speakers held out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from affectmap.errors import AffectmapError
from affectmap.evaluation.splits import assert_disjoint, draw_splits, held_out_folds, shuffled_ranks
from affectmap.recipes.lui.valence import ValenceRule, valence_classes

PROTOCOLS = ("kfold", "speaker")
SEVEN_CLASS, ONE_AGAINST_SIX = "seven-class", "one-against-six"
Features = Callable[[np.ndarray], np.ndarray]  # given a fold's training rows, the features of every row


def standardised(vectors: np.ndarray, *, each_column: bool = True) -> Features:
    """An embedding's columns keep their proportions; measures in different units each get their own scale."""

    def features(train: np.ndarray) -> np.ndarray:
        centred = vectors - vectors[train].mean(axis=0)
        spread = centred[train].std(axis=0 if each_column else None)
        return centred / np.where(spread > 0, spread, 1)

    return features


class Outcome(NamedTuple):
    summary: dict[str, Any]
    detail: pd.DataFrame  # the confusion matrix, or each emotion's own task


@dataclass
class Study:
    """The same number of clips of each emotion, and their folds. `positions` are their rows in the corpus's table."""

    corpus: pd.DataFrame
    emotions: list[str]
    settings: dict[str, Any]
    seed: int
    most_per_emotion: int | None = None

    def __post_init__(self) -> None:
        counts = self.corpus["emotion"].value_counts().reindex(self.emotions, fill_value=0)
        each = min(counts.min(), self.most_per_emotion or len(self.corpus))
        if each < 3:
            raise AffectmapError(
                f"{self.corpus['corpus'].iloc[0]} has {each} usable clips of '{counts.idxmin()}'; it needs 3."
            )
        shuffled = self.corpus.iloc[shuffled_ranks(self.corpus["utterance"], self.seed, "lui").argsort()]
        chosen = shuffled[shuffled["emotion"].isin(self.emotions)].groupby("emotion").head(each).sort_index()
        self.positions, self.rows = chosen.index.to_numpy(), chosen.reset_index(drop=True)
        self.labels = self.rows["emotion"].to_numpy(str)
        self.valences = valence_classes(self.labels, self.settings["valence"])
        splitter = StratifiedKFold(
            min(self.settings["classifiers"]["folds"], each), shuffle=True, random_state=self.seed
        )
        by_speaker = held_out_folds(self.rows.join(draw_splits(self.rows, self.seed)), "speaker")
        self.folds = {
            "kfold": list(splitter.split(self.labels, self.labels)),
            "speaker": [
                (train, test) for _, train, test in by_speaker if set(self.labels[train]) == set(self.emotions)
            ],
        }
        if sum(len(test) for _, test in self.folds["speaker"]) < len(self.rows):
            raise AffectmapError(f"each emotion of {self.corpus['corpus'].iloc[0]} needs two speakers or more.")
        for protocol, folds in self.folds.items():
            for train, test in folds:
                assert_disjoint(self.rows, train, test, protocol)

    def axes(self, vectors: np.ndarray) -> Features:
        """Valence is predicted inside each fold: taken from the label, it would give the answer away."""
        return lambda train: ValenceRule.fit(vectors[train], self.valences[train]).axes(vectors)

    def scaled_axes(self, vectors: np.ndarray) -> Features:
        return lambda train: standardised(self.axes(vectors)(train))(train)

    def held_out(self, features: Features, protocol: str) -> np.ndarray:
        """Each row's features from the fold in which it is tested."""
        parts = [(test, features(train)[test]) for train, test in self.folds[protocol]]
        order = np.concatenate([test for test, _ in parts]).argsort()
        return np.concatenate([values for _, values in parts])[order]

    def classify(self, features: Features, protocol: str) -> Iterator[Outcome]:
        cost, neighbours = (self.settings["classifiers"][name] for name in ("cost", "neighbours"))
        named = {name: np.empty_like(self.labels) for name in ("svm", "knn")}
        said_yes = {emotion: np.empty(len(self.labels), bool) for emotion in self.emotions}
        for train, test in self.folds[protocol]:
            values = features(train)
            values = values / np.sqrt(values.shape[1] / 3)  # so that one C means the same for every size of vector
            classifiers = {
                "svm": SVC(kernel="linear", C=cost),
                "knn": KNeighborsClassifier(min(neighbours, len(train))),
            }
            for name, classifier in classifiers.items():
                named[name][test] = classifier.fit(values[train], self.labels[train]).predict(values[test])
            for emotion, answers in said_yes.items():
                answers[test] = (
                    classifiers["svm"].fit(values[train], self.labels[train] == emotion).predict(values[test])
                )

        def scores(truth: np.ndarray, answers: np.ndarray) -> dict[str, float]:
            commonest = np.unique(truth, return_counts=True)[1].max() / len(truth)
            return {
                "accuracy": (truth == answers).mean(),
                "uar": balanced_accuracy_score(truth, answers),
                "chance": commonest,
            }

        tasks = pd.DataFrame(
            {emotion: scores(self.labels == emotion, answers) for emotion, answers in said_yes.items()}
        ).T
        cell = {"classifier": "svm", "task": ONE_AGAINST_SIX, "protocol": protocol}
        yield Outcome(cell | tasks.mean().to_dict(), tasks.rename_axis("emotion").reset_index())
        for name, answers in named.items():
            confusion = pd.crosstab(self.labels, answers).reindex(
                index=self.emotions, columns=self.emotions, fill_value=0
            )
            cell = {"classifier": name, "task": SEVEN_CLASS, "protocol": protocol}
            yield Outcome(
                cell | scores(self.labels, answers), confusion.rename_axis(index="emotion", columns=None).reset_index()
            )
