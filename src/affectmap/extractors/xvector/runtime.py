"""Running a list of layers on ONNX Runtime, in float32 or with 8-bit frame layers."""

from dataclasses import replace

import numpy as np

from affectmap.extractors.xvector.layers import Affine, Layers, plan_splices
from affectmap.graph import CONTRIBUTED, Graph, open_session

# Seven bits: with eight, processors without VNNI overflow their 16-bit sums of products.
LARGEST_WEIGHT = 63
TO_THE_END = np.iinfo(np.int64).max


class _Graph(Graph):
    def splice(self, frames: str, slices: list[slice]) -> str:
        if slices == [slice(0, None, 1)]:
            return frames
        parts = [self.add("Slice", frames, [cut.start], [cut.stop or TO_THE_END], [0], [cut.step]) for cut in slices]
        return self.add("Concat", *parts, axis=1)

    def affine(self, frames: str, layer: Affine) -> str:
        output = self.add("Gemm", frames, layer.weight, layer.bias, transB=1)
        return self.add("Relu", output) if layer.relu else output

    def quantised_affine(self, frames: str, layer: Affine, below: Affine, slices: list[slice]) -> str:
        """The input's range is measured on each clip alone, so a vector never depends on other clips."""
        levels, scale, zero = self.add_several(3, "DynamicQuantizeLinear", frames)
        steps = np.maximum(np.abs(layer.weight).max(axis=1), 1e-20) / np.float32(LARGEST_WEIGHT)
        rounded = np.rint(layer.weight / steps[:, None])
        # Rounding errors times the input's mean would shift every frame alike, and pooling cannot average that out.
        usual = np.resize(below.mean, layer.weight.shape[1])
        bias = (layer.bias + (layer.weight - rounded * steps[:, None]) @ usual).astype(np.float32)
        weights = rounded.astype(np.int8).T
        spliced = self.splice(levels, slices)
        inputs = (spliced, weights, scale, steps, zero, "", bias)
        output = self.add("MatMulIntegerToFloat", *inputs, domain=CONTRIBUTED)
        return self.add("Relu", output) if layer.relu else output

    def pool(self, frames: str, variance_floor: np.ndarray) -> str:
        mean = self.add("ReduceMean", frames, [0])
        deviations = self.add("Sub", frames, mean)
        variance = self.add("ReduceMean", self.add("Mul", deviations, deviations), [0])
        return self.add("Concat", mean, self.add("Sqrt", self.add("Max", variance, variance_floor)), axis=1)


def _balanced(frame: list[Affine]) -> list[Affine]:
    """The same network, with every unit's output scaled to one spread, so that one 8-bit scale suits them all."""
    layers = list(frame)
    for index, above in enumerate(frame[1:]):
        below = layers[index]
        gain = np.resize(1 / below.spread, len(below.bias)).astype(np.float32)
        layers[index] = replace(
            below, weight=below.weight * gain[:, None], bias=below.bias * gain, mean=below.mean * gain
        )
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

        graph = _Graph()
        value = graph.input("features", rank=2)
        frame = _balanced(layers.frame) if precision == "fast" else layers.frame
        for index, (layer, splice) in enumerate(zip(frame, plan, strict=True)):
            # Cepstra differ too much in range to share one 8-bit scale.
            if precision == "fast" and index:
                value = graph.quantised_affine(value, layer, frame[index - 1], splice.slices)
            else:
                value = graph.affine(graph.splice(value, splice.slices), layer)
        value = graph.pool(value, layers.variance_floor)
        for layer in layers.segment:
            value = graph.affine(value, layer)
        self._session = open_session(graph.serialised(value))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"features": features[: self._most_frames]})[0][0]
