"""The type that every reader returns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from affectmap.audio.source import Recording, Span
from affectmap.files import digest
from affectmap.scale import DIMENSIONS

UNKNOWN_SPEAKER = "unknown"
NO_RATER = ""


@dataclass
class Utterance:
    """Ratings are on the 1 to 5 scale. An empty text or None means that the corpus does not say."""

    file: str
    speaker: str = UNKNOWN_SPEAKER
    emotion: str = ""
    activation: float | None = None
    valence: float | None = None
    dominance: float | None = None
    start: float = 0.0
    end: float | None = None
    sex: str = ""
    language: str = ""
    text: str = ""
    group: str = ""
    split: str = ""
    is_pipe: bool = False
    channel: int | None = None
    id: str = ""
    fingerprint: str = ""  # of the audio's source; set when a corpus is prepared
    checksum: str = ""  # of its decoded samples, once they have been read
    recording_checksum: str = ""  # of the decoded samples of its whole recording
    raters: dict[str, dict[str, float]] = field(default_factory=dict)  # what each one gave, by dimension
    extras: dict[str, str] = field(default_factory=dict)  # a manifest's other columns, by their headings

    def set_ratings(self, by_rater: dict[str, dict[str, float]]) -> None:
        """Rate it with the mean of its raters."""
        self.raters = {rater: given for rater, given in by_rater.items() if given and rater != NO_RATER}
        for dimension in DIMENSIONS:
            ratings = [given[dimension] for given in by_rater.values() if dimension in given]
            setattr(self, dimension, fmean(ratings) if ratings else None)

    @property
    def recording(self) -> Recording:
        return Recording(self.file, self.is_pipe)

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def is_rated(self) -> bool:
        return any(getattr(self, dimension) is not None for dimension in DIMENSIONS)


class Skipped(NamedTuple):
    utterance: str
    file: str
    status: str
    reason: str


@dataclass
class Corpus:
    name: str = ""
    root: str = ""
    utterances: list[Utterance] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    expected: int | None = None

    def skip(self, file: str | Path, reason: str, status: str = "error") -> None:
        self.skipped.append(Skipped(safe_name(Path(file).stem), str(file), status, reason))

    @property
    def is_rated(self) -> bool:
        return any(utterance.is_rated for utterance in self.utterances)


def corpora_of(parts: Sequence[str]) -> list[str]:
    """The corpora of a training set, whose parts are 'corpus' or 'corpus:language'."""
    return list(dict.fromkeys(part.partition(":")[0] for part in parts))


def safe_name(text: str) -> str:
    """A Kaldi key that no shell or spreadsheet takes for anything but text."""
    return re.sub(r"[^\w.-]+|^[.-]", "_", text) or "_"


def _made_unique(names: list[str], identities: Iterable[object]) -> list[str]:
    """Names that clash get a digest of what they stand for, so that no name depends on the order of the list."""
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name}_{digest(identity)[:8]}"
        for name, identity in zip(names, identities, strict=True)
    ]


def speaker_keys(utterances: Iterable[Utterance]) -> dict[str, str]:
    """A key for each speaker. It has no '-', which sorts first, so that ids and speakers sort alike."""
    speakers = sorted({utterance.speaker for utterance in utterances})
    keys = _made_unique([safe_name(speaker).replace("-", "_") for speaker in speakers], speakers)
    return dict(zip(speakers, keys, strict=True))


def assign_ids(utterances: list[Utterance], *, root: Path | None = None, by_speaker: bool = True) -> None:
    """Give each utterance without an id one like SPEAKER-STEM, or SPEAKER-STEM-START-END for a segment."""
    nameless = [utterance for utterance in utterances if not utterance.id]
    keys = speaker_keys(utterances)

    def name(utterance: Utterance) -> str:
        parts = [keys[utterance.speaker]] if by_speaker else []
        parts.append(safe_name(utterance.file.rpartition("/")[2].rsplit(".", 1)[0]))
        if utterance.span != Span():
            parts += [f"{round(time * 1000):08d}" for time in utterance.span if time is not None]
        return "-".join(parts)

    identities = ((each.file.removeprefix(str(root or "")), each.span, each.channel) for each in nameless)
    for utterance, unique in zip(nameless, _made_unique(list(map(name, nameless)), identities), strict=True):
        utterance.id = unique
