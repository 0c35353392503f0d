"""Building an ONNX graph from the format's own messages."""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np

Input = str | np.ndarray | list[int]


def _messages() -> Any:
    """Importing the whole onnx package would take longer than all the rest of scoring one clip."""
    package: Any = find_spec("onnx")
    spec: Any = PathFinder.find_spec("onnx_ml_pb2", package.submodule_search_locations)
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


onnx = _messages()
TYPES = {"float32": onnx.TensorProto.FLOAT, "int8": onnx.TensorProto.INT8, "int64": onnx.TensorProto.INT64}
CONTRIBUTED = "com.microsoft"


class Graph:
    """One float matrix in and one out. Values are known by the names that `add` returns."""

    def __init__(self) -> None:
        operators = [{"domain": "", "version": 18}, {"domain": CONTRIBUTED, "version": 1}]
        self._model = onnx.ModelProto(ir_version=9, opset_import=operators, graph={"name": "xvector"})
        self._graph = self._model.graph

    def _name(self, value: Input) -> str:
        if isinstance(value, str):
            return value
        array = np.array(value, np.int64) if isinstance(value, list) else value
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.add(
            name=name, dims=array.shape, data_type=TYPES[array.dtype.name], raw_data=array.tobytes()
        )
        return name

    def add(self, operator: str, *inputs: Input, domain: str = "", **integers: int) -> str:
        output = f"value{len(self._graph.node)}"
        outputs = [output, f"{output}.scale", f"{output}.zero"] if operator == "DynamicQuantizeLinear" else [output]
        attributes = [{"name": name, "type": onnx.AttributeProto.INT, "i": value} for name, value in integers.items()]
        names = list(map(self._name, inputs))
        self._graph.node.add(op_type=operator, domain=domain, input=names, output=outputs, attribute=attributes)
        return output

    def serialised(self, source: str, result: str) -> bytes:
        matrix = {"tensor_type": {"elem_type": TYPES["float32"], "shape": {"dim": [{}, {}]}}}
        self._graph.input.add(name=source, type=matrix)
        self._graph.output.add(name=result, type=matrix)
        return self._model.SerializeToString()
