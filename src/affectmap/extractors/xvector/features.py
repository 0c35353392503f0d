"""Kaldi's MFCC, energy VAD and sliding mean, vectorised. Tests hold them to Kaldi's binaries."""

from collections.abc import Iterator

import numpy as np

from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.spectra import power_spectra
from affectmap.errors import AffectmapError
from affectmap.kaldi.frontend import CmnOptions, FrontEnd, MfccOptions, VadOptions

EPSILON = np.finfo(np.float32).eps
FRAMES_AT_ONCE = 256  # so that the working arrays stay in the processor's cache
FRAMES_OF_A_PART = 8192  # all that is held of a long recording


def _window(name: str, length: int) -> np.ndarray:
    windows = {"povey": np.hanning(length) ** 0.85, "hanning": np.hanning(length), "hamming": np.hamming(length)}
    if name not in windows:
        raise AffectmapError(f"the native engine does not implement --window-type={name}; use --engine kaldi.")
    return windows[name].astype(np.float32)


def _mel_triangles(options: MfccOptions, fft_size: int) -> np.ndarray:
    def mel(hertz: float | np.ndarray) -> np.ndarray:
        return 1127 * np.log1p(hertz / 700)

    high = options.high_freq if options.high_freq > 0 else SAMPLE_RATE / 2 + options.high_freq
    edges, width = np.linspace(mel(options.low_freq), mel(high), options.num_mel_bins + 2, retstep=True)
    bins = mel(np.arange(fft_size // 2 + 1) * SAMPLE_RATE / fft_size)[:, None]
    return np.maximum(1 - np.abs(bins - edges[1:-1]) / width, 0).astype(np.float32)


def cepstral_matrix(options: MfccOptions) -> np.ndarray:
    """Log mel energies times this matrix are the liftered cepstra."""
    bins, orders = options.num_mel_bins, np.arange(options.num_ceps)
    dct = np.cos(np.pi / bins * np.outer(np.arange(bins) + 0.5, orders)) * np.sqrt(np.where(orders, 2, 1) / bins)
    if lifter := options.cepstral_lifter:
        dct = dct * (1 + lifter / 2 * np.sin(np.pi * orders / lifter))
    return dct.astype(np.float32)


class Features:
    """The network's input, computed from conditioned samples."""

    def __init__(self, front_end: FrontEnd) -> None:
        self.options = MfccOptions.parse(front_end.mfcc, strict=True)
        self._vad = VadOptions.parse(front_end.vad, strict=True)
        self._cmn = CmnOptions.parse(front_end.cmn, strict=True) if front_end.cmn else None
        if self._cmn and (self._cmn.norm_vars or not self._cmn.center):
            raise AffectmapError("the native engine implements only a centred sliding mean; use --engine kaldi.")
        self._length = int(SAMPLE_RATE * self.options.frame_length / 1000)
        self._shift = int(SAMPLE_RATE * self.options.frame_shift / 1000)
        self._fft_size = 1 << (self._length - 1).bit_length()
        self._window = _window(self.options.window_type, self._length)
        self._mel = _mel_triangles(self.options, self._fft_size)
        self._cepstra = cepstral_matrix(self.options)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """The voiced frames, mean-normalised over all frames as in Kaldi's recipe."""
        return np.concatenate(list(self.in_parts(samples)))

    def in_parts(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        count = self._count(samples)
        parts = [range(first, min(first + FRAMES_OF_A_PART, count)) for first in range(0, count, FRAMES_OF_A_PART)]
        energy = np.concatenate([self._log_energy(self._frames(samples, part)) for part in parts])
        voiced = self.voiced(energy)
        # With a window's width on each side, a part's sliding means are those of the whole.
        reach = self._cmn.cmn_window if self._cmn else 0
        for part in parts:
            wide = range(max(part.start - reach, 0), min(part.stop + reach, count))
            frames, energies = self._frames(samples, wide), energy[wide.start : wide.stop]
            wanted = np.flatnonzero(voiced[part.start : part.stop]) + (part.start - wide.start)
            if self._cmn:
                yield self.normalised(self._mfcc(frames, energies, np.arange(len(frames))))[wanted]
            else:
                yield self._mfcc(frames, energies, wanted)

    def mfcc(self, samples: np.ndarray) -> np.ndarray:
        frames = self._frames(samples, range(self._count(samples)))
        return self._mfcc(frames, self._log_energy(frames), np.arange(len(frames)))

    def _count(self, samples: np.ndarray) -> int:
        if self.options.snip_edges:
            return 1 + (len(samples) - self._length) // self._shift
        return (len(samples) + self._shift // 2) // self._shift

    def _frames(self, samples: np.ndarray, numbers: range) -> np.ndarray:
        """Frames that overhang the recording see it mirrored."""
        start = numbers.start * self._shift - (0 if self.options.snip_edges else self._length // 2 - self._shift // 2)
        stop = start + (len(numbers) - 1) * self._shift + self._length
        inside = samples[max(start, 0) : stop]
        before, after = inside[: max(-start, 0)][::-1], inside[::-1][: max(stop - len(samples), 0)]
        covered = np.concatenate([before, inside, after], dtype=np.float32)
        return np.ndarray((len(numbers), self._length), np.float32, covered, strides=(4 * self._shift, 4))

    def _log_energy(self, frames: np.ndarray) -> np.ndarray:
        """Column 0 of the cepstra, which is all that the VAD reads."""
        if not self.options.use_energy:
            return self._mfcc(frames, None, np.arange(len(frames)))[:, 0]
        energy = np.empty(len(frames), np.float32)
        for start in range(0, len(frames), FRAMES_AT_ONCE):
            block = self._centred(frames[start : start + FRAMES_AT_ONCE])
            np.einsum("ij,ij->i", block, block, out=energy[start : start + FRAMES_AT_ONCE])
        return np.log(np.maximum(energy, max(self.options.energy_floor, float(EPSILON))))

    def _centred(self, frames: np.ndarray) -> np.ndarray:
        if not self.options.remove_dc_offset:
            return frames
        return frames - (np.einsum("ij->i", frames) / np.float32(self._length))[:, None]

    def _mfcc(self, frames: np.ndarray, energy: np.ndarray | None, wanted: np.ndarray) -> np.ndarray:
        cepstra = np.empty((len(wanted), self.options.num_ceps), np.float32)
        padded = np.zeros((min(len(wanted), FRAMES_AT_ONCE), self._fft_size), np.float32)
        emphasis = np.float32(self.options.preemphasis_coefficient)
        for start in range(0, len(wanted), FRAMES_AT_ONCE):
            block = self._centred(frames[wanted[start : start + FRAMES_AT_ONCE]])
            first = block[:, 0] * (1 - emphasis)
            flat = block.reshape(-1)
            flat[1:] -= emphasis * flat[:-1]
            block[:, 0] = first
            np.multiply(block, self._window, out=padded[: len(block), : self._length])
            power = power_spectra(padded[: len(block)])
            cepstra[start : start + len(block)] = np.log(np.maximum(power @ self._mel, EPSILON)) @ self._cepstra
        if energy is not None and self.options.use_energy:
            cepstra[:, 0] = energy[wanted]
        return cepstra

    def voiced(self, log_energy: np.ndarray) -> np.ndarray:
        vad = self._vad
        threshold = vad.vad_energy_threshold + vad.vad_energy_mean_scale * log_energy.mean(dtype=np.float64)
        loud_so_far = np.concatenate([[0], np.cumsum(log_energy > threshold)])
        frame = np.arange(len(log_energy))
        first = np.maximum(frame - vad.vad_frames_context, 0)
        stop = np.minimum(frame + vad.vad_frames_context + 1, len(frame))
        needed = (stop - first).astype(np.float32) * np.float32(vad.vad_proportion_threshold)
        return loud_so_far[stop] - loud_so_far[first] >= needed

    def normalised(self, cepstra: np.ndarray) -> np.ndarray:
        if self._cmn is None:
            return cepstra
        count, width = len(cepstra), self._cmn.cmn_window
        if count <= width:
            return cepstra - cepstra.mean(axis=0, dtype=np.float64).astype(np.float32)
        sums = np.zeros((count + 1, cepstra.shape[1]))
        np.cumsum(cepstra, axis=0, dtype=np.float64, out=sums[1:])
        means = ((sums[width:] - sums[:-width]) / width).astype(np.float32)
        return cepstra - means[np.clip(np.arange(count) - width // 2, 0, count - width)]
