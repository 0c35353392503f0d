"""Telling which recording a name means, where the name is a file of turns or stands in one."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from affectmap.audio.source import is_audio_name
from affectmap.prediction.inputs import Input

Parts = tuple[str, ...]
NOT_IN_A_KEY = re.compile(r"[^\w.-]+")


class Fit(NamedTuple):
    """How well a name fits a recording: the more the better."""

    depth: int  # the number of parts that their paths end with alike
    is_whole: bool  # none of the name's parts is left over
    is_exact: bool  # the file's name is spelt alike


def _last(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if is_audio_name(name) else name


def _parts(path: str) -> Parts:
    """Keys have underscores for spaces and signs, and file systems differ on case and on Unicode form."""
    plain = unicodedata.normalize("NFC", _stem(path)).casefold().replace("\\", "/")
    return tuple(NOT_IN_A_KEY.sub("_", part) for part in plain.split("/") if part not in ("", ".", ".."))


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self._parts = {name: _parts(name) for name in names}
        self._ending: dict[Parts, list[str]] = defaultdict(list)
        for name, parts in self._parts.items():
            for depth in range(1, len(parts) + 1):
                self._ending[parts[-depth:]].append(name)

    def best_for(self, recording: Input) -> tuple[Fit, list[str]] | None:
        """The names that fit best: one, unless it is ambiguous."""
        if recording.id and recording.id in self._parts:
            return Fit(1 << 30, True, True), [recording.id]
        path = os.path.abspath(recording.file)  # noqa: PTH100 (there may be a million)
        spellings = (_last(path), os.path.splitext(_last(path))[0])  # noqa: PTH122
        parts = _parts(path if is_audio_name(path) else os.path.splitext(path)[0])  # noqa: PTH122
        for depth in range(len(parts), 0, -1):
            if names := self._ending.get(parts[-depth:]):
                fits = {name: Fit(depth, len(self._parts[name]) == depth, _last(name) in spellings) for name in names}
                best = max(fits.values())
                return best, [name for name, fit in fits.items() if fit == best]
        return None


def match(names: Iterable[str], recordings: Sequence[Input]) -> list[list[str]]:
    """For each recording: no name, its own, or those that are in doubt. A name that two fit alike comes twice."""
    index = Names(names)
    found = [index.best_for(recording) for recording in recordings]
    claims: dict[str, dict[Fit, set[object]]] = defaultdict(lambda: defaultdict(set))
    for recording, best in zip(recordings, found, strict=True):
        if best and len(best[1]) == 1:
            claims[best[1][0]][best[0]].add((os.path.abspath(recording.file), recording.held))  # noqa: PTH100
    matched: list[list[str]] = []
    for fit, candidates in (best or (None, []) for best in found):
        if len(candidates) == 1 and fit:
            rivals = claims[candidates[0]]
            candidates = [] if fit < max(rivals) else candidates * min(len(rivals[fit]), 2)
        elif fit and not fit.is_whole:  # p1/a and p2/a are no closer to p3/a than any other name is
            candidates = []
        matched.append(candidates)
    return matched
