"""One recording's rows as a TextGrid or an ELAN file, with a tier for each speaker."""

import mimetypes
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from affectmap.prediction.results.lines import rounded
from affectmap.prediction.rows import RELATIVE, Row
from affectmap.scale import DIMENSIONS

Interval = tuple[int, int, str]  # in ticks, since both formats need an end that is after the start once rounded
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
NOTES_TIER = "notes"  # for rows that have no times to lie between
NOTE_SECONDS = 0.1


class _Tier(NamedTuple):
    speaker: str
    intervals: list[Interval]


def storable(text: str) -> str:
    return NOT_IN_XML.sub("\ufffd", text)


def _label(row: Row) -> str:
    """Praat's extractNumber() finds 'valence=' in it."""
    if row["status"] == "ok":
        words = [f"{name}={row[name]:.2f}" for name in (*DIMENSIONS, *RELATIVE) if row.get(name) is not None]
        label = " ".join(words + ["unfamiliar"] * bool(row.get("unfamiliar")))
    else:
        label = f"{row['status']}: {row['reason']}"
    return storable(f"{label} | {row['text']}" if row.get("text") else label)


def _tiers(rows: Sequence[Row], ticks: int) -> dict[str, _Tier]:
    """Rows of one speaker that overlap, as windows may, spill onto further tiers."""
    has_sides = len({row.get("channel") for row in rows} - {None}) > 1
    last = max((row["end"] for row in rows if row.get("end")), default=0)
    timed = ((last if row.get("start") is None else row["start"], row) for row in rows)
    lanes: dict[tuple[str, str], list[list[Interval]]] = defaultdict(list)
    for seconds, row in sorted(timed, key=lambda pair: pair[0]):
        start, end = (round(rounded(time) * ticks) for time in (seconds, row.get("end") or 0))
        speaker = storable(row["speaker"])
        name = speaker or (f"channel {row['channel']}" if has_sides and row.get("channel") else "speech")
        if end <= start:
            name, speaker, end = NOTES_TIER, "", start + round(NOTE_SECONDS * ticks)
        if (lane := next((lane for lane in lanes[name, speaker] if lane[-1][1] <= start), None)) is None:
            lanes[name, speaker].append(lane := [])
        lane.append((start, end, _label(row)))
    tiers: dict[str, _Tier] = {}
    for (name, speaker), own in lanes.items():
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        for lane in own:
            tiers[next(each for each in names if each not in tiers)] = _Tier(speaker, lane)
    return tiers


def _model_of(rows: Sequence[Row]) -> str:
    return storable(f"{rows[0]['model']} {rows[0]['model_version']}")


def write_textgrid(rows: Sequence[Row], draft: Path, path: Path) -> None:
    from pympi import TextGrid

    ticks = 10**6
    tiers = _tiers(rows, ticks)
    grid = TextGrid(xmax=max(tier.intervals[-1][1] for tier in tiers.values()) / ticks)
    for name, (_, intervals) in tiers.items():
        tier = grid.add_tier(name.replace('"', '""'))  # the library doubles the quotes of labels only
        for start, end, label in intervals:
            tier.add_interval(start / ticks, end / ticks, label, check=False)
    grid.add_tier("model", "TextTier").add_point(0.0, _model_of(rows))
    grid.to_file(draft)


def write_elan(rows: Sequence[Row], draft: Path, path: Path) -> None:
    """`path` is where the file will stand, for the relative link to its recording."""
    from pympi import Eaf
    from pympi.Elan import to_string

    document = Eaf(author="affectmap")
    document.remove_tier("default")
    document.header |= {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    document.properties = [("model", _model_of(rows))]
    if os.path.isfile(recording := rows[0]["file"]):  # noqa: PTH113 (it may be a pipe's command, of any length)
        kind = mimetypes.guess_type(recording)[0] or "unknown"
        relative = quote(os.fsencode(os.path.relpath(recording, path.parent)))
        document.add_linked_file(Path(recording).absolute().as_uri(), f"./{relative}", kind)
    for name, (speaker, intervals) in _tiers(rows, 1000).items():
        document.add_tier(name, part=speaker or None)
        for interval in intervals:
            document.add_annotation(name, *interval)
    document.add_property("lastUsedAnnotationId", document.maxaid)
    draft.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n{to_string(document)}', encoding="utf-8")
