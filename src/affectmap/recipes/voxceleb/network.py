"""The nnet3 config of the x-vector network. Kaldi's own compiler for it is a script that conda does not ship."""

from itertools import pairwise
from typing import Any

from affectmap.kaldi.nnet3 import POOLING_WINDOW, spliced


def embedding_node(settings: dict[str, Any]) -> str:
    return f"tdnn{len(settings['widths']) + 1}.affine"


def shortest_chunk(settings: dict[str, Any]) -> int:
    """Kaldi's 25 frames, unless the network's context needs more."""
    return max(25, 11 + sum(max(offsets) - min(offsets) for offsets in settings["offsets"]))


def nnet_config(settings: dict[str, Any], feature_count: int, speakers: int) -> str:
    lines = [f"input-node name=input dim={feature_count}"]

    def add(name: str, source: str, kind: str, options: str) -> str:
        lines.append(f"component name={name} type={kind}Component {options}")
        lines.append(f"component-node name={name} component={name} input={source}")
        return name

    def add_layer(number: int, source: str, inputs: int, width: int) -> str:
        name, shape = f"tdnn{number}", f"input-dim={inputs} output-dim={width}"
        source = add(f"{name}.affine", source, "NaturalGradientAffine", f"{shape} max-change=0.75")
        source = add(f"{name}.relu", source, "RectifiedLinear", f"dim={width} self-repair-scale=1e-05")
        return add(f"{name}.batchnorm", source, "BatchNorm", f"dim={width} target-rms=1.0")

    source, size = "input", settings["embedding_size"]
    shapes = zip(settings["offsets"], pairwise([feature_count, *settings["widths"]]), strict=True)
    for number, (offsets, (below, width)) in enumerate(shapes, 1):
        source = add_layer(number, spliced(source, offsets), below * len(offsets), width)
    extraction = f"input-dim={width} input-period=1 output-period=1 include-variance=true"
    source = add(f"stats-extraction-0-{POOLING_WINDOW}", source, "StatisticsExtraction", extraction)
    pooling = (
        f"input-dim={2 * width + 1} input-period=1 left-context=0 right-context={POOLING_WINDOW} "
        "num-log-count-features=0 output-stddevs=true"
    )
    source = add(f"stats-pooling-0-{POOLING_WINDOW}", source, "StatisticsPooling", pooling)
    source = add_layer(number + 1, f"Round({source}, 1)", 2 * width, size)
    source = add_layer(number + 2, source, size, size)
    output = f"input-dim={size} output-dim={speakers} max-change=1.5 param-stddev=0.0 bias-stddev=0.0"
    source = add("output.affine", source, "NaturalGradientAffine", output)
    source = add("output.log-softmax", source, "LogSoftmax", f"dim={speakers}")
    return "\n".join([*lines, f"output-node name=output input={source} objective=linear", ""])
