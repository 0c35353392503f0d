"""Judging a student on the speakers that were held out of its training corpora."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, r2_score

from affectmap.evaluation.metrics import d_prime
from affectmap.training.tuned.examples import Examples
from affectmap.training.tuned.network import Student

MOST_CLIPS_FOR_THE_PROBE = 3000


def validate(student: Student, examples: Examples, targets: np.ndarray) -> dict[str, float]:
    """Fit a linear probe for emotion on training speakers, and score it on the held-out ones."""
    held_out = np.array([example.held_out for example in examples.listed])
    emotions = np.array([example.emotion for example in examples.listed])
    train, test = np.flatnonzero(~held_out & (emotions != "")), np.flatnonzero(held_out & (emotions != ""))
    train = train[:: -(-len(train) // MOST_CLIPS_FOR_THE_PROBE)]
    if not len(test):
        return {}

    @torch.inference_mode()
    def embed(indices: np.ndarray, copy: int = 0) -> np.ndarray:
        return np.stack([student(torch.from_numpy(examples.whole(index, copy))).numpy() for index in indices])

    clean, damaged = embed(test), embed(test, 1)
    probe = LogisticRegression(C=0.01, max_iter=500).fit(embed(train), emotions[train])
    scores = {
        "emotion_uar": balanced_accuracy_score(emotions[test], probe.predict(clean)),
        "teacher_r2": r2_score(targets[test], clean, multioutput="variance_weighted"),
        "damage_r2": r2_score(clean, damaged, multioutput="variance_weighted"),
    }
    if {"happy", "angry"} <= set(emotions[test]) & set(probe.classes_):
        evidence = dict(zip(probe.classes_, probe.predict_log_proba(clean).T, strict=True))
        margin = evidence["happy"] - evidence["angry"]
        scores["happy_angry_d_prime"] = d_prime(margin[emotions[test] == "happy"], margin[emotions[test] == "angry"])
    return {name: float(score) for name, score in scores.items()}
