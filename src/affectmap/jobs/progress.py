"""Showing how far running jobs have come, from the lines that they have written."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from affectmap.errors import say

SECONDS_BETWEEN_LOG_LINES = 20


@contextmanager
def watching(name: str, outputs: Sequence[Path], total: int) -> Iterator[None]:
    finished = threading.Event()
    lines_of: dict[Path, tuple[int, int]] = dict.fromkeys(outputs, (0, 0))

    def done() -> int:
        for path, (position, count) in lines_of.items():
            if path.exists():
                with path.open("rb") as stream:
                    stream.seek(position)
                    count += stream.read().count(b"\n")
                    lines_of[path] = stream.tell(), count
        return sum(count for _, count in lines_of.values())

    def show() -> None:
        if not sys.stderr.isatty():
            shown = 0
            while not finished.wait(SECONDS_BETWEEN_LOG_LINES):
                if shown != (shown := done()):
                    say(f"  {name}: {shown} of {total}")
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
            task = bar.add_task(f"  {name}", total=total)
            while not finished.wait(0.3):
                bar.update(task, completed=done(), refresh=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
