"""Showing how far running jobs have come, from the lines that they have written."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from affectmap.errors import say
from affectmap.progress import progress_bar

SECONDS_BETWEEN_LOG_LINES = 20


@contextmanager
def watching(name: str, outputs: Callable[[], Iterable[Path]], total: int) -> Iterator[None]:
    finished = threading.Event()
    read: dict[Path, tuple[int, int]] = {}  # bytes and lines so far

    def lines_in(path: Path) -> int:
        position, count = read.get(path, (0, 0))
        with suppress(OSError), path.open("rb") as stream:  # a job may not have begun it, or have been deleted
            stream.seek(position)
            count += stream.read().count(b"\n")
            read[path] = stream.tell(), count
        return count

    def done() -> int:
        return sum(map(lines_in, outputs()))

    def show() -> None:
        if not sys.stderr.isatty():
            shown = 0
            while not finished.wait(SECONDS_BETWEEN_LOG_LINES):
                if shown != (shown := done()):
                    say(f"  {name}: {shown} of {total}")
            return
        with progress_bar(total, f"  {name}") as advance:
            while not finished.wait(0.3):
                advance(done())

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
