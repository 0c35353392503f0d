"""Kaldi's MFCC, energy VAD and sliding mean, vectorised. Tests hold them to Kaldi's binaries."""

from collections.abc import Iterator

import numpy as np

from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.spectra import power_spectra
from affectmap.audio.spool import Samples, joined, spooled
from affectmap.errors import AffectmapError
from affectmap.kaldi.frontend import CmnOptions, FrontEnd, MfccOptions, VadOptions

EPSILON = np.finfo(np.float32).eps
FRAMES_AT_ONCE = 256  # so that the working arrays stay in the processor's cache
FRAMES_OF_A_PART = 8192  # of a long recording, whose other frames wait on disk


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

    def __call__(self, samples: Samples) -> np.ndarray:
        """The voiced frames, mean-normalised over all frames as in Kaldi's recipe."""
        return joined(self.in_parts(samples))

    def in_parts(self, samples: Samples) -> Iterator[np.ndarray]:
        energies = []

        def noting_energy(part: np.ndarray) -> np.ndarray:
            energies.append(part[:, 0].copy())
            return part

        cepstra = spooled(map(noting_energy, self._mfcc_in_parts(samples)))
        voiced = self.voiced(joined(energies))
        # With a window's width on each side, a part's sliding means are those of the whole.
        reach = self._cmn.cmn_window if self._cmn else 0
        for first in range(0, len(cepstra), FRAMES_OF_A_PART):
            before, stop = min(first, reach), first + FRAMES_OF_A_PART
            part = self.normalised(cepstra[first - before : stop + reach])
            yield part[before : before + FRAMES_OF_A_PART][voiced[first:stop]]

    def mfcc(self, samples: Samples) -> np.ndarray:
        return joined(self._mfcc_in_parts(samples))

    def _mfcc_in_parts(self, samples: Samples) -> Iterator[np.ndarray]:
        count = self._count(samples)
        for first in range(0, count, FRAMES_OF_A_PART):
            frames = self._frames(samples, range(first, min(first + FRAMES_OF_A_PART, count)))
            yield joined(self._mfcc(frames[start:][:FRAMES_AT_ONCE]) for start in range(0, len(frames), FRAMES_AT_ONCE))

    def _count(self, samples: Samples) -> int:
        if self.options.snip_edges:
            return 1 + (len(samples) - self._length) // self._shift
        return (len(samples) + self._shift // 2) // self._shift

    def _frames(self, samples: Samples, numbers: range) -> np.ndarray:
        """Frames that overhang the recording see it mirrored."""
        start = numbers.start * self._shift - (0 if self.options.snip_edges else self._length // 2 - self._shift // 2)
        stop = start + (len(numbers) - 1) * self._shift + self._length
        inside = samples[max(start, 0) : stop]
        before, after = inside[: max(-start, 0)][::-1], inside[::-1][: max(stop - len(samples), 0)]
        covered = np.concatenate([before, inside, after], dtype=np.float32)
        return np.ndarray((len(numbers), self._length), np.float32, covered, strides=(4 * self._shift, 4))

    def _mfcc(self, frames: np.ndarray) -> np.ndarray:
        options, block = self.options, frames.copy()
        if options.remove_dc_offset:
            block -= (np.einsum("ij->i", block) / np.float32(self._length))[:, None]
        energy = np.vecdot(block, block) if options.use_energy else None
        emphasis, flat = np.float32(options.preemphasis_coefficient), block.reshape(-1)
        first = block[:, 0] * (1 - emphasis)
        flat[1:] -= emphasis * flat[:-1]
        block[:, 0] = first
        padded = np.zeros((len(block), self._fft_size), np.float32)
        np.multiply(block, self._window, out=padded[:, : self._length])
        cepstra = np.log(np.maximum(power_spectra(padded) @ self._mel, EPSILON)) @ self._cepstra
        if energy is not None:
            cepstra[:, 0] = np.log(np.maximum(energy, max(options.energy_floor, float(EPSILON))))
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
