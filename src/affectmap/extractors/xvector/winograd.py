"""A layer that splices three evenly spaced frames, with half the products: Winograd's F(4, 3)."""

import numpy as np

from affectmap.graph import Graph

TAPS, OUTPUTS = 3, 4
POINTS = np.array([0, 1, -1, 2, -0.5])  # at which the polynomials are multiplied; these keep rounding errors small
TILE = len(POINTS) + 1


def _evaluation(terms: int) -> np.ndarray:
    """From a polynomial's coefficients to its values at the points, and at infinity."""
    return np.vstack([np.vander(POINTS, terms, increasing=True), np.eye(terms)[-1]])


def three_tap_affine(graph: Graph, frames: str, weight: np.ndarray, bias: np.ndarray, gap: int) -> str:
    """Row t of the result is `weight` times rows t, t + gap and t + 2 gap of `frames` side by side, plus `bias`."""
    width, block = weight.shape[1] // TAPS, OUTPUTS * gap
    count = graph.add("Sub", graph.add("Shape", frames, end=1), [(TAPS - 1) * gap])
    lacking = graph.add("Mod", graph.add("Neg", count), [block])
    padded = graph.add("Pad", frames, graph.add("Mul", lacking, [0, 0, 1, 0]))
    rows = graph.add("Reshape", padded, [1, -1, gap * width])
    cuts = ([place] for place in range(TILE)), ([place - TILE + 1 or np.iinfo(np.int64).max] for place in range(TILE))
    tiles = graph.add(
        "Concat", *(graph.add("Slice", rows, *cut, [1], [OUTPUTS]) for cut in zip(*cuts, strict=True)), axis=0
    )

    def mixed(matrix: np.ndarray, values: str) -> str:
        return graph.add("MatMul", matrix.astype(np.float32), graph.add("Reshape", values, [TILE, -1]))

    inputs = graph.add("Reshape", mixed(np.linalg.inv(_evaluation(TILE)).T, tiles), [-1, width])
    weights = np.einsum("pt,oti->pio", _evaluation(TAPS), weight.reshape(len(weight), TAPS, width)).astype(np.float32)
    parts = graph.add_several(TILE, "Split", inputs, num_outputs=TILE)
    products = graph.add("Concat", *(graph.add("MatMul", *each) for each in zip(parts, weights, strict=True)), axis=0)
    by_place = graph.add("Reshape", mixed(_evaluation(OUTPUTS).T, products), [OUTPUTS, -1, gap * len(bias)])
    in_order = graph.add("Reshape", graph.add("Transpose", by_place, perm=[1, 0, 2]), [-1, len(bias)])
    return graph.add("Add", graph.add("Slice", in_order, [0], count), bias)
