"""Running a list of layers on ONNX Runtime, in float32 or with 8-bit frame layers."""

from dataclasses import replace

import numpy as np

from affectmap.extractors.quantise import LARGEST, TINY, balancing_gain
from affectmap.extractors.xvector.layers import Affine, Layers, plan_splices
from affectmap.extractors.xvector.winograd import three_tap_affine
from affectmap.graph import CONTRIBUTED, Graph, open_session

TO_THE_END = np.iinfo(np.int64).max
POOLED_AT_ONCE = 512  # frames, so that a long chunk's layers stay in the processor's cache
# Cepstra and bands are few, and differ too much in range to share one 8-bit scale.
FEWEST_QUANTISED_INPUTS = 128
LEAST_SPREAD = 0.01  # of a layer's largest, for units that seldom fire


class _Graph(Graph):
    def splice(self, frames: str, slices: list[slice]) -> str:
        if slices == [slice(0, None, 1)]:
            return frames
        parts = [self.add("Slice", frames, [cut.start], [cut.stop or TO_THE_END], [0], [cut.step]) for cut in slices]
        return self.add("Concat", *parts, axis=1)

    def affine(self, frames: str, layer: Affine, slices: list[slice]) -> str:
        return self.add("Gemm", self.splice(frames, slices), layer.weight, layer.bias, transB=1)

    def quantised_affine(self, frames: str, layer: Affine, slices: list[slice]) -> str:
        """The input's range is measured on each clip alone, so a vector never depends on other clips."""
        levels, scale, zero = self.add_several(3, "DynamicQuantizeLinear", frames)
        steps = np.abs(layer.weight).max(axis=1) / LARGEST + TINY
        # Pooling cannot average out an error that neighbouring frames share. So a unit's weights at its several
        # offsets make up for each other's rounding, and the bias makes up for the rest at this clip's mean.
        by_offset = (layer.weight / steps[:, None]).reshape(len(steps), len(layer.offsets), -1)
        rounded = np.diff(np.rint(by_offset.cumsum(axis=1)), axis=1, prepend=np.float32(0)).clip(-LARGEST, LARGEST)
        errors = (by_offset - rounded).sum(axis=1).T  # under half a step, and kept in 8 bits of their own
        lost = np.rint(errors * 2 * LARGEST).clip(-LARGEST, LARGEST).astype(np.int8), steps / (2 * LARGEST)
        mean = self.add("ReduceMean", frames, [0])
        bias = self.add(
            "Squeeze", self.add("DynamicQuantizeMatMul", mean, *lost, "", layer.bias, domain=CONTRIBUTED), [0]
        )
        weights = rounded.reshape(layer.weight.shape).astype(np.int8).T
        inputs = (self.splice(levels, slices), weights, scale, steps, zero, "", bias)
        return self.add("MatMulIntegerToFloat", *inputs, domain=CONTRIBUTED)

    def moments(self, frames: str) -> str:
        mean = self.add("ReduceMean", frames, [0])
        deviations = self.add("Sub", frames, mean)
        return self.add("Concat", mean, self.add("ReduceMean", self.add("Mul", deviations, deviations), [0]), axis=0)


def _balanced(frame: list[Affine]) -> list[Affine]:
    """The same network, with each unit's output scaled to suit 8 bits, by the statistics of its batch norm."""
    layers = list(frame)
    for index, above in enumerate(frame[1:]):
        below = layers[index]
        spread = np.resize(below.spread + LEAST_SPREAD * np.max(below.spread), len(below.bias))
        gain = balancing_gain(above.weight.reshape(-1, len(spread)), spread).astype(np.float32)
        layers[index] = replace(below, weight=below.weight * gain[:, None], bias=below.bias * gain)
        layers[index + 1] = replace(above, weight=above.weight / np.tile(gain, len(above.offsets)))
    return layers


class Runtime:
    """Frames of features to an embedding. One thread for each call; callers run several calls at once."""

    def __init__(self, layers: Layers, precision: str) -> None:
        offsets = [layer.offsets for layer in layers.frame]
        plan = plan_splices(offsets, layers.period)
        right_context = sum(max(each) for each in offsets)
        self.fewest_frames = plan[-1].first_time + right_context + 1
        self._most_frames = layers.last_pooled_frame + right_context + 1
        self._period, self._variance_floor, self._segment = layers.period, layers.variance_floor, layers.segment

        graph, is_fast = _Graph(), precision == "fast"
        value = graph.input("features", rank=2)
        frame = _balanced(layers.frame) if is_fast else layers.frame
        for index, (layer, splice) in enumerate(zip(frame, plan, strict=True)):
            is_wide = index and len(frame[index - 1].bias) >= FEWEST_QUANTISED_INPUTS
            gaps = np.diff(layer.offsets).tolist()
            if is_wide and is_fast:
                value = graph.quantised_affine(value, layer, splice.slices)
            elif is_wide and splice.spacing == 1 and len(gaps) == 2 and gaps[0] == gaps[1] > 0:
                value = three_tap_affine(graph, value, layer.weight, layer.bias, gaps[0])
            else:
                value = graph.affine(value, layer, splice.slices)
            value = graph.add("Relu", value) if layer.relu else value
        self._session = open_session(graph.serialised(graph.moments(value)), quantised=is_fast)

    def _moments(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of the last frame layer."""
        count = (len(features) - self.fewest_frames) // self._period + 1
        blocks = []
        for first in range(0, count, POOLED_AT_ONCE):
            size = min(POOLED_AT_ONCE, count - first)
            block = features[first * self._period :][: (size - 1) * self._period + self.fewest_frames]
            mean, variance = self._session.run(None, {"features": block})[0]
            if size == count:
                return mean, variance
            blocks.append((np.float32(size / count), mean, variance))
        shares, means, variances = map(np.array, zip(*blocks, strict=True))
        mean = shares @ means
        return mean, shares @ (variances + np.square(means - mean))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        mean, variance = self._moments(features[: self._most_frames])
        vector = np.concatenate([mean, np.sqrt(np.maximum(variance, self._variance_floor))])
        for layer in self._segment:
            vector = layer.weight @ vector + layer.bias
            vector = np.maximum(vector, 0) if layer.relu else vector
        return vector
