"""Building a graph for ONNX Runtime from arrays, and opening it."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

import numpy as np

# Left alone, ONNX Runtime stores a device id and reports its use to Microsoft, from the moment it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from onnxruntime import InferenceSession, SessionOptions
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidProtobuf

from affectmap.errors import AffectmapError

Input = str | np.ndarray | np.generic | list[int]  # a value's name ("" skips an optional input), or a constant
Attribute = int | float | str | Sequence[int]
CONTRIBUTED = "com.microsoft"  # the domain of ONNX Runtime's own operators
SLOWER_FUSIONS = ["BiasGeluFusion"]  # than the two operators that it replaces


def _messages() -> Any:
    """Importing the whole onnx package would take longer than all the rest of scoring one clip."""
    package: Any = find_spec("onnx")
    spec: Any = PathFinder.find_spec("onnx_ml_pb2", package.submodule_search_locations)
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


onnx = _messages()


def _element_type(dtype: np.dtype) -> int:
    return onnx.TensorProto.DataType.Value({"float32": "FLOAT"}.get(dtype.name, dtype.name.upper()))


def _attribute(name: str, value: Attribute) -> dict[str, Any]:
    if isinstance(value, int):
        return {"name": name, "type": "INT", "i": value}
    if isinstance(value, float):
        return {"name": name, "type": "FLOAT", "f": value}
    if isinstance(value, str):
        return {"name": name, "type": "STRING", "s": value.encode()}
    return {"name": name, "type": "INTS", "ints": value}


class Graph:
    """Values are known by the names that `input` and `add` return. Inputs and outputs are float32, of any shape."""

    def __init__(self) -> None:
        operators = [{"domain": "", "version": 20}, {"domain": CONTRIBUTED, "version": 1}]
        self._model = onnx.ModelProto(ir_version=9, opset_import=operators, graph={"name": "affectmap"})
        self._graph = self._model.graph

    def input(self, name: str, rank: int) -> str:
        tensor = {"elem_type": onnx.TensorProto.FLOAT, "shape": {"dim": [{}] * rank}}
        self._graph.input.add(name=name, type={"tensor_type": tensor})
        return name

    def _name(self, value: Input) -> str:
        if isinstance(value, str):
            return value
        array = np.array(value, np.int64) if isinstance(value, list) else np.asarray(value)
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.add(
            name=name, dims=array.shape, data_type=_element_type(array.dtype), raw_data=array.tobytes()
        )
        return name

    def add(self, operator: str, *inputs: Input, domain: str = "", **attributes: Attribute) -> str:
        return self.add_several(1, operator, *inputs, domain=domain, **attributes)[0]

    def add_several(
        self, output_count: int, operator: str, *inputs: Input, domain: str = "", **attributes: Attribute
    ) -> list[str]:
        outputs = [f"{operator}{len(self._graph.node)}.{number}" for number in range(output_count)]
        self._graph.node.add(
            op_type=operator,
            domain=domain,
            input=list(map(self._name, inputs)),
            output=outputs,
            attribute=[_attribute(*each) for each in attributes.items()],
        )
        return outputs

    def serialised(self, *outputs: str) -> bytes:
        del self._graph.output[:]
        for name in outputs:
            self._graph.output.add(name=name, type={"tensor_type": {"elem_type": onnx.TensorProto.FLOAT}})
        return self._model.SerializeToString()


@cache
def signed_sums_overflow() -> bool:
    """Without VNNI, x86 processors add pairs of 8-bit products in 16 bits, which large signed weights overflow."""
    graph, width = Graph(), 64
    weights, step = np.full((width, width), 127, np.int8), np.float32(1 / 127)
    product = graph.add("DynamicQuantizeMatMul", graph.input("ones", rank=2), weights, step, domain=CONTRIBUTED)
    (sums,) = open_session(graph.serialised(product)).run(None, {"ones": np.ones((8, width), np.float32)})
    return bool(sums.min() < width - 1)


def open_session(model: bytes | Path, *, quantised: bool = False) -> InferenceSession:
    """Each `run` takes one thread. Callers make several calls at once, which uses the cores better.

    Say `quantised` of a graph with 8-bit weights, and its sums are exact on every processor.
    """
    options = SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every input length
    options.log_severity_level = 3
    if quantised and signed_sums_overflow():
        options.add_session_config_entry("session.x64quantprecision", "1")  # unsigned weights, at half the speed
    try:
        return InferenceSession(model, options, ["CPUExecutionProvider"], disabled_optimizers=SLOWER_FUSIONS)
    except InvalidProtobuf:
        raise AffectmapError(f"{model!s} is damaged. Delete it, and it will be made again.") from None
