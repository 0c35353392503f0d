"""Reading and writing Kaldi's raw nnet3 files, binary or text."""

import io
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from kaldiio.matio import write_array

from affectmap.errors import AffectmapError

POOLING_WINDOW = 10_000  # frames, in the networks that are made here
COMPONENT_START = re.compile(rb"<ComponentName> (\S{1,200}) <(\w{1,80})> ")


class MalformedNetwork(ValueError):
    """Caught where the file's name is known."""


@dataclass
class Component:
    """A component's bytes. Fields are looked up on demand, so types that we never compute need no parser."""

    type: str
    body: bytes
    is_binary: bool

    def _after(self, field: str) -> int:
        token = f"<{field}> ".encode()
        if (position := self.body.find(token)) < 0:
            raise MalformedNetwork(f"a {self.type} has no {field}")
        return position + len(token)

    def has(self, field: str) -> bool:
        return f"<{field}> ".encode() in self.body

    def _scalar(self, field: str, codes: dict[int, str]) -> float:
        start = self._after(field)
        if not self.is_binary:
            return float(self.body[start : start + 40].split()[0])
        return struct.unpack_from(codes[self.body[start]], self.body, start + 1)[0]

    def integer(self, field: str) -> int:
        return int(self._scalar(field, {4: "<i"}))

    def number(self, field: str) -> float:
        return self._scalar(field, {4: "<f", 8: "<d"})

    def flag(self, field: str) -> bool:
        return self.body[self._after(field) :][:4].lstrip().startswith(b"T")

    def array(self, field: str) -> np.ndarray:
        """A matrix, or a vector as a matrix of one row."""
        start = self._after(field)
        if not self.is_binary:
            rows = self.body[self.body.index(b"[", start) + 1 : self.body.index(b"]", start)].strip().split(b"\n")
            return np.array([row.split() for row in rows], np.float32)
        precision, form = map(chr, self.body[start : start + 2])
        shape = struct.unpack_from({"M": "<xixi", "V": "<xi"}[form], self.body, start + 3)
        if min(shape) < 0:
            raise MalformedNetwork(f"{field} has a negative size")
        dtype, count = {"F": "<f4", "D": "<f8"}[precision], int(np.prod(shape))
        values = np.frombuffer(self.body, dtype, count, start + 3 + 5 * len(shape))
        return np.atleast_2d(values.reshape(shape)).astype(np.float32)


class Node(NamedTuple):
    kind: str  # input-node, component-node, output-node or dim-range-node
    fields: dict[str, str]


def parse_nodes(config: str) -> dict[str, Node]:
    nodes = {}
    for line in config.splitlines():
        kind, _, rest = line.partition("#")[0].strip().partition(" ")
        if kind:
            parts = re.split(r"(?:^|\s)([\w-]{1,40})=", rest)
            fields = {name: value.strip() for name, value in zip(parts[1::2], parts[2::2], strict=True)}
            nodes[fields["name"]] = Node(kind, fields)
    return nodes


@dataclass
class Nnet3:
    nodes: dict[str, Node]
    components: dict[str, Component]

    @classmethod
    def parse(cls, data: bytes) -> Self:
        is_binary = data.startswith(b"\0B")
        if not data[2 * is_binary :][:20].lstrip().startswith(b"<Nnet3>"):
            raise MalformedNetwork("it does not start with <Nnet3>" if data else "it is empty")
        if not data[-20:].rstrip().endswith(b"</Nnet3>"):
            raise MalformedNetwork("it is cut off")
        position = data.index(b"<NumComponents>")
        nodes = parse_nodes(data[data.index(b"<Nnet3>") + 7 : position].decode())
        components = {}
        while start := COMPONENT_START.search(data, position):
            position = data.index(b"</" + start[2] + b">", start.end())
            components[start[1].decode()] = Component(start[2].decode(), data[start.end() : position], is_binary)
        return cls(nodes, components)


Field = tuple[str, bool | int | float | np.ndarray]


def _encoded(value: bool | int | float | np.ndarray) -> bytes:
    if isinstance(value, bool):
        return b"T" if value else b"F"
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        write_array(buffer, np.ascontiguousarray(value, np.float32))
        return buffer.getvalue().removeprefix(b"\0B")
    return struct.pack("<bi" if isinstance(value, int) else "<bf", 4, value)


def spliced(source: str, offsets: Sequence[int]) -> str:
    """The descriptor that joins a node's frames at these offsets."""
    terms = [f"Offset({source}, {offset})" if offset else source for offset in offsets]
    return f"Append({', '.join(terms)})" if len(terms) > 1 else terms[0]


def write_nnet3(path: Path, node_lines: Sequence[str], components: Mapping[str, tuple[str, Sequence[Field]]]) -> None:
    """Write a binary raw model. Each component is its type and its fields, in the order that Kaldi reads them."""
    parts = [b"\0B<Nnet3> \n", "".join(f"{line}\n" for line in node_lines).encode()]
    parts += [b"\n<NumComponents> ", _encoded(len(components))]
    for name, (kind, fields) in components.items():
        parts.append(f"<ComponentName> {name} <{kind}> ".encode())
        parts += [f"<{field}> ".encode() + _encoded(value) for field, value in fields]
        parts.append(f"</{kind}> ".encode())
    path.write_bytes(b"".join([*parts, b"</Nnet3> "]))


def not_a_network(path: Path, error: Exception) -> AffectmapError:
    cause = str(error) if isinstance(error, MalformedNetwork) else "it is damaged"
    return AffectmapError(f"{path} is not a usable raw nnet3 model: {cause}. Copy or export it again.")


PARSE_ERRORS = (ValueError, KeyError, IndexError, OverflowError, struct.error)
