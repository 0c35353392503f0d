"""The one function that prepares audio for every engine and for training."""

from typing import NamedTuple

import numpy as np
import soxr

from affectmap.audio.cutting import Piece
from affectmap.audio.source import SAMPLE_RATE, UnusableAudio
from affectmap.audio.speech import active_level, sounds_like_speech

FULL_SCALE = 32768
SHORTEST_SECONDS = 0.25
SPEECH_RMS = 0.05  # −26 dBFS leaves room for the peaks of shouted speech


class Speech(NamedTuple):
    """Mono int16 samples at 16 kHz, and how much of them is active."""

    samples: np.ndarray
    seconds: float


def condition(piece: Piece, *, normalise: bool, channel: int | None = None) -> Speech:
    """Pick a channel, resample, remove DC and check for speech.

    `normalise` also trims digital silence from both ends and sets the level. Kaldi's VAD depends on both,
    so this is what makes a score independent of gain and padding. `channel` counts from 1.
    """
    if not len(piece.samples):
        raise UnusableAudio("it holds no samples; record or copy it again")
    peak = float(max(piece.samples.max(), -piece.samples.min()))
    if not np.isfinite(peak):
        raise UnusableAudio("it has NaN or infinite samples; export it again from its source")
    samples = _pick_channel(piece.samples, channel)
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
    samples = samples - np.float32(samples.mean())
    if piece.sample_rate != SAMPLE_RATE:
        samples = soxr.resample(samples, piece.sample_rate, SAMPLE_RATE)

    level, seconds = active_level(samples)
    if level == 0 or not sounds_like_speech(samples):
        raise UnusableAudio("it holds only silence, steady noise or a tone", "no_speech")
    samples *= np.float32(FULL_SCALE * (SPEECH_RMS / level if normalise else 1))
    np.clip(np.rint(samples, out=samples), -FULL_SCALE, FULL_SCALE - 1, out=samples)
    return Speech(samples.astype(np.int16), seconds)


def _pick_channel(samples: np.ndarray, channel: int | None) -> np.ndarray:
    """Channels are never averaged: two microphones can cancel each other."""
    count = samples.shape[1]
    if channel is None:
        channel = 1 if count == 1 else 1 + int(np.argmax([samples[:, index].var() for index in range(count)]))
    if not 1 <= channel <= count:
        raise UnusableAudio(f"it has no channel {channel}; choose from 1 to {count}")
    return np.ascontiguousarray(samples[:, channel - 1])
