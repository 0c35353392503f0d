"""What audio is read from, and the ways in which it can be unusable."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from affectmap.errors import AffectmapError

if TYPE_CHECKING:
    import numpy as np

SAMPLE_RATE = 16_000
MOST_CHANNELS = 64
LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000

AUDIO_SUFFIXES = frozenset(
    ".wav .wave .w64 .rf64 .flac .aif .aiff .aifc .au .snd .caf .sph .mp3 .mp2 .ogg .oga .opus .spx .m4a .m4b .aac "
    ".wma .amr .ac3 .wv .ape .mka .mp4 .m4v .mov .avi .mkv .webm .flv .wmv .mpg .mpeg .3gp".split()
)


def is_audio_name(path: str) -> bool:
    return path[path.rfind(".") :].lower() in AUDIO_SUFFIXES


class UnusableAudio(AffectmapError):
    """One recording or window gets no score. The others go on."""

    def __init__(self, reason: str, status: str = "error") -> None:
        super().__init__(reason)
        self.status = status


class Recording(NamedTuple):
    """A file, or the shell command of a wav.scp pipe."""

    location: str
    is_pipe: bool = False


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


def check_format(sample_rate: float, channels: int) -> None:
    if not LOWEST_RATE <= sample_rate <= HIGHEST_RATE:
        raise UnusableAudio(
            f"the sample rate is {sample_rate} Hz, outside {LOWEST_RATE} to {HIGHEST_RATE}; correct it or resample"
        )
    if not 1 <= channels <= MOST_CHANNELS:
        raise UnusableAudio(f"it has {channels} channels, outside 1 to {MOST_CHANNELS}; keep only those with speech")
