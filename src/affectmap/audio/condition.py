"""The one function that prepares audio for every engine and for training."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
import soxr

from affectmap.audio.channels import main_channel
from affectmap.audio.cutting import Piece, check_channel
from affectmap.audio.detector import HOP, bundled_detector
from affectmap.audio.source import SAMPLE_RATE, UnusableAudio
from affectmap.audio.speech import (
    SHORTEST_SECONDS,
    block_power,
    mean_of_active,
    near,
    runs,
    seconds_of,
    speech_marks,
)
from affectmap.audio.spool import PART, Samples, joined, parts_of

Kept = TypeVar("Kept", bound=Samples)
FULL_SCALE = 32768
SPEECH_RMS = 0.05  # −26 dBFS leaves room for the peaks of shouted speech
LEAST_SPEECH_SECONDS = 0.22  # about a syllable
MARGIN_FRAMES = 6  # kept on each side of speech, so a pause of up to twice this stays whole
FAINT_RATIO = 1000  # speech that stays 30 dB below the rest is crosstalk, or someone in another room
# No syllable is 12 dB above the loudest fifth of its sentence. A knock is, and would set the level.
LOUD_SHARE, KNOCK_RATIO = 0.2, 16


class Speech(NamedTuple):
    """Mono int16 samples at 16 kHz, and how much of them is speech."""

    samples: np.ndarray
    seconds: float

    @property
    def quality(self) -> tuple[float, float]:
        """What a score's error depends on: the seconds of speech, and its level in dB above its quietest tenth."""
        power = block_power(self.samples) + 1
        rank = len(power) // 10
        return self.seconds, float(10 * np.log10(mean_of_active(power) / np.partition(power, rank)[rank]))


def condition(piece: Piece, *, normalise: bool, channel: int | None = None) -> Speech:
    """Pick a channel, resample, remove DC and find the speech.

    `normalise` also drops what is not speech, and sets the level of what remains. Kaldi's VAD depends on gain and
    takes any loud sound for speech, so only this frees a score from gain, pauses and noises. `channel` counts from 1.
    """
    return Speech(*condition_parts(piece.samples, piece.sample_rate, normalise, channel or piece.channel, joined))


def condition_parts(
    raw: Samples, sample_rate: float, normalise: bool, channel: int | None, keep: Callable[[Iterable[np.ndarray]], Kept]
) -> tuple[Kept, float]:
    """What `condition` does. It sees a part at a time, and `keep` says where the parts go between its passes."""
    if not len(raw):
        raise UnusableAudio("it holds no samples; record or copy it again")
    check_channel(channel := channel or main_channel(raw, sample_rate), raw.shape[1])
    samples = keep(_resampled(_centred(raw, channel, sample_rate, normalise), sample_rate))

    power = block_power(samples)
    speech = _without_faint_stretches(speech_marks(bundled_detector()(samples)), power)
    if (seconds := seconds_of(speech)) < LEAST_SPEECH_SECONDS:
        raise UnusableAudio(
            f"it holds under {LEAST_SPEECH_SECONDS} s of speech" if seconds else "it holds no speech", "no_speech"
        )
    if not normalise:
        return keep(map(as_int16, parts_of(samples))), seconds
    kept, gains = near(speech, MARGIN_FRAMES), np.zeros(len(speech), np.float32)
    gains[kept] = _levelling_gains(power[kept], speech[kept])
    return keep(_kept_blocks(samples, kept, gains)), seconds


def _centred(raw: Samples, channel: int, sample_rate: float, normalise: bool) -> Iterator[np.ndarray]:
    """One channel without its DC. With `normalise` also without digital silence at its ends, and peaking near 1."""
    peak, total, first, stop = 0.0, 0.0, len(raw), 0
    for number, part in enumerate(parts_of(raw)):
        samples = np.ascontiguousarray(part[:, channel - 1])
        if not np.isfinite(highest := float(max(samples.max(), -samples.min()))):
            raise UnusableAudio("it has NaN or infinite samples; export it again from its source")
        if highest:
            sounding = samples != 0
            low, high = int(sounding.argmax()), len(samples) - int(sounding[::-1].argmax())
            first, stop = min(first, number * PART + low), number * PART + high
            peak, total = max(peak, highest), total + samples[low:high].sum(dtype=float)
    if len(raw) < SHORTEST_SECONDS * sample_rate:
        raise UnusableAudio(f"it is shorter than {SHORTEST_SECONDS} s", "too_short")
    if not peak:
        raise UnusableAudio("it is silent", "no_speech")
    if stop - first < SHORTEST_SECONDS * sample_rate:
        raise UnusableAudio(f"it has less than {SHORTEST_SECONDS} s of sound", "too_short")
    first, stop = (first, stop) if normalise else (0, len(raw))
    scale = peak if normalise or peak > 4 else 1  # floats far above 1 are on an integer scale, and would only clip
    for part in parts_of(raw, first, stop):
        samples = part[:, channel - 1] / np.float32(scale)
        samples -= np.float32(total / (stop - first) / scale)
        yield samples


def _resampled(parts: Iterator[np.ndarray], sample_rate: float) -> Iterator[np.ndarray]:
    if sample_rate == SAMPLE_RATE:
        return parts
    stream, nothing = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1), np.zeros(0, np.float32)
    return (stream.resample_chunk(part, last=part is nothing) for part in chain(parts, [nothing]))


def _kept_blocks(samples: Samples, kept: np.ndarray, gains: np.ndarray) -> Iterator[np.ndarray]:
    for number, part in enumerate(parts_of(samples, stop=len(kept) * HOP)):
        here = slice(number * PART // HOP, (number + 1) * PART // HOP)
        blocks = part.reshape(-1, HOP)[kept[here]]
        blocks *= gains[here][kept[here], None]
        yield as_int16(blocks.ravel())


def _loud_power(power: np.ndarray) -> float:
    rank = int(len(power) * (1 - LOUD_SHARE))
    return float(np.partition(power, rank)[rank])


def _without_faint_stretches(speech: np.ndarray, power: np.ndarray) -> np.ndarray:
    if len(stretches := runs(speech)) > 1:
        faint = _loud_power(power[speech]) / FAINT_RATIO
        for first, stop in stretches:
            speech[first:stop] = power[first:stop].max() > faint
    return speech


def _levelling_gains(power: np.ndarray, speech: np.ndarray) -> np.ndarray:
    """For each block: the gain that brings the speech to the fixed level, and less for a knock."""
    measured = power[speech]
    loud = _loud_power(measured) or float(measured.max())
    if not loud:
        raise UnusableAudio("it is silent", "no_speech")
    knocks = power > np.where(speech, loud * KNOCK_RATIO, loud)
    level = mean_of_active(np.where(measured > loud * KNOCK_RATIO, loud, measured))
    return SPEECH_RMS * np.sqrt(np.where(knocks, loud / np.maximum(power, loud), 1) / level)


def levelled(samples: np.ndarray) -> np.ndarray:
    """Audio that is all speech, at the fixed level and with its knocks turned down. Its length stays."""
    power = block_power(samples)
    gains = _levelling_gains(power, np.ones(len(power), bool)).astype(np.float32).repeat(HOP)
    return as_int16(samples * np.pad(gains, (0, len(samples) - len(gains)), "edge"))


def as_int16(samples: np.ndarray) -> np.ndarray:
    """Overwrites `samples`."""
    samples *= np.float32(FULL_SCALE)
    return np.clip(np.rint(samples, out=samples), -FULL_SCALE, FULL_SCALE - 1, out=samples).astype(np.int16)
