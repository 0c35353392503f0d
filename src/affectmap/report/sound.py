"""The audio behind a page: waveforms, embedded clips, and copies of single channels."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from affectmap.audio.cutting import Piece, cut_spans
from affectmap.audio.decode import open_sound
from affectmap.audio.source import SAMPLE_RATE, Recording, Span, UnusableAudio
from affectmap.files import atomic_file

PEAK_SECONDS = 0.05
CLIP_PEAK = 0.7
AUDIBLE = 0.05  # of a channel's own peak


class Outline(NamedTuple):
    """A recording's peaks, of shape (time, channels), and the seconds that each covers."""

    peaks: np.ndarray
    step: float

    def drowns(self, channel: int) -> bool:
        """Whether a listener would hear something in the other channels that this one lacks."""
        own = self.peaks[:, channel - 1]
        return bool((self.peaks.max(axis=1) > np.maximum(2 * own, AUDIBLE * own.max())).any())

    def drawn(self, channel: int, pooled: int) -> bytes:
        """A byte for each `pooled` peaks. Channel 0 is all of them."""
        peaks = self.peaks[:, channel - 1] if channel else self.peaks.max(axis=1)
        peaks = np.maximum.reduceat(peaks, np.arange(0, len(peaks), pooled))
        # One knock must not flatten the rest.
        top = np.quantile(peaks[peaks > 0], 0.995) if peaks.any() else 1
        return (255 * np.minimum(peaks / top, 1)).astype(np.uint8).tobytes()


def outline(file: str, *, unless_mono: bool = False) -> Outline | None:
    """Of as much as can be decoded, in one pass."""
    parts: list[np.ndarray] = []
    try:
        with open_sound(Recording(file)) as sound:
            if unless_mono and sound.channels == 1:
                return None
            size, left = round(PEAK_SECONDS * sound.sample_rate), np.zeros((sound.channels, 0), np.float32)
            step = size / sound.sample_rate
            for block in sound.blocks:
                levels = np.concatenate([left, np.abs(block.T)], axis=1)
                whole = levels.shape[1] // size * size
                parts.append(levels[:, :whole].reshape(sound.channels, -1, size).max(axis=2).T)
                left = levels[:, whole:]
    except UnusableAudio:
        pass  # the rows say what is wrong with the file
    if not sum(map(len, parts)):
        return None
    return Outline(np.nan_to_num(np.concatenate(parts), posinf=0), step)


def copy_channel(file: str, channel: int, peak: float, path: Path) -> None:
    """A browser will not let a page on disk take a linked file's channels apart, so the page links to this."""
    with atomic_file(path) as draft, soundfile.SoundFile(draft, "w", SAMPLE_RATE, 1, format="FLAC") as copy:
        try:
            with open_sound(Recording(file)) as sound:
                resampler = soxr.ResampleStream(sound.sample_rate, SAMPLE_RATE, 1)
                for block in sound.blocks:
                    copy.write(resampler.resample_chunk(_levelled(block[:, channel - 1], peak)))
                copy.write(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
        except UnusableAudio:
            pass  # what came before the fault has rows, and plays


def _levelled(samples: np.ndarray, peak: float) -> np.ndarray:
    return np.nan_to_num(samples, posinf=0, neginf=0) * np.float32(CLIP_PEAK / (peak or 1))


def clips(file: str, spans: Sequence[Span], channels: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    """Each span's index, and its channel as MP3, pauses and all. Channel 0 is the loudest."""
    for index, piece in cut_spans(Recording(file), spans):
        if isinstance(piece, Piece) and len(piece.samples) and channels[index] <= piece.samples.shape[1]:
            samples = piece.samples[:, channels[index] - 1 if channels[index] else piece.samples.var(axis=0).argmax()]
            samples = soxr.resample(_levelled(samples, float(np.abs(samples).max())), piece.sample_rate, SAMPLE_RATE)
            soundfile.write(encoded := io.BytesIO(), samples, SAMPLE_RATE, format="MP3", compression_level=0.8)
            yield index, encoded.getvalue()
