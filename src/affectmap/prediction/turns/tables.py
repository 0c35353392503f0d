"""Turns in a table: a spreadsheet, a DataFrame, or a list of tuples."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import median
from typing import Any

from affectmap.corpora.manifest import PLACE_COLUMNS, channel_of, column_of, other_columns, read_timed_sheet
from affectmap.corpora.spelling import OneSpelling
from affectmap.corpora.table import Sheet, sheet_of
from affectmap.corpora.times import TimeColumns, role_of
from affectmap.errors import AffectmapError
from affectmap.prediction.turns.tiers import Tier, labels_are_speakers
from affectmap.prediction.turns.turn import Turn, TurnList
from affectmap.spreadsheet import from_text

IN_MEMORY = "turns="  # what messages call a table that has no file
TUPLE_COLUMNS = ("start", "end", "speaker", "text")
# Where there is no speaker column, as in the tables that Praat and ELAN export.
SPEAKER_STAND_INS = ("participant", "tier")
LONGEST_USUAL_TURN = 200


def _turns_in(sheet: Sheet) -> TurnList:
    times, speakers = TimeColumns(sheet), OneSpelling()
    first_role = "start" if "start" in map(role_of, times.names) else "offset"
    starts = [name for name in times.names if role_of(name) == first_role]
    if not starts or len(starts) == len(times.names):
        raise AffectmapError(f"{sheet.path} needs a 'start' column, and one for each turn's 'end' or 'duration'.")
    speaker = next((name for name in ("speaker", *SPEAKER_STAND_INS) if name in sheet.headings), "label")
    if speaker == "label" and not labels_are_speakers(Tier("", [Turn(text=row["label"]) for row in sheet.rows])):
        speaker = "speaker"
    others = other_columns(sheet, times.names | PLACE_COLUMNS | {speaker})
    turns = []
    for row in sheet.rows:
        if not (row[speaker] or row["text"] or row["file"] or any(re.search(r"\d", row[name]) for name in times.names)):
            continue  # a row of units, or a remark
        turn = Turn(speaker=speakers(from_text(row[speaker])), text=from_text(row["text"]), recording=row["file"])
        turn.extras = {heading: from_text(row[column]) for heading, column in others.items()}
        turns.append(turn)
        try:
            turn.channel, (start, end) = channel_of(row), times.of(row)
        except AffectmapError as error:
            turn.spoilt(str(error))
            continue
        if end is None and any(row[name] == "NaT" for name in times.names):  # audformat's way to say 'to the end'
            turn.start = start
        else:
            turn.between(start if any(map(row.has, starts)) else None, end, f"{sheet.path}, line {row.line}")
    return TurnList(turns)


def _is_in_milliseconds(sheet: Sheet) -> bool:
    """Whisper's TSV file does not say so."""
    if list(sheet.headings.values()) != ["start", "end", "text"] or not sheet.rows:
        return False
    if not all(row["start"].isdecimal() and row["end"].isdecimal() for row in sheet.rows):
        return False
    return median(float(row["end"]) - float(row["start"]) for row in sheet.rows) > LONGEST_USUAL_TURN


def read_turn_table(path: Path) -> TurnList:
    sheet = read_timed_sheet(path)
    if _is_in_milliseconds(sheet):
        for row in sheet.rows:
            row.cells |= {name: f"{row[name]} ms" for name in ("start", "end")}
    return _turns_in(sheet)


def _cells_of(turn: object) -> Mapping[Any, Any]:
    if hasattr(turn, "_asdict"):
        return turn._asdict()
    if isinstance(turn, Mapping):
        return turn
    if (
        isinstance(turn, Iterable)
        and not isinstance(turn, str)
        and 2 <= len(values := list(turn)) <= len(TUPLE_COLUMNS)
    ):
        return dict(zip(TUPLE_COLUMNS, values, strict=False))
    raise AffectmapError(f"a turn is (start, end), (start, end, speaker) or (start, end, speaker, text), not {turn!r}.")


def _as_typed(value: object) -> str:
    return "" if str(value) in ("None", "nan", "<NA>") else str(value)


def turns_in_memory(table: Any) -> TurnList:
    """A DataFrame, or a list of tuples or dictionaries, read by the same rules as a file."""
    if hasattr(table, "iloc"):
        has_named_index = any(name and name not in table.columns for name in table.index.names)
        table = table.reset_index(drop=not has_named_index).to_dict("records")
    if not isinstance(table, Iterable):
        raise AffectmapError(f"turns= takes a path, a DataFrame or a list of tuples, not {type(table).__name__}.")
    if not (turns := [_cells_of(turn) for turn in table]):
        return TurnList([])
    headings = list(dict.fromkeys(heading for turn in turns for heading in turn))
    grid = [list(map(str, headings)), *([_as_typed(turn.get(heading)) for heading in headings] for turn in turns)]
    return _turns_in(sheet_of(Path(IN_MEMORY), enumerate(grid), column_of))
