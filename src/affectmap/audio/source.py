"""What audio is read from, and the ways in which it can be unusable."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

from affectmap.errors import AffectmapError

if TYPE_CHECKING:
    import numpy as np

SAMPLE_RATE = 16_000
MOST_CHANNELS = 64
LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000
BLOCK_SAMPLES = 1 << 19
# FFmpeg's name for each encoding of raw samples, and the bytes that one takes.
RAW_ENCODINGS = {"s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4, "f64le": 8, "u8": 1, "mulaw": 1, "alaw": 1}

AUDIO_SUFFIXES = frozenset(
    ".wav .wave .w64 .rf64 .flac .aif .aiff .aifc .au .snd .caf .sph .mp3 .mp2 .ogg .oga .opus .spx .m4a .m4b .aac "
    ".wma .amr .ac3 .wv .ape .mka .mp4 .m4v .mov .avi .mkv .webm .flv .wmv .mpg .mpeg .3gp .mts .m2ts .dss".split()
)


def is_audio_name(path: str) -> bool:
    return path[path.rfind(".") :].lower() in AUDIO_SUFFIXES


class UnusableAudio(AffectmapError):
    """One recording or window gets no score. The others go on."""

    def __init__(self, reason: str, status: str = "error") -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True, eq=False)
class Held:
    """Audio in memory: a file's bytes, or a block of samples at `sample_rate`."""

    content: "bytes | np.ndarray"
    sample_rate: float = 0


class Recording(NamedTuple):
    """A file, an offset in a Kaldi archive (a.ark:12), the shell command of a wav.scp pipe, or audio in memory."""

    location: str
    is_pipe: bool = False
    held: Held | None = None

    @property
    def place(self) -> tuple[str, int | None]:
        """The file on disk, and the offset if it is an archive."""
        file, _, offset = self.location.rpartition(":")
        if offset.isdecimal() and not os.path.lexists(self.location) and os.path.lexists(file):
            return file, int(offset)
        return self.location, None


class Span(NamedTuple):
    """Seconds within a recording. No end means its end."""

    start: float = 0.0
    end: float | None = None


@dataclass
class Sound:
    """A recording being decoded: float32 blocks of (samples, channels)."""

    sample_rate: float
    channels: int
    blocks: "Iterator[np.ndarray]"

    def __post_init__(self) -> None:
        check_format(self.sample_rate, self.channels)


def as_rate(sample_rate: object) -> float:
    """A caller's rate as a Python number. Arithmetic on a narrow NumPy integer would overflow."""
    if not isinstance(sample_rate, Real):
        raise AffectmapError(f"the sample rate must be a number of hertz, such as 16000, not {sample_rate!r}.")
    rate = float(sample_rate)
    rate = int(rate) if rate.is_integer() else rate
    check_format(rate, 1)
    return rate


def check_format(sample_rate: float, channels: int) -> None:
    if not LOWEST_RATE <= sample_rate <= HIGHEST_RATE:
        raise UnusableAudio(
            f"the sample rate is {sample_rate} Hz, outside {LOWEST_RATE} to {HIGHEST_RATE}; correct it or resample"
        )
    if not 1 <= channels <= MOST_CHANNELS:
        raise UnusableAudio(f"it has {channels} channels, outside 1 to {MOST_CHANNELS}; keep only those with speech")
