"""Reading a table as people save it: a workbook, or text with any common separator, title rows and empty rows."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from affectmap.audio.source import is_audio_name
from affectmap.errors import AffectmapError
from affectmap.files import read_text

SEPARATORS = ",;\t|"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MOST_BYTES = 500_000_000
MOST_ROWS = 2_000_000
HEADER_WITHIN_LINES = 100
NO_VALUE = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "-", "–"}
GROUPED = re.compile(r"\d{1,3}([\s.,])\d{3}(?!\1)[.,]\d+")  # with a decimal mark too, thousands are not ambiguous
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)

Record = tuple[int, list[str]]  # a line's number, and its cells
ColumnOf = Callable[[str], str | None]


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

    def has(self, column: str) -> bool:
        return self[column].lower() not in NO_VALUE

    def number(self, column: str) -> float | None:
        if not self.has(column):
            return None
        if (value := parse_number(self[column])) is None:
            raise self.fault(column, f"'{self[column]}' is not a number. Correct it, or leave the cell empty.")
        return value

    def rounding(self, column: str) -> float:
        """How far the cell's number may lie from the value that was rounded to give it."""
        decimals = re.search(r"[.,](\d+)\D*$", self[column])
        return 0.5 * 10.0 ** -len(decimals[1] if decimals else "") + 1e-6


@dataclass
class Sheet:
    path: Path
    headings: dict[str, str]  # each column's heading, as it was written
    rows: list[Row]

    def fault(self, column: str, problem: str) -> AffectmapError:
        return AffectmapError(f"{self.path}, column '{self.headings[column]}': {problem}")

    def mostly(self, column: str, fits: Callable[[str], bool]) -> bool:
        """Whether most of a column's values fit. An empty column does not."""
        verdicts = [fits(row[column]) for row in self.rows if row.has(column)]
        return 2 * sum(verdicts) > len(verdicts)


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().strip("'\"\ufeff#*:").strip().lower())


@dataclass
class _Header:
    """What tells a table's header from the lines above it."""

    key: str
    is_key: Callable[[str], bool]
    column_of: ColumnOf

    def likeness(self, cells: list[str]) -> tuple[int, int]:
        columns = {column for cell in cells if cell and (column := self.column_of(_plain(cell)))}
        return (len(columns), len(cells)) if any(map(self.is_key, columns)) else (0, 0)

    def missing(self, path: Path, advice: str) -> AffectmapError:
        return AffectmapError(
            f"{path} has no header with a '{self.key}' column in its first {HEADER_WITHIN_LINES} lines. {advice}"
        )


def _too_long(path: Path) -> AffectmapError:
    return AffectmapError(f"{path} has more than {MOST_ROWS:,} rows. Split it into several corpora.")


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _text_records(path: Path, lines: list[str], first: int, separator: str) -> Iterator[Record]:
    """A quoted cell may run over several lines, but not over one that looks like a row, nor to the end of the file."""
    line, width = first + 1, 0
    try:
        for cells in _split((f"{each}\n" for each in lines[first:]), separator):
            swallowed = [each.split(separator) for cell in cells for each in cell.split("\n")[1:]]
            if line + len(swallowed) > len(lines):
                raise csv.Error("a quoted cell runs to the end of the file")
            if width and any(len(parts) >= width or any(map(is_audio_name, parts[:-1])) for parts in swallowed):
                raise csv.Error("a quoted cell runs into the next row")
            width = width or sum(map(bool, cells))
            yield line, cells
            line += 1 + len(swallowed)
    except csv.Error as error:
        raise AffectmapError(f"{path}, line {line}: {error}. Look for a quote that is never closed.") from None


def _read_text_table(path: Path, header: _Header) -> Iterable[Record]:
    text = read_text(path)
    if text.count("\n") > MOST_ROWS + HEADER_WITHIN_LINES:
        raise _too_long(path)
    lines = ["" if line.startswith("```") else line for line in text.split("\n")]  # as pasted from Markdown
    likeness = {
        (index, separator): header.likeness(next(_split([line[:10_000]], separator), []))
        for (index, line), separator in product(enumerate(lines[:HEADER_WITHIN_LINES]), SEPARATORS)
    }
    if any(likeness[best := max(likeness, key=likeness.__getitem__)]):
        return _text_records(path, lines, *best)
    names = [(number, line.strip().strip('"')) for number, line in enumerate(lines, 1)]
    names = [(number, name) for number, name in names if name and (is_audio_name(name) or name[0] != "#")]
    if header.is_key("file") and names and is_audio_name(names[0][1]):  # a plain list of files
        return [(0, ["file"]), *((number, [name]) for number, name in names)]
    raise header.missing(path, "Add one, with commas, semicolons or tabs between the columns.")


