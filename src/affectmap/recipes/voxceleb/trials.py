"""Speaker verification trials, and the error rates of their scores."""

import random
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from affectmap.errors import AffectmapError
from affectmap.kaldi.tables import numbered_lines

DRAWS_A_CLIP = 8
TARGET_PRIORS = (0.01, 0.001)


class Trial(NamedTuple):
    first: str
    second: str
    same_speaker: bool


def read_trials(path: Path) -> list[Trial]:
    trials = []
    for number, label, clips in numbered_lines(path):
        parts = [PurePosixPath(clip).parts for clip in clips.split()]
        if label not in ("0", "1") or [len(each) for each in parts] != [3, 3]:
            raise AffectmapError(f"{path}, line {number}: expected 1 or 0, and two paths <speaker>/<video>/<clip>.")
        first, second = (f"{speaker}-{video}-{PurePosixPath(clip).stem}" for speaker, video, clip in parts)
        trials.append(Trial(first, second, label == "1"))
    return trials


def draw_trials(speaker_of: dict[str, str], seed: int) -> list[Trial]:
    """Each clip against some of its own speaker's and as many of others'."""
    draw, clips = random.Random(seed), defaultdict(list)
    for clip, speaker in speaker_of.items():
        clips[speaker].append(clip)
    pairs = set()
    for speaker, own in clips.items():
        others = [clip for clip in speaker_of if speaker_of[clip] != speaker]
        for clip in own:
            partners = [*draw.choices(own, k=DRAWS_A_CLIP), *draw.choices(others, k=DRAWS_A_CLIP)]
            pairs |= {(min(clip, partner), max(clip, partner)) for partner in partners if partner != clip}
    return [Trial(first, second, speaker_of[first] == speaker_of[second]) for first, second in sorted(pairs)]


def read_scores(path: Path, trials: list[Trial]) -> tuple[np.ndarray, np.ndarray]:
    """For each scored trial, whether it has one speaker, and its score."""
    truth, rows = {trial[:2]: trial.same_speaker for trial in trials}, []
    for number, first, rest in numbered_lines(path):
        try:
            second, score = rest.split()
            rows.append((truth[first, second], float(score)))
        except (KeyError, ValueError):
            raise AffectmapError(f"{path}, line {number}: expected the two clips of a trial, and a score.") from None
    return np.array([same for same, _ in rows]), np.array([score for _, score in rows])


def error_rates(same_speaker: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """The equal error rate, and the least detection cost, normalised, at each prior."""
    from sklearn.metrics import roc_curve

    if len(set(same_speaker)) < 2:
        raise AffectmapError("the trials need pairs of one speaker and pairs of two. Add clips to the test set.")
    false_alarms, hits, _ = roc_curve(same_speaker, scores, drop_intermediate=False)
    misses = 1 - hits
    rates = {"eer": float(np.interp(0, false_alarms - misses, false_alarms))}
    for prior in TARGET_PRIORS:
        rates[f"min_dcf_{prior}"] = float((prior * misses + (1 - prior) * false_alarms).min() / prior)
    return rates
