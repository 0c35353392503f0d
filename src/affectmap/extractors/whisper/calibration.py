"""The statistics that 8-bit arithmetic needs. They describe Whisper alone, so they suit any projection after it."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from affectmap.extractors.quantise import Statistics
from affectmap.extractors.whisper.network import INPUT, EncoderGraph
from affectmap.extractors.whisper.weights import Weights
from affectmap.files import atomic_file
from affectmap.graph import open_session

DIRECTIONS = 48
FRAMES_OF_A_CLIP = 16
CLIP_WEIGHT = 3  # how much more a clip's mean counts than a frame, since errors in it survive pooling
LEAST_SPREAD = 0.01  # of a layer's largest, for units that seldom fire
LEVELS = 127


def calibration_file(weights: Weights) -> Path:
    """It exists only for the models that affectmap's own extractors use."""
    return Path(__file__).with_name("calibrations") / f"{weights.folder.name}.npz"


def read_calibration(path: Path) -> dict[str, Statistics]:
    if not path.is_file():
        return {}
    with np.load(path, allow_pickle=False) as stored:
        return {name: _unpacked(stored[name], stored[f"{name}/directions"]) for name in stored if "/" not in name}


def _unpacked(moments: np.ndarray, directions: np.ndarray) -> Statistics:
    return Statistics(moments[0], moments[1], directions / np.float32(LEVELS))


def write_calibration(path: Path, calibration: dict[str, Statistics]) -> None:
    arrays = {}
    for name, usual in calibration.items():
        arrays[name] = np.array([usual.mean, usual.spread], np.float32)
        arrays[f"{name}/directions"] = np.rint(usual.directions * LEVELS).astype(np.int8)
    with atomic_file(path) as draft:
        np.savez_compressed(draft, allow_pickle=False, **arrays)


class _Tapped(EncoderGraph):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.taps: dict[str, str] = {}

    def linear(self, name: str, frames: str, weight: np.ndarray, bias: np.ndarray) -> str:
        self.taps[name] = self.add("Flatten", frames, axis=-1)
        return super().linear(name, frames, weight, bias)


def _statistics(frames: np.ndarray, clip_means: np.ndarray) -> Statistics:
    from sklearn.utils.extmath import randomized_svd

    mean = clip_means.mean(axis=0)
    deviations = np.vstack([frames - mean, CLIP_WEIGHT * FRAMES_OF_A_CLIP**0.5 * (clip_means - mean)])
    lengths = np.linalg.norm(deviations, axis=0)
    _, sizes, directions = randomized_svd(
        deviations / (lengths + LEAST_SPREAD * lengths.max()), DIRECTIONS, random_state=0
    )
    spread = frames.std(axis=0)
    return Statistics(mean, spread + LEAST_SPREAD * spread.max(), sizes[:, None] * directions)


def calibrate(weights: Weights, log_mels: Iterable[np.ndarray]) -> dict[str, Statistics]:
    """The statistics of each linear layer's input. A few hundred varied clips are enough."""
    graph, random = _Tapped(weights), np.random.default_rng(0)
    graph.encoder([weights.depth])
    session = open_session(graph.serialised(*graph.taps.values()))
    frames: dict[str, list[np.ndarray]] = {name: [] for name in graph.taps}
    means: dict[str, list[np.ndarray]] = {name: [] for name in graph.taps}
    for log_mel in log_mels:
        for name, inputs in zip(graph.taps, session.run(None, {INPUT: log_mel}), strict=True):
            frames[name].append(random.choice(inputs, FRAMES_OF_A_CLIP))
            means[name].append(inputs.mean(axis=0))
    return {name: _statistics(np.vstack(frames[name]), np.vstack(means[name])) for name in graph.taps}
