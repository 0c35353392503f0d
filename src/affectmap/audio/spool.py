"""Samples that wait in a temporary file, so that hours of audio pass through little memory."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np

from affectmap.audio.source import UnusableAudio

MOST_HELD_BYTES = 1 << 24  # four minutes of one channel at 16 kHz
PART = 320 << 12  # samples: 82 s at 16 kHz, and a whole number of the detector's hops


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnusableAudio(
            f"it is long, and cannot wait in a temporary file ({error.strerror}); set TMPDIR to a folder with room"
        ) from None


class Spool:
    """Like an array, but it gives only its shape and plain slices of its rows. Its file never has a name."""

    def __init__(self, parts: Iterable[np.ndarray]) -> None:
        with _explained():
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._length = 0
        for part in parts:
            self._no_rows, self._length = part[:0].copy(), self._length + len(part)
            with _explained():
                unwritten = memoryview(part.tobytes())
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]
        self.shape = (self._length, *self._no_rows.shape[1:])

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(self._length)
        found = np.empty((max(stop - start, 0), *self.shape[1:]), self._no_rows.dtype)
        if len(found):
            self._file.seek(start * found[:1].nbytes)
            unread = found.data.cast("B")
            while count := self._file.readinto(unread):
                unread = unread[count:]
        return found


Samples = np.ndarray | Spool


def parts_of(samples: Samples, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
    """At least one, though it be empty."""
    stop = len(samples) if stop is None else stop
    return (samples[first : min(first + PART, stop)] for first in range(start, max(stop, start + 1), PART))


def joined(parts: Iterable[np.ndarray]) -> np.ndarray:
    listed = list(parts)
    return listed[0] if len(listed) == 1 else np.concatenate(listed)


def spooled(parts: Iterable[np.ndarray]) -> Samples:
    """The parts joined: in memory if they are small, and otherwise on disk."""
    held, size, rest = [], 0, iter(parts)
    for part in rest:
        held.append(part)
        if (size := size + part.nbytes) > MOST_HELD_BYTES:
            return Spool(chain(held, rest))
    return joined(held)
