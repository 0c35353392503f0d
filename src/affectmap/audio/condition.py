"""The one function that prepares audio for every engine and for training."""

from typing import NamedTuple

import numpy as np

from affectmap.audio.channels import choose_channel
from affectmap.audio.cutting import Piece, resampled
from affectmap.audio.detector import HOP, bundled_detector
from affectmap.audio.source import UnusableAudio
from affectmap.audio.speech import (
    SHORTEST_SECONDS,
    block_power,
    mean_of_active,
    near,
    runs,
    seconds_of,
    speech_marks,
)

FULL_SCALE = 32768
SPEECH_RMS = 0.05  # −26 dBFS leaves room for the peaks of shouted speech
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
        power = block_power(self.samples.astype(np.float32)) + 1
        rank = len(power) // 10
        return self.seconds, float(10 * np.log10(mean_of_active(power) / np.partition(power, rank)[rank]))


def condition(piece: Piece, *, normalise: bool, channel: int | None = None) -> Speech:
    """Pick a channel, resample, remove DC and find the speech.

    `normalise` also drops what is not speech, and sets the level of what remains. Kaldi's VAD depends on gain and
    takes any loud sound for speech, so only this frees a score from gain, pauses and noises. `channel` counts from 1.
    """
    if not len(piece.samples):
        raise UnusableAudio("it holds no samples; record or copy it again")
    samples = piece.only(channel or piece.channel or choose_channel(piece))
    peak = float(max(samples.max(), -samples.min()))
    if not np.isfinite(peak):
        raise UnusableAudio("it has NaN or infinite samples; export it again from its source")
    shortest = SHORTEST_SECONDS * piece.sample_rate
    if len(samples) < shortest:
        raise UnusableAudio(f"it is shorter than {SHORTEST_SECONDS} s", "too_short")
    sounding = samples != 0
    first, stop = int(sounding.argmax()), len(samples) - int(sounding[::-1].argmax())
    if not sounding[first]:
        raise UnusableAudio("it is silent", "no_speech")
    if stop - first < shortest:
        raise UnusableAudio(f"it has less than {SHORTEST_SECONDS} s of sound", "too_short")
    if normalise:
        samples = samples[first:stop]
    if normalise or peak > 4:  # floats far above 1 are on an integer scale, and would only clip
        samples = samples / np.float32(peak)
    samples = resampled(samples - np.float32(samples.mean()), piece.sample_rate)

    power = block_power(samples)
    speech = _without_faint_stretches(speech_marks(bundled_detector()(samples)), power)
    if (seconds := seconds_of(speech)) < SHORTEST_SECONDS:
        raise UnusableAudio(
            f"it holds under {SHORTEST_SECONDS} s of speech" if seconds else "it holds no speech", "no_speech"
        )
    if not normalise:
        return Speech(as_int16(samples), seconds)
    kept = near(speech, MARGIN_FRAMES)
    blocks = samples[: len(kept) * HOP].reshape(-1, HOP)[kept]
    return Speech(levelled(blocks.ravel(), speech[kept]), seconds)


def _loud_power(power: np.ndarray) -> float:
    rank = int(len(power) * (1 - LOUD_SHARE))
    return float(np.partition(power, rank)[rank])


def _without_faint_stretches(speech: np.ndarray, power: np.ndarray) -> np.ndarray:
    if len(stretches := runs(speech)) > 1:
        faint = _loud_power(power[speech]) / FAINT_RATIO
        for first, stop in stretches:
            speech[first:stop] = power[first:stop].max() > faint
    return speech


def levelled(samples: np.ndarray, speech: np.ndarray | None = None) -> np.ndarray:
    """At the fixed level, with knocks turned down. `speech` marks the blocks to measure; the default is all."""
    power = block_power(samples)
    measured = power if speech is None else power[speech]
    loud = _loud_power(measured) or float(measured.max())
    if not loud:
        raise UnusableAudio("it is silent", "no_speech")
    knocks = power > loud * KNOCK_RATIO
    if speech is not None:
        knocks |= ~speech & (power > loud)
    level = mean_of_active(np.where(measured > loud * KNOCK_RATIO, loud, measured))
    samples = samples * np.float32(SPEECH_RMS / level**0.5)
    if knocks.any():
        gains = np.sqrt(np.where(knocks, loud / np.maximum(power, loud), 1))
        samples[: len(power) * HOP] *= np.repeat(gains, HOP).astype(np.float32)
    return as_int16(samples)


def as_int16(samples: np.ndarray) -> np.ndarray:
    """Overwrites `samples`."""
    samples *= np.float32(FULL_SCALE)
    return np.clip(np.rint(samples, out=samples), -FULL_SCALE, FULL_SCALE - 1, out=samples).astype(np.int16)
