"""The paper's two classifiers, under its own protocol and with speakers held out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from affectmap.errors import AffectmapError
from affectmap.evaluation.protocols import assert_disjoint
from affectmap.evaluation.scores import class_measures, confusion
from affectmap.evaluation.splits import held_out_folds, shuffled_ranks, with_splits
from affectmap.recipes.lui.valence import ValenceRule, valence_classes
from affectmap.regression.classifier import fit_classifier, standardise

PROTOCOLS = ("kfold", "speaker")
SEVEN_CLASS, ONE_AGAINST_SIX = "seven-class", "one-against-six"
Features = Callable[[np.ndarray], np.ndarray]  # given a fold's training rows, the features of every row


def standardised(vectors: np.ndarray, *, each_column: bool = True) -> Features:
    return lambda train: standardise(vectors, train, each_column=each_column)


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
        # The paper's folds know nothing of copies or of a corpus's own split, so a clip takes part once, on any side.
        corpus = with_splits(self.corpus.assign(split=""), set(self.corpus["corpus"]), self.seed)
        corpus = corpus.drop_duplicates("recording_id")
        counts = corpus["emotion"].value_counts().reindex(self.emotions, fill_value=0)
        each = min(counts.min(), self.most_per_emotion or len(self.corpus))
        if each < 3:
            raise AffectmapError(
                f"{self.corpus['corpus'].iloc[0]} has {each} usable clips of '{counts.idxmin()}'; it needs 3."
            )
        shuffled = corpus.iloc[shuffled_ranks(corpus["utterance"], self.seed, "lui").argsort()]
        chosen = shuffled[shuffled["emotion"].isin(self.emotions)].groupby("emotion").head(each).sort_index()
        self.positions, self.rows = chosen.index.to_numpy(), chosen.reset_index(drop=True)
        self.labels = self.rows["emotion"].to_numpy(str)
        self.valences = valence_classes(self.labels, self.settings["valence"])
        splitter = StratifiedKFold(
            min(self.settings["classifiers"]["folds"], each), shuffle=True, random_state=self.seed
        )
        by_speaker = held_out_folds(self.rows, "speaker")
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
        settings = {name: self.settings["classifiers"][name] for name in ("cost", "neighbours")}
        named = {name: np.empty_like(self.labels) for name in ("svm", "knn")}
        said_yes = {emotion: np.empty(len(self.labels), bool) for emotion in self.emotions}
        for train, test in self.folds[protocol]:
            values = features(train)
            for name, answers in named.items():
                answers[test] = fit_classifier(name, values[train], self.labels[train], **settings).predict(
                    values[test]
                )
            for emotion, answers in said_yes.items():
                is_emotion = self.labels[train] == emotion
                answers[test] = fit_classifier("svm", values[train], is_emotion, **settings).predict(values[test])

        tasks = pd.DataFrame(
            {emotion: class_measures(self.labels == emotion, answers) for emotion, answers in said_yes.items()}
        ).T
        cell = {"classifier": "svm", "task": ONE_AGAINST_SIX, "protocol": protocol}
        yield Outcome(cell | tasks.mean().to_dict(), tasks.rename_axis("emotion").reset_index())
        for name, answers in named.items():
            cell = {"classifier": name, "task": SEVEN_CLASS, "protocol": protocol}
            matrix = confusion(self.labels, answers, self.emotions).reset_index()
            yield Outcome(cell | class_measures(self.labels, answers), matrix)
