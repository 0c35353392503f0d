"""Whisper's encoder as a graph, cut after the last layer in use. It takes any length up to 30 s, without padding."""

from collections.abc import Mapping, Sequence

import numpy as np

from affectmap.extractors.quantise import Statistics, quantised_linear
from affectmap.extractors.whisper.weights import Weights
from affectmap.graph import CONTRIBUTED, Graph

INPUT = "log_mel"
TO_THE_END = np.iinfo(np.int64).max


class EncoderGraph(Graph):
    """In float32. Every product with a weight goes through `linear`."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self._weights = weights

    def encoder(self, layers: Sequence[int]) -> str:
        """The states after `layers`, side by side: 1 × frames × values."""
        states = self._convolve("conv2", self._convolve("conv1", self.input(INPUT, rank=2), stride=1), stride=2)
        positions = self.add("Slice", self._weights["embed_positions.weight"], [0], self.add("Shape", states, end=1))
        states = self.add("Unsqueeze", self.add("Add", states, positions), [0])
        kept = []
        for index in range(max(layers)):
            states = self.add("Add", states, self._attend(f"layers.{index}", states))
            states = self.add("Add", states, self._feed_forward(f"layers.{index}", states))
            if index + 1 in layers:
                kept.append(states)
        return self.add("Concat", *kept, axis=2)

    def linear(self, name: str, frames: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self.add("Add", self.add("MatMul", frames, weight.T), bias)

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _convolve(self, name: str, frames: str, stride: int) -> str:
        weight, bias = self._parameters(name)
        padded = self.add("Pad", frames, [1, 0, 1, 0])
        taps = [self.add("Slice", padded, [tap], [tap - 2 or TO_THE_END], [0], [stride]) for tap in range(3)]
        by_tap = weight.transpose(0, 2, 1).reshape(len(weight), -1)
        return self.add("Gelu", self.linear(name, self.add("Concat", *taps, axis=1), by_tap, bias))

    def _attend(self, layer: str, states: str) -> str:
        name = f"{layer}.self_attn"
        normal = self.add("LayerNormalization", states, *self._parameters(f"{name}_layer_norm"))
        weight = np.vstack([self._weights[f"{name}.{role}_proj.weight"] for role in "qkv"])
        query_bias, value_bias = self._weights[f"{name}.q_proj.bias"], self._weights[f"{name}.v_proj.bias"]
        together = self.linear(name, normal, weight, np.hstack([query_bias, np.zeros_like(query_bias), value_bias]))
        roles = self.add_several(3, "Split", together, axis=2, num_outputs=3)
        heads = self._weights.config["encoder_attention_heads"]
        mixed = self.add("MultiHeadAttention", *roles, domain=CONTRIBUTED, num_heads=heads)
        return self.linear(f"{name}.out_proj", mixed, *self._parameters(f"{name}.out_proj"))

    def _feed_forward(self, layer: str, states: str) -> str:
        normal = self.add("LayerNormalization", states, *self._parameters(f"{layer}.final_layer_norm"))
        hidden = self.add("Gelu", self.linear(f"{layer}.fc1", normal, *self._parameters(f"{layer}.fc1")))
        return self.linear(f"{layer}.fc2", hidden, *self._parameters(f"{layer}.fc2"))


class QuantisedEncoderGraph(EncoderGraph):
    """In 8 bits. A layer that `calibration` lacks has about twice the error."""

    def __init__(self, weights: Weights, calibration: Mapping[str, Statistics]) -> None:
        super().__init__(weights)
        self._calibration = calibration

    def linear(self, name: str, frames: str, weight: np.ndarray, bias: np.ndarray) -> str:
        if name == "conv1":  # a hundredth of the work, and every later layer would inherit its error
            return super().linear(name, frames, weight, bias)
        usual = self._calibration.get(name) or Statistics.unknown(weight.shape[1])
        return quantised_linear(self, frames, weight, bias, usual)
