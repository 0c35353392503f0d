"""The learnt speech detector: 16 kHz samples to a probability of speech for every 20 ms. Gain changes nothing."""

from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.spectra import power_spectra
from affectmap.audio.spool import Samples, spooled
from affectmap.places import BUNDLED_MODELS

WEIGHTS = BUNDLED_MODELS / "speech" / "detector.npz"
HOP, FFT_SIZE, BANDS = 320, 512, 64
OVERHANG = (FFT_SIZE - HOP) // 2
FRAMES_PER_SECOND = SAMPLE_RATE // HOP
LEVEL_FRAMES = 25  # each frame is measured against the loudest one this near to it
FLOOR = 1e-7  # of that level
LOG_SCALE, LOG_OFFSET = 0.25, 2.25  # bring the network's input to about −2 to 2
TINY = 1e-30  # the level of digital silence
# Channels, then the kernel, strides and padding over time and bands. Sliding over the bands finds a pitch anywhere.
FRONT = ((16, (4, 6), (2, 2), (1, 2)), (16, (3, 4), (1, 2), (1, 1)), (64, (1, 16), (1, 1), (0, 0)))
DILATIONS = (1, 2, 4, 8, 16, 1)
# No frame's probability depends on audio further away than this. It is even, since the network halves the rate.
CONTEXT_FRAMES = LEVEL_FRAMES + 2 * sum(DILATIONS) + 7
FRAMES_AT_ONCE = 2048


def _band_weights() -> np.ndarray:
    """Triangles, close enough at low frequencies to show a voice's harmonics."""
    knee = 900
    edges, width = np.linspace(np.log1p(60 / knee), np.log1p(7600 / knee), BANDS + 2, retstep=True)
    bins = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE) / knee)[:, None]
    return np.maximum(1 - np.abs(bins - edges[1:-1]) / width, 0).astype(np.float32)


BAND_WEIGHTS = _band_weights()
WINDOW = np.hanning(FFT_SIZE).astype(np.float32)


def band_power(samples: Samples, first: int = 0, stop: int | None = None) -> np.ndarray:
    """A row for each whole hop of `samples`, centred on it; or just the rows from `first` to `stop`."""
    stop = len(samples) // HOP if stop is None else min(stop, len(samples) // HOP)
    padded, begin = np.zeros((stop - first) * HOP + 2 * OVERHANG, np.float32), first * HOP - OVERHANG
    inside = samples[max(begin, 0) : stop * HOP + OVERHANG]
    padded[max(-begin, 0) :][: len(inside)] = inside
    frames = np.lib.stride_tricks.as_strided(padded, (stop - first, FFT_SIZE), (4 * HOP, 4), writeable=False)
    power = np.empty((len(frames), BANDS), np.float32)
    for start in range(0, len(frames), 256):  # so that the working arrays stay in the processor's cache
        np.matmul(power_spectra(frames[start : start + 256] * WINDOW), BAND_WEIGHTS, out=power[start : start + 256])
    return power


class Detector:
    """The convolutions of `FRONT`, one residual layer for each of `DILATIONS`, and two outputs for every 40 ms."""

    def __init__(self, weights: Path) -> None:
        from affectmap.graph import Graph, open_session

        graph, number = Graph(), np.float32
        # Time becomes the last axis, along which ONNX Runtime's convolutions are vectorised.
        power = graph.add("Transpose", graph.input("power", 4), perm=[0, 1, 3, 2])
        reach = {"kernel_shape": [1, 2 * LEVEL_FRAMES + 1], "pads": [0, LEVEL_FRAMES] * 2}
        total = graph.add("MaxPool", graph.add("ReduceSum", power, [2]), domain="", **reach)
        level = graph.add("Max", total, number(TINY))
        value = graph.add("Log", graph.add("Add", graph.add("Div", power, level), number(FLOOR)))
        value = graph.add("Add", graph.add("Mul", value, number(LOG_SCALE)), number(LOG_OFFSET))
        with np.load(weights, allow_pickle=False) as stored:
            numbers = count()

            def convolved(source: str, **shape: tuple[int, ...]) -> str:
                layer = next(numbers)
                weight, bias = stored[f"{layer}.weight"].swapaxes(2, 3), stored[f"{layer}.bias"]
                turned = {name: sizes[::-1] for name, sizes in shape.items()}
                return graph.add("Conv", source, weight, bias, domain="", **turned)

            for _, _, strides, pads in FRONT:
                value = graph.add("Relu", convolved(value, strides=strides, pads=pads * 2))
            for dilation in DILATIONS:
                change = convolved(value, dilations=(dilation, 1), pads=(dilation, 0) * 2)
                value = graph.add("Relu", graph.add("Add", change, value))
            self._session = open_session(graph.serialised(graph.add("Sigmoid", convolved(value))))

    def _of_block(self, power: np.ndarray) -> np.ndarray:
        paired = np.concatenate([power, power[-1:]]) if len(power) % 2 else power
        return self._session.run(None, {"power": paired[None, None]})[0][0, :, 0].T.ravel()[: len(power)]

    def of_power(self, power: Samples) -> np.ndarray:
        """Long audio goes through in overlapping blocks, which bounds the memory and changes no frame."""
        probabilities = np.empty(len(power), np.float32)
        for first in range(0, len(power), FRAMES_AT_ONCE):
            before, stop = min(first, CONTEXT_FRAMES), first + FRAMES_AT_ONCE
            block = self._of_block(power[first - before : stop + CONTEXT_FRAMES])
            probabilities[first:stop] = block[before : before + FRAMES_AT_ONCE]
        return probabilities

    def __call__(self, samples: Samples) -> np.ndarray:
        firsts = range(0, len(samples) // HOP or 1, FRAMES_AT_ONCE)
        return self.of_power(spooled(band_power(samples, first, first + FRAMES_AT_ONCE) for first in firsts))


@cache
def bundled_detector() -> Detector:
    return Detector(WEIGHTS)
