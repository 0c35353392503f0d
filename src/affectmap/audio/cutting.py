"""Cutting segments and windows from a recording in one pass, holding only what is still needed.

Cuts are made before conditioning, so a window is exactly the audio that its own file would hold.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import soxr

from affectmap.audio.decode import open_sound
from affectmap.audio.source import SAMPLE_RATE, Recording, Span, UnusableAudio

MOST_SAMPLES = 1_000_000_000  # in one piece, over all channels: nearly three hours of 48 kHz stereo
OVERSHOOT_SECONDS = 0.5  # as Kaldi's extract-segments allows


class Piece(NamedTuple):
    """Samples of shape (time, channels), where in the recording they begin, and which channel counts (from 1)."""

    samples: np.ndarray
    sample_rate: float
    start: float = 0.0
    channel: int | None = None

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / self.sample_rate


def check_channel(channel: int, count: int) -> None:
    if not 1 <= channel <= count:
        raise UnusableAudio(f"it has no channel {channel}; choose from 1 to {count}")


def resampled(samples: np.ndarray, sample_rate: float) -> np.ndarray:
    return samples if sample_rate == SAMPLE_RATE else soxr.resample(samples, sample_rate, SAMPLE_RATE)


class Tape:
    """The latest part of a recording, addressed by sample number."""

    def __init__(self, sample_rate: float) -> None:
        self.sample_rate = sample_rate
        self.length = 0
        self._first = 0
        self._blocks: deque[np.ndarray] = deque()

    def append(self, block: np.ndarray) -> None:
        self._blocks.append(block)
        self.length += len(block)
        if (self.length - self._first) * block.shape[1] > MOST_SAMPLES:
            raise UnusableAudio(f"it has over {MOST_SAMPLES:,} samples in one piece; cut it into segments or windows")

    def forget_before(self, position: int) -> None:
        while self._blocks and self._first + len(self._blocks[0]) <= position:
            self._first += len(self._blocks.popleft())

    def piece(self, start: int, stop: int) -> Piece:
        parts, position = [], self._first
        for block in self._blocks:
            if position >= stop:
                break
            parts.append(block[max(start - position, 0) : stop - position])
            position += len(block)
        samples = parts[0] if len(parts) == 1 else np.concatenate(parts or [np.zeros((0, 1), np.float32)])
        return Piece(samples, self.sample_rate, start / self.sample_rate)


class Windower:
    """Turns blocks into windows as they complete."""

    def __init__(self, sample_rate: float, window: float, hop: float) -> None:
        self._tape = Tape(sample_rate)
        self._size = round(window * sample_rate)
        self._hop = hop * sample_rate
        self._count = 0
        self._covered = 0

    @property
    def _start(self) -> int:
        return round(self._count * self._hop)

    def push(self, block: np.ndarray) -> Iterator[Piece]:
        self._tape.append(block)
        while self._start + self._size <= self._tape.length:
            self._covered = self._start + self._size
            yield self._tape.piece(self._start, self._covered)
            self._count += 1
        self._tape.forget_before(self._start)

    def finish(self) -> Iterator[Piece]:
        """The shorter last window, if audio is left that no window has covered."""
        if self._count == 0 or self._tape.length > max(self._covered, self._start):
            yield self._tape.piece(self._start, self._tape.length)


def cut_spans(recording: Recording, spans: Sequence[Span]) -> Iterator[tuple[int, Piece | UnusableAudio]]:
    """Yield each span's index with its audio or its fault, in order of start."""
    waiting = deque(sorted(range(len(spans)), key=lambda index: spans[index].start))
    try:
        with open_sound(recording) as sound:
            tape = Tape(sound.sample_rate)
            while waiting:
                span = spans[waiting[0]]
                start = round(span.start * sound.sample_rate)
                stop = float("inf") if span.end is None else round(span.end * sound.sample_rate)
                tape.forget_before(start)
                while tape.length < stop and (block := next(sound.blocks, None)) is not None:
                    tape.append(block)
                    tape.forget_before(start)
                duration = tape.length / sound.sample_rate
                if span.start > duration or (span.end or 0) > duration + OVERSHOOT_SECONDS:
                    fault = f"the segment runs past the recording's end at {duration:.2f} s; correct its times"
                    yield waiting.popleft(), UnusableAudio(fault)
                else:
                    yield waiting.popleft(), tape.piece(start, int(min(stop, tape.length)))
    except UnusableAudio as fault:
        for index in waiting:
            yield index, fault


def read_whole(recording: Recording) -> Piece:
    ((_, piece),) = cut_spans(recording, [Span()])
    if isinstance(piece, UnusableAudio):
        raise piece
    return piece
