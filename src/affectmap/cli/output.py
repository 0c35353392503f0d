"""Printing rows as they come: a table on a terminal, CSV or JSON lines in a pipe."""

import csv
import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from affectmap.spreadsheet import as_path, as_text

Row = dict[str, Any]
FORMATS = ("table", "csv", "jsonl")
DECIMALS = 6
TEXT_COLUMNS = ("file", "speaker", "note", "check", "dimension", "train", "test", "protocol")


def printable(text: str) -> str:
    """A file's name must not be able to send commands to the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def _csv_cell(column: str, value: Any) -> Any:
    if isinstance(value, str):
        return as_path(value) if column == "file" else as_text(value)
    return f"{value:.{DECIMALS}f}".rstrip("0").rstrip(".") if isinstance(value, float) else value


def csv_line(cells: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def csv_lines(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[str]:
    yield csv_line(columns)
    for row in rows:
        yield csv_line([_csv_cell(column, row.get(column)) for column in columns])


def _json_lines(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[str]:
    for row in rows:
        values = ((column, row.get(column)) for column in columns)
        yield json.dumps(
            {column: round(value, DECIMALS) if isinstance(value, float) else value for column, value in values}
        )


def _table_lines(rows: Iterable[Row], widths: dict[str, int], decimals: int) -> Iterator[str]:
    def cell(value: Any, width: int) -> str:
        if isinstance(value, float | int) and not isinstance(value, bool):
            return f"{value:{width}.{decimals if isinstance(value, float) else 0}f}"
        text = printable("" if value is None else str(value))
        return f"…{text[1 - width :]}" if len(text) > width > 0 else text.ljust(width)

    widths = {column: width and max(width, len(column)) for column, width in widths.items()}
    yield "  ".join((name.ljust if name in TEXT_COLUMNS else name.rjust)(width) for name, width in widths.items())
    for row in rows:
        yield "  ".join(cell(row.get(column), width) for column, width in widths.items()).rstrip()


def print_rows(
    rows: Iterable[Row], columns: Sequence[str], form: str | None, table_widths: dict[str, int], decimals: int = 2
) -> None:
    """`table_widths` names the columns of the terminal's table. A width of 0 lets the last one run on."""
    match form or ("table" if sys.stdout.isatty() else "csv"):
        case "table":
            lines = _table_lines(rows, table_widths, decimals)
        case "jsonl":
            lines = _json_lines(rows, columns)
        case _:
            lines = csv_lines(rows, columns)
    for line in lines:
        print(line, flush=True)


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[int], object]]:
    """Yields a function that takes the number done. Off a terminal it shows nothing."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("", total=total if total > 1 else None)
        yield lambda done: bar.update(task, completed=done)
