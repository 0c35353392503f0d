"""The parts of a write-up. Every format is written from the same list of them."""

import csv
import io
import re
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from affectmap.spreadsheet import as_text

NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?%?")
NUMBERS = re.compile(rf"{NUMBER.pattern}([ \[\](),/±]+{NUMBER.pattern})*[\])]?")  # such as 0.87 [0.84, 0.90]
MOST_KEY_COLUMNS = 3


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    is_warning: bool = False


class Headline(NamedTuple):
    """A leading score. With `share`, from 0 to 1, the page draws it as a bar, and marks `ceiling` on that."""

    name: str
    value: str
    note: str = ""
    share: float | None = None
    ceiling: float | None = None


class Summary(NamedTuple):
    caption: str
    headlines: list[Headline]
    facts: dict[str, str]


def _cell(value: Any, decimals: int) -> str:
    if pd.isna(value):
        return ""
    return f"{value:z.{decimals}f}" if isinstance(value, float) else str(value)


class Table(NamedTuple):
    name: str
    caption: str
    headings: list[str]
    rows: list[list[str]]
    groups: list[str]  # for each column, the heading that it shares with its neighbours, or ""
    number: str = ""  # such as "Table 3", where it has a counterpart in a paper. LaTeX numbers its own tables.

    @classmethod
    def of(cls, name: str, caption: str, frame: pd.DataFrame, decimals: int = 3, number: str = "") -> "Table":
        """Columns that are named by pairs are grouped under the first of each pair."""
        pairs = [column if isinstance(column, tuple) else ("", column) for column in frame.columns]
        rows = [[_cell(value, decimals) for value in row] for row in frame.itertuples(index=False, name=None)]
        return cls(name, caption, [str(pair[1]) for pair in pairs], rows, [str(pair[0]) for pair in pairs], number)

    @property
    def full_headings(self) -> list[str]:
        return [f"{group} {heading}".strip() for group, heading in zip(self.groups, self.headings, strict=True)]

    @property
    def key_columns(self) -> int:
        """How many leading columns it takes to tell the rows apart."""
        counts = range(1, min(MOST_KEY_COLUMNS, len(self.headings) - 1) + 1)
        return next((n for n in counts if len({tuple(row[:n]) for row in self.rows}) == len(self.rows)), 1)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds only numbers. The first names the rows, whatever it holds."""
        columns = [[row[index] for row in self.rows if row[index]] for index in range(1, len(self.headings))]
        return [False, *(bool(cells) and all(map(NUMBERS.fullmatch, cells)) for cells in columns)]

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each run of columns in one group, and its length."""
        return [(group, len(list(members))) for group, members in groupby(self.groups)]

    def csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [cell if NUMBER.fullmatch(cell) else as_text(cell) for cell in cells]
            for cells in (self.full_headings, *self.rows)
        )
        return text.getvalue()


class Picture(NamedTuple):
    name: str
    caption: str
    png: bytes
    pdf: bytes
    width: int  # on a screen, in CSS pixels
    number: str = ""
    in_page: bool = True  # false for a still of the page's map or timeline, which links to it


class Explorer(NamedTuple):
    """The linked views of every row, which only the page has."""

    data: dict[str, Any]
    clips: dict[int, bytes] | None  # each row's audio as MP3, where it is embedded and not linked
    copies: dict[str, Callable[[Path], None]]  # the single channels that it links to: each one's name and writer


Block = Heading | Paragraph | Summary | Table | Picture | Explorer
