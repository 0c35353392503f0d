"""Finding the speech of a recording as its blocks arrive, in bounded memory. How it was chunked changes nothing."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import soxr

from affectmap.audio.channels import CHANNEL_CONTEXT, activity_of, detect, loudest_speech
from affectmap.audio.cutting import check_channel
from affectmap.audio.detector import FRAMES_PER_SECOND, HOP
from affectmap.audio.source import SAMPLE_RATE, Sound
from affectmap.audio.speech import frames_in, runs

Channels = int | Literal["all"] | None  # None: whichever channel each voice is on
CONTEXT = CHANNEL_CONTEXT + CHANNEL_CONTEXT % 2
LEAST_STEP, LARGEST_STEP = 10, 3000  # frames that are settled at once; even, like the detector's own grid
OPENING = 30  # frames of the first speech, whose loudest channel is the main one


def wanted_channels(channels: Channels, count: int) -> list[int]:
    """Indices."""
    if channels is None or channels == "all":
        return list(range(count))
    check_channel(channels, count)
    return [channels - 1]


class Listener:
    """Gives marks of shape (channels, frames), `CONTEXT` frames behind the audio. Crosstalk is never marked."""

    def __init__(self, sample_rate: float, count: int, channels: Channels) -> None:
        self._wanted = np.isin(np.arange(count), wanted_channels(channels, count))[:, None]
        self._each_voice_once = channels is None
        self._resampler = None if sample_rate == SAMPLE_RATE else soxr.ResampleStream(sample_rate, SAMPLE_RATE, count)
        self._samples = np.zeros((0, count), np.float32)
        self._settled = 0  # frames at the start of `_samples` that are kept only as context
        self._main: int | None = None

    def push(self, block: np.ndarray, wanted: int = 0, *, last: bool = False) -> Iterator[np.ndarray]:
        """It waits until it has `wanted` new frames, since each step also costs the context on both sides."""
        if self._resampler:
            block = self._resampler.resample_chunk(np.ascontiguousarray(block), last)
        self._samples = np.concatenate([self._samples, block]) if len(self._samples) else block
        least = 1 if last else max(wanted, LEAST_STEP)
        while (ready := len(self._samples) // HOP - self._settled - CONTEXT * (not last)) >= least:
            stop = self._settled + min(ready if last else ready - ready % 2, LARGEST_STEP)
            marks = self._marks(self._samples[: (stop + CONTEXT) * HOP], stop)[:, self._settled : stop]
            self._settled = min(stop, CONTEXT)
            self._samples = self._samples[(stop - self._settled) * HOP :]
            least = min(least, LEAST_STEP)
            yield marks & self._wanted

    def finish(self) -> Iterator[np.ndarray]:
        return self.push(self._samples[:0], last=True)

    def _marks(self, samples: np.ndarray, stop: int) -> np.ndarray:
        powers, speech = detect(samples)
        if len(powers) == 1:
            return speech
        if self._main is None and (heard := speech[:, self._settled : stop].any(axis=0)).any():
            opening = slice(first := self._settled + int(heard.argmax()), first + OPENING)
            self._main = loudest_speech([power[opening] for power in powers], speech[:, opening])
        activity = activity_of(powers, speech, self._main or 0)
        return activity.own if self._each_voice_once else speech & ~activity.crosstalk


class Stretch(NamedTuple):
    start: float
    end: float
    channel: int


def speech_stretches(sound: Sound, channels: Channels, *, shortest_pause: float, padding: float) -> list[Stretch]:
    """In order of start. Padding never runs past the recording, and stretches that it makes meet are joined."""
    listener = Listener(sound.sample_rate, sound.channels, channels)
    parts = [np.zeros((sound.channels, 0), bool), *(marks for block in sound.blocks for marks in listener.push(block))]
    heard, stretches = np.concatenate([*parts, *listener.finish()], axis=1), []
    for index, marks in enumerate(heard):
        bounds = runs(marks)
        apart = bounds[1:, 0] - bounds[:-1, 1] > max(frames_in(shortest_pause), 2 * padding * FRAMES_PER_SECOND)
        joined = np.column_stack(
            [bounds[:, 0][np.r_[True, apart][: len(bounds)]], bounds[:, 1][np.r_[apart, True][: len(bounds)]]]
        )
        times = (joined / FRAMES_PER_SECOND + [-padding, padding]).clip(0, len(marks) / FRAMES_PER_SECOND)
        stretches += [Stretch(start, end, index + 1) for start, end in times.round(3).tolist()]
    return sorted(stretches)
