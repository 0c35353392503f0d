"""Writing arks, and reading entries by the 'path:offset' that an scp file gives."""

import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
from kaldiio.matio import read_matrix_or_vector, read_token, write_array

from affectmap.errors import AffectmapError

MALFORMED = (ValueError, AssertionError, RuntimeError, MemoryError, struct.error)


def append(ark: IO[bytes], key: str, array: np.ndarray) -> int:
    """Add an entry and return its offset."""
    ark.write(f"{key} ".encode())
    offset = ark.tell()
    write_array(ark, np.ascontiguousarray(array, np.float32))
    return offset


def _read_entry(ark: IO[bytes]) -> np.ndarray:
    start = ark.read(2)
    ark.seek(-len(start), os.SEEK_CUR)
    return (read_matrix_or_vector if start == b"\0B" else _read_text_entry)(ark)


def _read_text_entry(ark: IO[bytes]) -> np.ndarray:
    """'[ 1 2 ]' on one line is a vector. A matrix has a line for each row."""
    lines = [ark.readline()]
    while b"[" in lines[0] and b"]" not in lines[-1] and (line := ark.readline()):
        lines.append(line)
    if b"[" not in lines[0] or b"]" not in lines[-1]:
        raise ValueError("no brackets")
    rows = [words for line in lines if (words := line.strip(b" \t\r\n[]").split())]
    return np.array(rows[0] if len(lines) == 1 and rows else rows, np.float32)


def read_ark(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    with path.open("rb") as ark:
        key = "its start"
        try:
            while key := (read_token(ark) or "").strip():
                yield key, _read_entry(ark)
        except MALFORMED:
            raise AffectmapError(
                f"{path} is cut off at '{key[:60]}', or is no Kaldi archive. Write it again."
            ) from None


def read_entries(locations: Iterable[str], work: Path = Path()) -> Iterator[np.ndarray]:
    """Unlike kaldiio's scp reader, this takes brackets in a path as text and never runs a pipe or a pickle."""
    with ExitStack() as stack:
        opened: dict[str, IO[bytes]] = {}
        for location in locations:
            path, _, offset = location.rpartition(":")
            if not offset.isdecimal():  # a file of one entry
                path, offset = location, "0"
            try:
                if path not in opened:
                    if len(opened) > 200:  # stay under the limit on open files
                        stack.close()
                        opened.clear()
                    opened[path] = stack.enter_context((work / path).open("rb"))
                opened[path].seek(int(offset))
                yield _read_entry(opened[path])
            except (OSError, *MALFORMED):
                raise AffectmapError(
                    f"cannot read {location} as a Kaldi vector or matrix. Check the path, or make it again: "
                    "a recipe does when it is run from the start."
                ) from None
