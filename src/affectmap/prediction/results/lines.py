"""Rows as lines of CSV or JSON."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from affectmap.spreadsheet import as_path, as_text

DECIMALS = 6


def rounded(value: Any) -> Any:
    return round(value, DECIMALS) + 0.0 if isinstance(value, float) else value  # adding 0 turns -0 into 0


def _csv_cell(column: str, value: Any) -> Any:
    if isinstance(value, str):
        return as_path(value) if column == "file" else as_text(value)
    return f"{rounded(value):.{DECIMALS}f}".rstrip("0").rstrip(".") if isinstance(value, float) else value


def _csv_line(cells: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def csv_lines(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    yield _csv_line(map(as_text, columns))
    for row in rows:
        yield _csv_line([_csv_cell(column, row.get(column)) for column in columns])


def json_lines(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    for row in rows:
        yield json.dumps({column: rounded(row.get(column)) for column in columns})
