"""The machine's limit: the time that a network's matrix products take at the best rate that this processor shows."""

import time
from collections.abc import Iterable
from functools import cache

import numpy as np

from affectmap.extractors.protocol import Extractor
from affectmap.extractors.whisper.encoder import FRAME_SAMPLES, MOST_FRAMES
from affectmap.extractors.whisper.weights import Weights
from affectmap.extractors.xvector.features import Features
from affectmap.extractors.xvector.layers import plan_splices
from affectmap.graph import CONTRIBUTED, Graph, open_session

ROWS, INPUTS, OUTPUTS = 480, 768, 1536


@cache
def products_a_second(precision: str) -> float:
    """Multiply-adds on one core, by the best of many runs on matrices that fit its cache."""
    graph, is_fast = Graph(), precision == "fast"
    rows, weights = graph.input("rows", rank=2), np.ones((INPUTS, OUTPUTS), np.int8 if is_fast else np.float32)
    if is_fast:
        product = graph.add("DynamicQuantizeMatMul", rows, weights, np.float32(1), domain=CONTRIBUTED)
    else:
        product = graph.add("MatMul", rows, weights)
    session, times = open_session(graph.serialised(product), quantised=is_fast), []
    for _ in range(100):
        inputs, started = {"rows": np.ones((ROWS, INPUTS), np.float32)}, time.thread_time()
        session.run(None, inputs)
        times.append(time.thread_time() - started)
    return ROWS * INPUTS * OUTPUTS / min(times)


def _xvector_products(extractor: Extractor, clips: Iterable[np.ndarray]) -> tuple[float, float]:
    layers, features = extractor.network().layers(), Features(extractor.front_end)
    plan = plan_splices([layer.offsets for layer in layers.frame], layers.period)
    first, *rest = (layer.weight.size / splice.spacing for layer, splice in zip(layers.frame, plan, strict=True))
    context = sum(max(layer.offsets) - min(layer.offsets) for layer in layers.frame)
    frames = sum(max(len(features(clip)) - context, 1) for clip in clips)
    return frames * first, frames * sum(rest)


def _whisper_products(extractor: Extractor, clips: Iterable[np.ndarray]) -> tuple[float, float]:
    weights = Weights(extractor.settings)
    width, inner = weights.config["d_model"], weights.config["encoder_ffn_dim"]
    frames = np.array([len(clip) // FRAME_SAMPLES for clip in clips], float)
    attention = weights.depth * 2 * width * (frames * np.minimum(frames, MOST_FRAMES)).sum()
    linear = weights["conv2.weight"].size + weights.depth * (4 * width**2 + 2 * width * inner)
    return attention + frames.sum() * 2 * weights["conv1.weight"].size, frames.sum() * linear


def limits(extractor: Extractor, clips: Iterable[np.ndarray]) -> dict[str, float]:
    """CPU seconds at each precision, for conditioned clips. Some products stay in float32 at both."""
    count = _whisper_products if extractor.kind == "whisper" else _xvector_products
    always_float, rest = count(extractor, clips)
    return {
        name: always_float / products_a_second("fp32") + rest / products_a_second(name) for name in ("fp32", "fast")
    }


def rates() -> str:
    exact, fast = (2 * products_a_second(name) / 1e9 for name in ("fp32", "fast"))
    return f"One core multiplies matrices at {exact:.0f} GFLOP/s in float32, and {fast:.0f} GOP/s in 8 bits."
