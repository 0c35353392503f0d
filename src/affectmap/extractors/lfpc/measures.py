"""Lui's signal measures, from log-frequency power coefficients (LFPC).

The paper's equations are lost, so these are a reconstruction. egs/lui/recipe.toml explains each open choice.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from affectmap.audio.condition import FULL_SCALE
from affectmap.audio.source import SAMPLE_RATE, UnusableAudio
from affectmap.errors import AffectmapError

BANDS = 12
# The layout of the vector.
ENERGY, RSD, BOUNDED_RSD, PRODUCT = range(4)
SHAPE = slice(4, 4 + BANDS)
FRAMES_AT_ONCE = 4096
TINY = 1e-20


@dataclass
class Lfpc:
    frame_ms: float
    hop_ms: float
    lowest_edge: float
    first_bandwidth: float
    alpha: float
    divide_by_bins: bool
    active_share: float
    energy_reference: str
    energy_over_time: str
    normalise_in: str
    first_band: int
    last_band: int

    def __post_init__(self) -> None:
        self._length, self._hop = (round(ms * SAMPLE_RATE / 1000) for ms in (self.frame_ms, self.hop_ms))
        if not (
            1 <= self.first_band <= self.last_band <= BANDS and 2 <= self._length <= SAMPLE_RATE // 4 and self._hop
        ):
            raise AffectmapError(f"the LFPC settings need bands within 1 to {BANDS}, and frames of at most 250 ms.")
        self.edges = self.lowest_edge + self.first_bandwidth * np.concatenate(
            [[0], np.cumsum(self.alpha ** np.arange(BANDS))]
        )
        hertz = scipy.fft.rfftfreq(self._length, 1 / SAMPLE_RATE)[:, None]
        self.bank = ((self.edges[:-1] <= hertz) & (hertz < self.edges[1:])).astype(np.float32)
        if not self.bank.any(axis=0).all():
            raise AffectmapError("with these LFPC settings a band holds no FFT bin. Bring alpha nearer to 1.4.")
        self._window = np.hamming(self._length).astype(np.float32)

    def band_powers(self, audio: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's power in each band, and its RMS amplitude."""
        frames = np.lib.stride_tricks.sliding_window_view(audio, self._length)[:: self._hop]
        blocks = (frames[start : start + FRAMES_AT_ONCE] for start in range(0, len(frames), FRAMES_AT_ONCE))
        powers = [
            np.square(np.abs(scipy.fft.rfft(block * self._window, overwrite_x=True))) @ self.bank for block in blocks
        ]
        return np.concatenate(powers), np.sqrt(np.einsum("ij,ij->i", frames, frames) / self._length)

    def coefficients(self, powers: np.ndarray) -> np.ndarray:
        decibels = 10 * np.log10(powers + TINY)
        return decibels / self.bank.sum(axis=0) if self.divide_by_bins else decibels

    def energy(self, audio: np.ndarray, rms: np.ndarray) -> float:
        reference = {"sample": np.abs(audio).max(), "frame": rms.max(), "full-scale": 1}[self.energy_reference]
        squares = np.square(rms / reference)
        return float(squares.sum() if self.energy_over_time == "sum" else squares.mean())

    def normalised(self, powers: np.ndarray, rms: np.ndarray) -> np.ndarray:
        """The first normalisation: by the frame's RMS amplitude."""
        relative = powers / np.square(rms)[:, None]
        if self.normalise_in == "decibel":
            return self.coefficients(relative)
        return np.sqrt(relative) if self.normalise_in == "amplitude" else relative

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        audio = samples.astype(np.float32) / np.float32(FULL_SCALE)
        powers, rms = self.band_powers(audio)
        active = rms > self.active_share * rms.max()
        if not active.any():
            raise UnusableAudio("it is too quiet for 16-bit samples", "no_speech")
        powers, rms = powers[active].astype(np.float64), rms[active]
        first = self.normalised(powers, rms)[:, self.first_band - 1 : self.last_band]
        second = (first - first.min(axis=0)) / (np.ptp(first, axis=0) + TINY)
        levels = self.coefficients(powers / powers.sum(axis=1, keepdims=True).clip(TINY))
        measures = [
            self.energy(audio, rms),
            relative_deviation(first),
            relative_deviation(second),
            second.prod(axis=1).mean(),
        ]
        return np.concatenate([measures, levels.mean(axis=0), levels.std(axis=0)], dtype=np.float32)


def relative_deviation(bands: np.ndarray) -> float:
    """The RSD over time, averaged over the bands."""
    return float((bands.std(axis=0) / (np.abs(bands.mean(axis=0)) + TINY)).mean())
