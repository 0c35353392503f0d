"""The one progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[..., object]  # takes the number done and, once it is known, the total


@contextmanager
def progress_bar(total: int | None, title: str = "", *, counts_bytes: bool = False) -> Iterator[Advance]:
    """Off a terminal it shows nothing. Without a total, or with a total of 1, it only shows that work goes on."""
    if not sys.stderr.isatty():
        yield lambda done, total=None: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn()) if counts_bytes else ()
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(title, total=total if total != 1 else None)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)
