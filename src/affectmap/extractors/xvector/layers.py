"""An x-vector network as a list of layers, with batch norm folded into the affine layer after it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

import numpy as np

from affectmap.kaldi.nnet3 import Component, MalformedNetwork, Nnet3

AFFINE_TYPES = ("AffineComponent", "NaturalGradientAffineComponent", "FixedAffineComponent", "LinearComponent")
IDENTITY_TYPES = ("NoOpComponent", "GeneralDropoutComponent", "SpecAugmentTimeMaskComponent")
MOST_CONTEXT = 10_000


class NotNative(Exception):
    """A network that Kaldi can run and the native engine cannot."""


@dataclass
class Affine:
    offsets: tuple[int, ...]
    weight: np.ndarray  # outputs × spliced inputs
    bias: np.ndarray
    relu: bool = False
    spread: np.ndarray | float = 1.0  # of the output, as far as a batch norm after it tells


@dataclass
class Layers:
    """Frame layers; the mean and standard deviation of every `period`-th frame; segment layers."""

    frame: list[Affine]
    period: int
    last_pooled_frame: int
    variance_floor: np.ndarray
    segment: list[Affine]


class Splice(NamedTuple):
    """Slices of a layer's input, one for each offset, that give just the frames that later layers need."""

    slices: list[slice]
    first_time: int
    spacing: int


def plan_splices(offsets: Sequence[Sequence[int]], period: int) -> list[Splice]:
    """Kaldi computes only the frames that lead to a pooled one, and pools the multiples of `period`."""
    first_time = -(-sum(-min(each) for each in offsets) // period) * period
    spacing, plan = period, []
    for index, each in reversed(list(enumerate(offsets))):
        lowest, highest = min(each), max(each)
        below = gcd(spacing, *(offset - lowest for offset in each)) if index else 1
        skipped = 0 if index else first_time + lowest
        slices = [
            slice(skipped + (offset - lowest) // below, (offset - highest) // below or None, spacing // below)
            for offset in each
        ]
        plan.append(Splice(slices, first_time, spacing))
        first_time, spacing = first_time + lowest, below
    return plan[::-1]


def _source_and_offsets(descriptor: str) -> tuple[str, tuple[int, ...]]:
    text = descriptor.replace(" ", "")
    if rounded := re.fullmatch(r"Round\(([\w.-]+),\d+\)", text):
        text = rounded[1]
    if text.startswith("Append(") and text.endswith(")"):
        text = text[7:-1]
    term = r"Offset\(([\w.-]+),(-?\d{1,4})\)|([\w.-]+)"
    terms = re.findall(term, text)
    sources = {shifted or plain for shifted, _, plain in terms}
    if re.sub(term, "", text).strip(",") or len(sources) != 1:
        raise NotNative(f"the input '{descriptor}'")
    return sources.pop(), tuple(int(offset or 0) for _, offset, _ in terms)


def _chain(nnet: Nnet3) -> Iterator[tuple[Component, tuple[int, ...]]]:
    """Each component from the output back to the input, with the offsets of its input."""
    name, offsets = _source_and_offsets(nnet.nodes["output"].fields["input"])
    if offsets != (0,):
        raise NotNative("a spliced output")
    for _ in nnet.nodes:
        node = nnet.nodes[name]
        if node.kind == "input-node":
            return
        if node.kind != "component-node":
            raise NotNative(f"a {node.kind}")
        name, offsets = _source_and_offsets(node.fields["input"])
        yield nnet.components[node.fields["component"]], offsets
    raise NotNative("a recurrent network")


def _batch_norm(component: Component) -> tuple[np.ndarray, np.ndarray]:
    if component.number("Count") == 0:
        raise NotNative("a batch norm that was never trained")
    variance = np.maximum(component.array("StatsVar")[0].astype(np.float64), 0)
    scale = component.number("TargetRms") / np.sqrt(variance + component.number("Epsilon"))
    if len(scale) != component.integer("Dim"):
        raise NotNative("a batch norm in blocks")
    return scale, -component.array("StatsMean")[0] * scale


def fold_layers(nnet: Nnet3, feature_count: int) -> Layers:
    frame: list[Affine] = []
    layers, current = None, frame
    period = 1
    # What the next affine layer must apply to its input first.
    scale, shift = np.ones(feature_count), np.zeros(feature_count)

    def pending() -> bool:
        return bool((scale != 1).any() or shift.any())

    for component, offsets in reversed(list(_chain(nnet))):
        kind = component.type
        if offsets != (0,) and (layers or kind not in AFFINE_TYPES):
            raise NotNative(f"splicing into this {kind}")
        if kind in AFFINE_TYPES:
            weight = component.array("Params" if kind == "LinearComponent" else "LinearParams")
            bias = component.array("BiasParams")[0] if component.has("BiasParams") else np.zeros(len(weight))
            if weight.shape != (len(bias), len(scale) * len(offsets)) or not weight.size:
                raise MalformedNetwork("the sizes of its layers do not fit together")
            bias = bias + weight @ np.tile(shift, len(offsets))
            current.append(Affine(offsets, weight * np.tile(scale, len(offsets)).astype("f4"), bias.astype("f4")))
            scale, shift = np.ones(len(bias)), np.zeros(len(bias))
        elif kind == "RectifiedLinearComponent" and current and not pending():
            current[-1].relu = True
        elif kind == "BatchNormComponent":
            factor, offset = _batch_norm(component)
            if current and not pending():
                current[-1].spread = 1 / np.abs(factor)
            scale, shift = scale * factor, shift * factor + offset
        elif kind == "StatisticsExtractionComponent" and component.flag("IncludeVarinance"):  # sic
            period = component.integer("InputPeriod")
        elif kind == "StatisticsPoolingComponent" and frame and not layers:
            if component.integer("NumLogCountFeatures") or not component.flag("OutputStddevs"):
                raise NotNative("pooling other than mean and standard deviation")
            floor = (component.number("VarianceFloor") / scale**2).astype(np.float32)
            layers = Layers(frame, period, component.integer("RightContext"), floor, [])
            current, scale, shift = layers.segment, np.tile(scale, 2), np.concatenate([shift, np.zeros_like(shift)])
        elif kind not in IDENTITY_TYPES:
            raise NotNative(f"a {kind} in this place")
    if layers is None or not 1 <= period <= MOST_CONTEXT:
        raise NotNative("a network without statistics pooling")
    if pending():
        layers.segment.append(Affine((0,), np.diag(scale).astype(np.float32), shift.astype(np.float32)))
    return layers
