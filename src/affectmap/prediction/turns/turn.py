"""What every reader of turns returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from affectmap.audio.source import UnusableAudio
from affectmap.corpora.times import LONGEST_SECONDS


@dataclass(slots=True)
class Turn:
    """Times are seconds, and no end means the recording's. Channel 1 is the left."""

    start: float = 0.0
    end: float | None = None
    speaker: str = ""
    text: str = ""
    channel: int | None = None
    recording: str = ""  # in a format that can list several
    id: str = ""
    extras: dict[str, str] = field(default_factory=dict)
    fault: UnusableAudio | None = None  # why it gets a row but no score

    def spoilt(self, reason: str) -> Self:
        self.fault = UnusableAudio(reason.removesuffix("."))
        return self

    def between(self, start: float | None, end: float | None, where: str) -> Self:
        """Take these times. `where` names the turn's place in its file, for the row of one that has wrong times."""
        if start is None or end is None or not (0 <= start < LONGEST_SECONDS and abs(end) < LONGEST_SECONDS):
            return self.spoilt(f"{where}: a turn needs a start and an end, in seconds from 0; correct or delete it")
        self.start, self.end = float(start), float(end)
        if end < start:
            return self.spoilt(f"{where}: the turn's duration is negative, {end - start:g} s; correct or delete it")
        if end == start:
            self.fault = UnusableAudio("the turn has no length", "too_short")
        return self


@dataclass
class TurnList:
    turns: list[Turn]
    # ELAN's linked recordings, and how far into each of them its clock starts.
    offsets: Mapping[str, float] = field(default_factory=dict)
    # Only Kaldi promises that a name means one person in every recording. A diariser starts again in each.
    speakers_are_shared: bool = False
