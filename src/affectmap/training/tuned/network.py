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
    """Affine, ReLU and batch norm on spliced frames; mean and standard deviation; an affine embedding."""

    input_mean: Tensor
    input_matrix: Tensor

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
        # A fixed change of basis that makes the cepstra easier to learn from. It folds into the first layer.
        self.register_buffer("input_mean", torch.zeros(feature_count))
        self.register_buffer("input_matrix", torch.eye(feature_count))

    def standardised(self, cepstra: Tensor) -> Tensor:
        return (cepstra - self.input_mean) @ self.input_matrix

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
    nodes = [f"input-node name=input dim={len(state['input_mean'])}"]
    components: dict[str, tuple[str, list[Field]]] = {}

    def add(name: str, kind: str, source: str, **fields: Any) -> str:
        nodes.append(f"component-node name={name} component={name} input={source}")
        components[name] = (kind, list(fields.items()))
        return name

    def add_affine(name: str, source: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return add(name, "AffineComponent", source, LearningRate=0.001, LinearParams=weight, BiasParams=bias)

    source, none = "input", np.zeros(0)
    for index, offsets in enumerate(student.offsets):
        name, weight, bias = f"tdnn{index + 1}", state[f"affines.{index}.weight"], state[f"affines.{index}.bias"]
        if index == 0:
            weight = weight @ np.kron(np.eye(len(offsets)), state["input_matrix"].T)
            bias = bias - weight @ np.tile(state["input_mean"], len(offsets))
        width = len(bias)
        source = add_affine(f"{name}.affine", spliced(source, offsets), weight, bias)
        source = add(
            f"{name}.relu", "RectifiedLinearComponent", source, Dim=width, ValueAvg=none, DerivAvg=none, Count=0.0
        )
        source = add(
            f"{name}.batchnorm", "BatchNormComponent", source, Dim=width, BlockDim=width, Epsilon=EPSILON,
            TargetRms=1.0, TestMode=True, Count=1.0, StatsMean=state[f"norms.{index}.running_mean"],
            StatsVar=state[f"norms.{index}.running_var"],
        )  # fmt: skip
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
