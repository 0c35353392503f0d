"""A file of finished results that a kill, at any moment, leaves usable."""

import json
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

from affectmap.files import atomic_file


class Journal:
    """Each line is 'CHECKSUM KEY JSON'. Only the lines' places are held in memory, and the latest for a key wins."""

    def __init__(self, path: Path) -> None:
        self._path, self._stream = path, path.open("a+b")
        self._places: dict[str, int] = {}
        self._lines = self._size = 0
        self._stream.seek(0)
        for line in self._stream:
            if not line.endswith(b"\n"):
                self._stream.truncate(self._size)
                break
            if line[:9] == self._checksum(line[9:]):
                self._places[line.split(b" ", 2)[1].decode()] = self._size
            self._lines, self._size = self._lines + 1, self._size + len(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    @staticmethod
    def _checksum(entry: bytes) -> bytes:
        return b"%08x " % zlib.crc32(entry)

    def _line(self, key: str) -> bytes:
        self._stream.seek(self._places[key])
        return self._stream.readline()

    def get(self, key: str) -> Any:
        return json.loads(self._line(key).split(b" ", 2)[2]) if key in self._places else None

    def add(self, key: str, value: Any) -> None:
        entry = f"{key} {json.dumps(value, separators=(',', ':'))}\n".encode()
        self._stream.seek(self._size)
        self._places[key] = self._size
        self._size += self._stream.write(self._checksum(entry) + entry)
        self._lines += 1
        self._stream.flush()

    def close_keeping(self, keys: Collection[str]) -> None:
        """Drop every other result, so that the file does not grow from run to run."""
        if self._lines > len(keys):
            with atomic_file(self._path) as draft, draft.open("wb") as output:
                output.writelines(map(self._line, keys))
        self._stream.close()