def _as_typed(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _read_workbook(path: Path, header: _Header) -> Iterable[Record]:
    import python_calamine as calamine

    tables = {}
    try:
        with calamine.load_workbook(path) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
                if sheet.height > MOST_ROWS + HEADER_WITHIN_LINES:
                    raise _too_long(path)
                grid = [list(map(_as_typed, cells)) for cells in sheet.to_python(skip_empty_area=False)]
                likeness = [header.likeness(cells) for cells in grid[:HEADER_WITHIN_LINES]]
                if not any(best := max(likeness, default=(0, 0))):
                    continue
                first = likeness.index(best)
                for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                    for cells in grid[top + 1 : bottom + 1] if top > first else ():
                        cells[left : left + 1] = grid[top][left : left + 1]
                tables[sheet.name] = list(enumerate(grid, 1))[first:]
    except calamine.CalamineError as error:
        raise AffectmapError(f"{path} cannot be read as a workbook ({error}). Save it as xlsx or CSV.") from None
    if len(tables) > 1:
        raise AffectmapError(f"{path} has a table on several sheets ({', '.join(tables)}). Keep one, or join them.")
    if not tables:
        raise header.missing(path, "Add one.")
    return tables.popitem()[1]


def _name_columns(headings: list[str], column_of: ColumnOf) -> tuple[list[str], set[str]]:
    """Each heading's column, and the known ones. A column under its own name wins over one under a synonym."""
    columns, known = list[str](), set()
    for heading in headings:
        column = column_of(heading) if heading else None
        if column and (column == heading or column not in headings):
            known.add(column)
        else:
            column = f"{heading}_{len(columns) + 1}" if heading and heading in columns else heading
        columns.append(column)
    return columns, known


def read_sheet(
    path: Path, key: str, column_of: ColumnOf = lambda heading: heading, is_key: Callable[[str], bool] | None = None
) -> Sheet:
    """The table whose header has the column `key`, or one that `is_key` accepts.

    `column_of` names the column under a heading that it knows. Other columns go by their heading, in lower case.
    """
    if path.stat().st_size > MOST_BYTES:
        raise AffectmapError(f"{path} is larger than {MOST_BYTES // 10**6} MB. Split it into several corpora.")
    read = _read_workbook if path.suffix.lower() in WORKBOOK_SUFFIXES else _read_text_table
    return sheet_of(path, read(path, _Header(key, is_key or key.__eq__, column_of)), column_of)


def sheet_of(path: Path, records: Iterable[Record], column_of: ColumnOf) -> Sheet:
    """The first record is the header. Messages name `path`."""
    records = iter(records)
    written = next(records)[1]
    headings = list(map(_plain, written))
    columns, known = _name_columns(headings, column_of)
    sheet = Sheet(path, {}, [])
    for column, heading in zip(columns, written, strict=True):
        if column:
            sheet.headings.setdefault(column, " ".join(heading.lstrip("\ufeff").split()))
    for line, cells in records:
        cells = [cell.strip() for cell in cells]
        if not any(cells) or all(_plain(cell) == heading for cell, heading in zip(cells, headings, strict=False)):
            continue
        if any(cells[len(columns) :]):
            raise AffectmapError(
                f"{path}, line {line}: {len(cells)} cells under {len(columns)} headings. "
                "Put quotes around values that contain the separator, such as decimal commas, or name the column."
            )
        row = Row(path, line, {})
        for column, cell in zip(columns, cells, strict=False):
            if column and cell and row.cells.setdefault(column, cell) != cell:
                raise row.fault(column, "two columns have this meaning and disagree. Remove or rename one.")
        if not known.isdisjoint(row.cells):
            sheet.rows.append(row)
    return sheet
