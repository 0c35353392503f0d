"""Printing rows as they come: a table on a terminal, CSV or JSON lines in a pipe."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from affectmap.errors import say
from affectmap.prediction.results.lines import csv_lines, json_lines
from affectmap.progress import progress_bar

if TYPE_CHECKING:
    from affectmap.corpora.corpus import Utterance

Row = dict[str, Any]
FORMATS = ("table", "csv", "jsonl")
TEXT_COLUMNS = ("file", "speaker", "note", "check", "dimension", "train", "test", "protocol")


def printable(text: str) -> str:
    """A file's name must not be able to send commands to the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def _note(row: Row) -> str:
    return "unfamiliar audio" if row.get("unfamiliar") else str(row.get("status", "")).replace("ok", "")


def file_width(utterances: "Iterable[Utterance]") -> int:
    return min(max((len(utterance.file) for utterance in utterances), default=4), 40)


def _table_lines(rows: Iterable[Row], widths: dict[str, int], decimals: int) -> Iterator[str]:
    def cell(value: Any, width: int) -> str:
        if isinstance(value, float | int) and not isinstance(value, bool):
            return f"{value:{width}.{decimals if isinstance(value, float) else 0}f}"
        text = printable("" if value is None else str(value))
        return f"…{text[1 - width :]}" if len(text) > width > 0 else text.ljust(width)

    widths = {column: width and max(width, len(column)) for column, width in widths.items()}
    yield "  ".join((name.ljust if name in TEXT_COLUMNS else name.rjust)(width) for name, width in widths.items())
    for row in ({"note": _note(row)} | row for row in rows):
        yield "  ".join(cell(row.get(column), width) for column, width in widths.items()).rstrip()


def print_rows(
    rows: Iterable[Row], columns: Sequence[str], form: str | None, table_widths: dict[str, int], decimals: int = 2
) -> None:
    """`table_widths` names the columns of the terminal's table. A width of 0 lets the last one run on."""
    match form or ("table" if sys.stdout.isatty() else "csv"):
        case "table":
            lines = _table_lines(rows, table_widths, decimals)
        case "jsonl":
            lines = json_lines(rows, columns)
        case _:
            lines = csv_lines(rows, columns)
    for line in lines:
        print(line, flush=True)


def with_progress(outcomes: Iterable[tuple[int, Row]], total: int) -> Iterator[tuple[int, Row]]:
    """Each outcome comes with the position of its input."""
    with progress_bar(total) as advance:
        for position, outcome in outcomes:
            advance(position)
            yield position, outcome


class Tally:
    """Counts rows by status as they pass, and names each error."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def watch(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.counts[row["status"]] += 1
            if row["status"] == "error":
                say(printable(f"affectmap: {row['file']}: {row['reason']}"))
            yield row

    def finish(self) -> None:
        if self.counts.keys() - {"ok"}:
            say("affectmap: " + ", ".join(f"{count} {status}" for status, count in self.counts.items()))
        if self.counts["error"]:
            sys.exit(1)
