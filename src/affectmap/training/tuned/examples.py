"""Batches for the student: clips of any length laid end to end, each one twice with different damage."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from affectmap.kaldi.ark import read_entries

TEACHER_FRAME = 2  # student frames to one of Whisper's


class Example(NamedTuple):
    """One clip at one speed."""

    views: dict[str, Any]
    pooled: str
    frames: str
    corpus: str
    emotion: str
    held_out: bool


class Batch(NamedTuple):
    features: np.ndarray
    teacher_frames: np.ndarray  # for every `period`-th frame
    bounds: np.ndarray  # where each clip starts, and the last ends; clips 2k and 2k + 1 are one example
    examples: np.ndarray


class Examples:
    def __init__(self, listed: Sequence[Example], feature_count: int, shortest: int, period: int) -> None:
        self.listed = listed
        self.copies = len(listed[0].views["bounds"]) - 1  # with the undamaged one
        self._shortest, self._period = shortest, period
        self._teacher = [frames.astype(np.float16) for frames in read_entries(example.frames for example in listed)]

        @cache
        def stored(folder: str) -> tuple[np.ndarray, np.ndarray]:
            cepstra = (
                np.memmap(Path(folder, "cepstra.f16"), np.float16, "r").view(np.ndarray).reshape(-1, feature_count)
            )
            return cepstra, np.fromfile(Path(folder, "times.i32"), np.int32)

        self._stored = stored

    def view(self, example: int, copy: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The cepstra of one copy, and their frame numbers. Copy 0 is undamaged."""
        views = self.listed[example].views
        rows = slice(*views["bounds"][copy : copy + 2])
        cepstra, times = self._stored(views["folder"])
        return cepstra[rows], times[rows]

    def whole(self, example: int, copy: int) -> np.ndarray:
        cepstra = self.view(example, copy)[0]
        return cepstra[self._rows(0, len(cepstra))].astype(np.float32)

    def _rows(self, first: int, stop: int) -> np.ndarray:
        """Short clips repeat their edge frames, as Kaldi pads them, and every clip starts on the pooling grid."""
        lacking = max(self._shortest - (stop - first), 0)
        length = -(-(stop - first + lacking) // self._period) * self._period
        return np.clip(np.arange(length) + first - lacking // 2, first, stop - 1)

    def batch(self, pool: np.ndarray, frames: int, shortest_crop: float, random: np.random.Generator) -> Batch:
        """Exactly `frames` rows, so that the maths library sees one shape."""
        features, targets, bounds, chosen = [], [], [0], []
        for example in random.choice(pool, frames // self._shortest):
            clean_times, teacher = self.view(example)[1], self._teacher[example]
            kept = min(int(len(clean_times) * min(random.uniform(shortest_crop, 1.3), 1)), frames // 4) or 1
            start = random.integers(len(clean_times) - kept + 1)
            crop = (clean_times[start], clean_times[start + kept - 1] + 1) if kept < len(clean_times) else (0, 1 << 30)
            pair = []
            for copy in random.choice(self.copies, 2, replace=False):
                cepstra, times = self.view(example, copy)
                first, stop = np.searchsorted(times, crop)
                first = min(first + random.integers(self._period), len(times) - 1)
                rows = self._rows(first, min(max(stop, first + 1), first + frames // 3))
                matching = np.minimum(times[rows[:: self._period]] // TEACHER_FRAME, len(teacher) - 1)
                pair.append((cepstra[rows], teacher[matching]))
            if bounds[-1] + sum(len(cepstra) for cepstra, _ in pair) > frames:
                break
            for cepstra, target in pair:
                features.append(cepstra)
                targets.append(target)
                bounds.append(bounds[-1] + len(cepstra))
            chosen.append(example)
        return Batch(
            _filled(features, frames), _filled(targets, frames // self._period), np.array(bounds), np.array(chosen)
        )


def _filled(parts: list[np.ndarray], rows: int) -> np.ndarray:
    joined = np.concatenate(parts)
    return np.resize(joined, (rows, joined.shape[1]))
