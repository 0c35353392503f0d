"""Writing arks, and reading entries by the 'path:offset' that an scp file gives."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
from kaldiio.matio import read_ascii_mat, read_matrix_or_vector, write_array

from affectmap.errors import AffectmapError


def append(ark: IO[bytes], key: str, array: np.ndarray) -> int:
    """Add an entry and return its offset."""
    ark.write(f"{key} ".encode())
    offset = ark.tell()
    write_array(ark, np.ascontiguousarray(array, np.float32))
    return offset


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
                is_binary = opened[path].read(2) == b"\0B"
                opened[path].seek(int(offset))
                yield (read_matrix_or_vector if is_binary else read_ascii_mat)(opened[path])
            except (OSError, ValueError, AssertionError, RuntimeError, struct.error):
                raise AffectmapError(
                    f"cannot read {location} as a Kaldi vector or matrix. Check the path, or make it again: "
                    "a recipe does when it is run from the start."
                ) from None
