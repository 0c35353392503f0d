"""Telling speech from silence, steady noise and tones, and measuring its level. Neither depends on gain."""

import numpy as np
import scipy.fft

from affectmap.audio.source import SAMPLE_RATE

BLOCK = SAMPLE_RATE // 50
ACTIVE_RATIO = 30  # blocks within 15 dB of the active level count as active, as in ITU-T P.56

FRAME = 512
WINDOW = np.hanning(FRAME).astype(np.float32)
BAND_EDGES = np.array([5, 14, 24, 36, 52, 76, 110, 160, 240])  # FFT bins: 156 Hz to 7.5 kHz
LEAST_CHANGE_DB = 3.0
LEAST_CHANGING_FRAMES = 3
# One syllable changes less than a sentence, and noise that is as short has fewer chances to seem to.
LEAST_CHANGE_IN_A_WORD_DB, WORD_SAMPLES = 2.0, SAMPLE_RATE * 2 // 5
TONE_SHARE = 0.985


def _mean_of_active(power: np.ndarray) -> float:
    level = float(power.mean())
    for _ in range(4):
        level = float(power[power >= level / ACTIVE_RATIO].mean())
    return level


def _block_power(samples: np.ndarray) -> np.ndarray:
    blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK)
    return np.einsum("ij,ij->i", blocks, blocks) / BLOCK


def active_blocks(samples: np.ndarray) -> np.ndarray:
    power = _block_power(samples)
    return power >= _mean_of_active(power) / ACTIVE_RATIO


def active_level(samples: np.ndarray) -> tuple[float, float]:
    """The RMS of the active blocks, which pauses do not lower, and the seconds that they last."""
    power = _block_power(samples)
    level = _mean_of_active(power)
    return level**0.5, int(np.count_nonzero(power >= level / ACTIVE_RATIO)) * BLOCK / SAMPLE_RATE


def sounds_like_speech(samples: np.ndarray) -> bool:
    """Whether the loud frames change their spectral shape, as speech does and noise, hum and beeps do not."""
    hop = FRAME // 2 if len(samples) < 2 * SAMPLE_RATE else FRAME  # one short word needs the extra frames
    frames = np.lib.stride_tricks.sliding_window_view(samples, FRAME)[::hop]
    spectrum = np.square(np.abs(scipy.fft.rfft(frames * WINDOW, overwrite_x=True)[:, : BAND_EDGES[-1]]))
    bands = np.add.reduceat(spectrum, BAND_EDGES[:-1], axis=1)
    power = bands.sum(axis=1)
    level = _mean_of_active(power)
    if level == 0:
        return False
    loud = power >= level / ACTIVE_RATIO
    if _share_in_peaks(spectrum[loud]) > TONE_SHARE:
        return False
    # Smoothing calms the chance wobble of noise. The floor hides what leaks from a tone into empty bands.
    step = FRAME // hop
    padded = np.pad(bands, ((step, step), (0, 0)), mode="reflect")
    smooth = (padded[: -2 * step] + bands + padded[2 * step :])[loud]
    shape = 10 * np.log10(smooth + 1e-4 * smooth.max(axis=1, keepdims=True))
    shape -= shape.mean(axis=1, keepdims=True)
    change = np.sqrt(np.square(shape - np.median(shape, axis=0)).mean(axis=1))
    least = LEAST_CHANGE_IN_A_WORD_DB if len(change) * hop < WORD_SAMPLES else LEAST_CHANGE_DB
    return int(np.count_nonzero(change > least)) >= LEAST_CHANGING_FRAMES * step


def _share_in_peaks(spectrum: np.ndarray) -> float:
    """The share of a frame's power around its strongest bin, reached by three frames in four."""
    around = spectrum.argmax(axis=1)[:, None] + np.arange(5)
    peaks = np.take_along_axis(np.pad(spectrum, ((0, 0), (2, 2))), around, axis=1).sum(axis=1)
    return float(np.sort(peaks / spectrum.sum(axis=1))[len(peaks) // 4])
