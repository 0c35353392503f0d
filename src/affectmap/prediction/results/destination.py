"""The file that --out names. Its suffix chooses the format, and {name} in it asks for a file for each recording."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from affectmap.corpora.corpus import Utterance, safe_name
from affectmap.errors import AffectmapError
from affectmap.files import atomic_file, digest
from affectmap.outputs import Owned, refuse_overwriting
from affectmap.prediction.inputs import file_of
from affectmap.prediction.results.lines import csv_lines, json_lines, rounded
from affectmap.prediction.results.tiers import storable, write_elan, write_textgrid
from affectmap.prediction.rows import Row

PLACEHOLDER = "{name}"
MOST_SHEET_ROWS = 1_048_575
Lines = Callable[[Iterable[Row], Sequence[str]], Iterator[str]]


def _write_lines(lines_of: Lines, rows: Iterable[Row], columns: Sequence[str], draft: Path) -> None:
    with draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as stream:
        stream.writelines(f"{line}\n" for line in lines_of(rows, columns))


def _write_workbook(rows: Iterable[Row], columns: Sequence[str], draft: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("scores")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" else rounded(value)
        text = WriteOnlyCell(sheet, storable(value))
        text.data_type = "s"  # or one that starts with = would be a formula
        return text

    sheet.append(list(map(cell, columns)))
    for number, row in enumerate(rows, 1):
        if number > MOST_SHEET_ROWS:
            sheet.close()
            raise AffectmapError(f"a sheet holds {MOST_SHEET_ROWS:,} rows, and there are more. Write CSV instead.")
        sheet.append([cell(row.get(column)) for column in columns])
    workbook.save(draft)


TABLES: dict[str, Callable[[Iterable[Row], Sequence[str], Path], None]] = {
    ".csv": partial(_write_lines, csv_lines),
    ".jsonl": partial(_write_lines, json_lines),
    ".xlsx": _write_workbook,
}
ANNOTATIONS = {".textgrid": write_textgrid, ".eaf": write_elan}


def _names_of(inputs: Sequence[Utterance]) -> dict[str, str]:
    """Each recording's path below the folder that holds them all, without its suffix where that is not needed."""
    files = {each.file: Path(os.path.abspath(each.file)) for each in inputs if not each.is_pipe}  # noqa: PTH100
    top = os.path.commonpath([path.parent for path in files.values()]) if files else ""
    sharing = defaultdict(set)
    for path in files.values():
        sharing[path.parent, path.stem].add(path)
    names = {
        file: os.path.relpath(path if len(sharing[path.parent, path.stem]) > 1 else path.parent / path.stem, top)
        for file, path in files.items()
    }
    for each in inputs:
        if each.is_pipe:
            names.setdefault(file_of(each), f"{safe_name(each.id)}-{digest(each.file)[:8]}")
    return names


class Destination:
    """Made before any work, so that a name that cannot be written costs no time."""

    def __init__(self, path: Path, inputs: Sequence[Utterance], *, is_summary: bool = False) -> None:
        self.path, self._suffix = path, path.suffix.lower()
        if self._suffix not in TABLES and self._suffix not in ANNOTATIONS:
            raise AffectmapError(f"the name {path} must end in one of: .csv, .jsonl, .xlsx, .TextGrid, .eaf.")
        self._owned = Owned(next(parent for parent in path.parents if PLACEHOLDER not in str(parent)))
        self._pattern = str(path.relative_to(self._owned.folder))
        names = _names_of(inputs) if PLACEHOLDER in self._pattern else {}
        self._files = {file: self._pattern.replace(PLACEHOLDER, name) for file, name in names.items()}
        if is_summary and (self._files or self._suffix in ANNOTATIONS):
            raise AffectmapError(f"a summary is one table, so it cannot go in {path}. Name a .csv or .xlsx file.")
        if self._suffix in ANNOTATIONS and not self._files and len(set(map(file_of, inputs))) > 1:
            raise AffectmapError(
                f"{path} can hold one recording, and there are several. "
                f"For a file each, write --out '{path.with_stem(PLACEHOLDER)}'."
            )

    @property
    def work(self) -> Path:
        """A hidden folder beside the output, for what a later run need not do again."""
        return self._owned.private / f"predict-{safe_name(self._pattern)[-50:]}-{digest(self._pattern)[:8]}"

    def require_free(self, sources: Sequence[str | Path | None]) -> None:
        """A file that the user named may be replaced, unless it is a source. Of a pattern's files, only ours may."""
        refuse_overwriting(self.path, sources)
        if self._files:
            places = {os.path.realpath(source): source for source in sources if source}
            for path in (self._owned.folder / name for name in self._files.values()):
                refuse_overwriting(path, [places.get(os.path.realpath(path))])
        self._owned.require_free(self._files.values())

    def _write(self, rows: Iterable[Row], columns: Sequence[str], draft: Path, path: Path) -> None:
        if self._suffix in TABLES:
            TABLES[self._suffix](rows, columns, draft)
        elif listed := list(rows):
            ANNOTATIONS[self._suffix](listed, draft, path)
        else:
            raise AffectmapError(f"there are no rows to write to {path}.")

    def write(self, rows: Iterable[Row], columns: Sequence[str]) -> None:
        if not self._files:
            with atomic_file(self.path) as draft:
                self._write(rows, columns, draft, self.path)
            return
        rows_of = defaultdict(list)
        for row in rows:
            rows_of[self._files[row["file"]]].append(row)
        # Other recordings make another group, so that a run on a few of them removes nothing.
        with self._owned.publishing(f"predict-{digest(sorted(rows_of))}") as folder:
            for name, own in rows_of.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                self._write(own, columns, folder / name, self._owned.folder / name)
