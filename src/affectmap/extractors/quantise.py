"""A linear layer in 8-bit arithmetic, with about a fifth of the error of plain rounding.

Inputs are centred and scaled by their usual statistics, and then mixed by an orthogonal matrix, so that no outlier
in them or in the weights sets the size of a step. Each frame has its own step, so it never depends on other audio.
"""

from math import gcd
from typing import NamedTuple, Self

import numpy as np

from affectmap.graph import CONTRIBUTED, Graph

LARGEST = np.float32(127)
ZERO = np.uint8(128)  # the fast kernels multiply unsigned inputs by signed weights
MIXED_TOGETHER = 32
TINY = np.float32(1e-12)


class Statistics(NamedTuple):
    """Of a layer's inputs on ordinary speech. `directions` are the leading factors of their correlation."""

    mean: np.ndarray
    spread: np.ndarray
    directions: np.ndarray

    @classmethod
    def unknown(cls, width: int) -> Self:
        return cls(np.zeros(width, np.float32), np.ones(width, np.float32), np.zeros((0, width), np.float32))


def _hadamard(size: int) -> np.ndarray:
    """Orthogonal, with fixed random signs so that no regular pattern gathers in one output."""
    numbers = np.arange(size)
    matrix = (-1.0) ** np.bitwise_count(numbers[:, None] & numbers)
    signs = np.where(numbers**2 % 37 < 18, 1, -1)
    return (signs[:, None] * matrix / np.sqrt(size)).astype(np.float32)


def rounded(weights: np.ndarray, factors: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Round inputs × outputs a row at a time, each row making up for the errors so far, as GPTQ does.

    The inputs' covariance is factorsᵀ factors + diag(rest). Errors along the factors cancel, which matters because
    pooling over time averages out the inputs' noise, but not their slow changes.
    """
    if not len(factors):
        return np.rint(weights)
    columns, weighted = factors.T, (factors / rest).T.astype(np.float64)
    still_to_come = np.cumsum((weighted[:, :, None] * columns[:, None, :])[::-1], axis=0)[::-1]
    gains = np.linalg.solve(still_to_come + np.eye(len(factors)), weighted[:, :, None])[:, :, 0].astype(np.float32)
    result, drift = np.empty_like(weights), np.zeros((len(factors), weights.shape[1]), np.float32)
    for index, row in enumerate(weights):
        result[index] = np.rint(row - gains[index] @ drift).clip(-LARGEST, LARGEST)
        drift += np.outer(columns[index], result[index] - row)
    return result


def balancing_gain(weight: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """What to multiply each input by. The square root shares the range of sizes evenly with the weights."""
    return np.sqrt((np.linalg.norm(weight, axis=0) + TINY) / spread)


def quantised_linear(graph: Graph, frames: str, weight: np.ndarray, bias: np.ndarray, usual: Statistics) -> str:
    """frames @ weight.T + bias."""
    hadamard = _hadamard(size := gcd(weight.shape[1], MIXED_TOGETHER))

    def mix(rows: np.ndarray) -> np.ndarray:
        return (rows.reshape(-1, size) @ hadamard).reshape(rows.shape)

    gain = balancing_gain(weight, usual.spread)
    mixed_weight = mix(weight / gain).T
    steps = np.abs(mixed_weight).max(axis=0) / LARGEST + TINY
    spread = usual.spread * gain
    rest = spread**2 * np.maximum(1 - np.square(usual.directions).sum(axis=0), 0.01)
    rest = rest.reshape(-1, size).mean(axis=1).repeat(size)
    integers = rounded(mixed_weight / steps, mix(usual.directions * spread), rest).astype(np.int8)

    scaled = graph.add("Mul", graph.add("Sub", frames, usual.mean), gain)
    blocks = graph.add("MatMul", graph.add("Reshape", scaled, [-1, size]), hadamard)
    mixed = graph.add("Reshape", blocks, graph.add("Shape", frames))
    peaks = graph.add("Add", graph.add("ReduceMax", graph.add("Abs", mixed), [-1]), TINY)
    levels = graph.add("QuantizeLinear", graph.add("Mul", mixed, graph.add("Reciprocal", peaks)), 1 / LARGEST, ZERO)
    sums = graph.add("MatMulIntegerToFloat", levels, integers, 1 / LARGEST, steps, ZERO, domain=CONTRIBUTED)
    return graph.add("Add", graph.add("Mul", sums, peaks), bias + weight @ usual.mean)
