"""Reading a table as people save it: any common separator, decimal commas, title rows, empty rows."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from affectmap.errors import AffectmapError
from affectmap.files import read_text

SEPARATORS = ",;\t|"
MOST_BYTES = 500_000_000
MOST_ROWS = 2_000_000
HEADER_WITHIN_LINES = 100
NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–"}
GROUPED = re.compile(r"\d{1,3}([\s.,])\d{3}(?!\1)[.,]\d+")  # with a decimal mark too, thousands are not ambiguous
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def parse_number(text: str) -> float | None:
    text = text.strip().removeprefix("'").replace("−", "-")
    if grouped := GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    return float(text) if NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


@dataclass
class Row:
    path: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def fault(self, column: str, problem: str) -> AffectmapError:
        return AffectmapError(f"{self.path}, line {self.line}, column '{column}': {problem}")

    def number(self, column: str) -> float | None:
        if self[column].lower() in NO_VALUE:
            return None
        if (value := parse_number(self[column])) is None:
            raise self.fault(column, f"'{self[column]}' is not a number. Correct it, or leave the cell empty.")
        return value


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().strip("'\"\ufeff#*:").strip().lower())


def _records(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise AffectmapError(f"{path}, line {line}: {error}. Look for a quote that is never closed.") from None


def _find_header(lines: list[str], key: str, column_of: Callable[[str], str | None], path: Path) -> tuple[int, str]:
    """The line and separator that give `key` and the most other known columns."""
    best = (0, 0, 0, ",")
    for index, line in enumerate(lines):
        for separator in SEPARATORS:
            for _, cells in _records(line[:10_000], separator, path):
                if key in (columns := {column_of(_plain(cell)) for cell in cells} - {None}):
                    best = max(best, (len(columns), len(cells), -index, separator), key=lambda found: found[:3])
    if not best[0]:
        raise AffectmapError(
            f"{path} has no header with a '{key}' column in its first {HEADER_WITHIN_LINES} lines. "
            "Add one, with commas, semicolons or tabs between the columns."
        )
    return -best[2], best[3]


def read_table(path: Path, key: str, column_of: Callable[[str], str | None] = lambda name: name or None) -> list[Row]:
    """The rows under the header that has the column `key`. `column_of` renames a heading, or ignores it with None."""
    if path.stat().st_size > MOST_BYTES:
        raise AffectmapError(f"{path} is larger than {MOST_BYTES // 10**6} MB. Split it into several corpora.")
    text = read_text(path)
    if text.count("\n") > MOST_ROWS + HEADER_WITHIN_LINES:
        raise AffectmapError(f"{path} has more than {MOST_ROWS:,} rows. Split it into several corpora.")
    lines = text.split("\n", HEADER_WITHIN_LINES)
    above, separator = _find_header(lines[:HEADER_WITHIN_LINES], key, column_of, path)
    records = _records("\n".join(lines[above:]), separator, path)
    headings = [_plain(cell) for cell in next(records)[1]]
    columns = [column_of(heading) for heading in headings]
    # A column under its own name wins over one under a synonym.
    columns = [None if name in headings and name != own else name for name, own in zip(columns, headings, strict=True)]
    rows = []
    for line, cells in records:
        if not any(cells) or [_plain(cell) for cell in cells[: len(headings)]] == headings:
            continue
        row = Row(path, line + above, {})
        if any(cells[len(columns) :]):
            raise AffectmapError(
                f"{path}, line {row.line}: {len(cells)} cells under {len(columns)} headings. "
                f"Put quotes around values that contain '{separator}', such as decimal commas, or name the column."
            )
        for column, cell in zip(columns, cells, strict=False):
            if column and cell and row.cells.setdefault(column, cell) != cell:
                raise row.fault(column, "two columns have this meaning and disagree. Remove or rename one.")
        if row.cells:
            rows.append(row)
    return rows
