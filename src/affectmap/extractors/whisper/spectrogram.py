"""Whisper's log mel spectrogram."""

import numpy as np

from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.spectra import power_spectra

HOP, FFT_SIZE = 160, 400
WINDOW = np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)
DECADES = 8  # of power that are kept below the peak


def mel_filters(count: int) -> np.ndarray:
    """Slaney's triangles of equal area: evenly spaced up to 1 kHz (15 mels), and then 27 mels to a ratio of 6.4."""
    mels = np.linspace(0, 15 + 27 * np.log(SAMPLE_RATE / 2 / 1000) / np.log(6.4), count + 2)
    edges = np.where(mels < 15, 1000 * mels / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    hertz = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.column_stack([np.interp(hertz, each, [0, 2 / np.ptp(each), 0]) for each in corners]).astype(np.float32)


def floor_of_noise(rms: float, slope: float, filters: np.ndarray) -> np.ndarray:
    """The mean band powers of a noise whose spectrum falls as 1/f^slope."""
    density = np.maximum(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE), 100) ** -slope
    return (rms**2 * np.square(WINDOW).sum() * density / density.mean() @ filters).astype(np.float32)


def log_mel(audio: np.ndarray, filters: np.ndarray, floor: np.ndarray | float = 0) -> np.ndarray:
    """One row for each hop of `audio`, whose full scale is 1. `floor` is added to each band's power."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(audio, FFT_SIZE // 2, "reflect"), FFT_SIZE)[::HOP][:-1]
    levels = np.log10(np.maximum(power_spectra(frames * WINDOW) @ filters + floor, 1e-10))
    return (np.maximum(levels, levels.max() - DECADES) + 4) / 4
