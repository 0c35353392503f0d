"""The student in torch, and its export as a standard nnet3 model."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from affectmap.extractors.xvector.layers import plan_splices
from affectmap.kaldi.nnet3 import POOLING_WINDOW, Field, spliced, write_nnet3

EPSILON = 1e-3  # Kaldi's, for batch norm
VARIANCE_FLOOR = 1e-3  # well above float32 noise, so that an idle unit is computed alike by every engine


class Student(nn.Module):
    """A fixed layer from cepstra to log mel energies above a floor; affine, ReLU and batch norm on spliced frames;
    mean and standard deviation; an affine embedding."""

    to_bands: Tensor
    floor: Tensor
    band_mean: Tensor
    band_variance: Tensor

    def __init__(self, settings: dict[str, Any], feature_count: int, embedding_size: int) -> None:
        super().__init__()
        self.offsets, self.period = settings["offsets"], settings["period"]
        self.plan = plan_splices(self.offsets, self.period)
        self.right_context = sum(max(each) for each in self.offsets)
        widths = [feature_count, *settings["widths"]]
        self.affines = nn.ModuleList(
            nn.Linear(below * len(each), width)
            for each, below, width in zip(self.offsets, widths[:-1], widths[1:], strict=True)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(width, EPSILON, 0.02, affine=False) for width in widths[1:])
        self.embedding = nn.Linear(2 * widths[-1], embedding_size)
        self.register_buffer("to_bands", torch.eye(feature_count))
        for name in ("floor", "band_mean", "band_variance"):
            self.register_buffer(name, torch.ones(feature_count))

    def above_floor(self, cepstra: Tensor, colour: Tensor | float = 0) -> Tensor:
        """Noise that stays under the floor changes nothing, so the network need not learn to pass over it."""
        return (cepstra @ self.to_bands + colour - self.floor).relu_()

    def standardised(self, cepstra: Tensor, colour: Tensor | float = 0) -> Tensor:
        return (self.above_floor(cepstra, colour) - self.band_mean) / (self.band_variance + EPSILON).sqrt()

    def frames(self, values: Tensor) -> Tensor:
        """The last frame layer, for every `period`-th frame from `plan[-1].first_time` on."""
        for splice, affine, norm in zip(self.plan, self.affines, self.norms, strict=True):
            parts = [values[cut] for cut in splice.slices]
            values = norm(affine(torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]).relu_())
        return values

    def membership(self, bounds: np.ndarray, frame_count: int) -> Tensor:
        """For clips laid end to end: which output frames have all their context inside each clip."""
        edges, times = torch.from_numpy(bounds)[:, None], torch.arange(frame_count) * self.period
        return (times >= edges[:-1]) & (times + self.plan[-1].first_time + self.right_context < edges[1:])

    def statistics(self, frames: Tensor, membership: Tensor) -> Tensor:
        weights, frames = membership / membership.sum(dim=1, keepdim=True), frames.float()
        mean = weights @ frames
        return torch.cat([mean, (weights @ frames.square() - mean.square()).clamp(min=VARIANCE_FLOOR).sqrt()], dim=1)

    def pooled(self, cepstra: Tensor) -> Tensor:
        """One clip's statistics."""
        frames = self.frames(self.standardised(cepstra))
        return self.statistics(frames, torch.ones(1, len(frames)))[0]

    def forward(self, cepstra: Tensor) -> Tensor:
        return self.embedding(self.pooled(cepstra))


def export(student: Student, path: Path) -> str:
    """Write `final.raw`, and return the name of the embedding's node."""
    state = {name: value.double().numpy() for name, value in student.state_dict().items()}
    nodes = [f"input-node name=input dim={len(state['floor'])}"]
    components: dict[str, tuple[str, list[Field]]] = {}

    def add(name: str, kind: str, source: str, **fields: Any) -> str:
        nodes.append(f"component-node name={name} component={name} input={source}")
        components[name] = (kind, list(fields.items()))
        return name

    def add_affine(name: str, source: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return add(name, "AffineComponent", source, LearningRate=0.001, LinearParams=weight, BiasParams=bias)

    def add_layer(name: str, source: str, weight: np.ndarray, bias: np.ndarray, *moments: np.ndarray) -> str:
        width, none = len(bias), np.zeros(0)
        source = add_affine(f"{name}.affine", source, weight, bias)
        source = add(
            f"{name}.relu", "RectifiedLinearComponent", source, Dim=width, ValueAvg=none, DerivAvg=none, Count=0.0
        )
        return add(
            f"{name}.batchnorm", "BatchNormComponent", source, Dim=width, BlockDim=width, Epsilon=EPSILON,
            TargetRms=1.0, TestMode=True, Count=1.0, StatsMean=moments[0], StatsVar=moments[1],
        )  # fmt: skip

    source = add_layer(
        "bands", "input", state["to_bands"].T, -state["floor"], state["band_mean"], state["band_variance"]
    )
    for index, offsets in enumerate(student.offsets):
        arrays = ("affines.{}.weight", "affines.{}.bias", "norms.{}.running_mean", "norms.{}.running_var")
        source = add_layer(
            f"tdnn{index + 1}", spliced(source, offsets), *(state[each.format(index)] for each in arrays)
        )
    width = student.embedding.in_features // 2
    period = student.period
    source = add(
        f"stats-extraction-0-{POOLING_WINDOW}", "StatisticsExtractionComponent", source,
        InputDim=width, InputPeriod=period, OutputPeriod=period, IncludeVarinance=True,
    )  # fmt: skip
    source = add(
        f"stats-pooling-0-{POOLING_WINDOW}", "StatisticsPoolingComponent", source,
        InputDim=2 * width + 1, InputPeriod=period, LeftContext=0, RightContext=POOLING_WINDOW // period * period,
        NumLogCountFeatures=0, OutputStddevs=True, VarianceFloor=VARIANCE_FLOOR,
    )  # fmt: skip
    name = f"tdnn{len(student.offsets) + 1}.affine"
    add_affine(name, f"Round({source}, {period})", state["embedding.weight"], state["embedding.bias"])
    write_nnet3(path, [*nodes, f"output-node name=output input={name} objective=linear"], components)
    return name
