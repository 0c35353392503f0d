"""The columns of a table that say where in a recording a row lies. One that looks like a time is used or refused."""

import re
from typing import NamedTuple

from affectmap.corpora.table import Row, Sheet, parse_number

LONGEST_SECONDS = 1e7
ROLES = {
    "start": "start starts begin beginning beg onset from tmin xmin",
    "end": "end ends ending stop finish to until tmax xmax",
    "duration": "duration dur length len",
    "offset": "offset",  # the end beside an onset, but the start beside a duration
}
ROLE_OF = {word: role for role, words in ROLES.items() for word in words.split()}
EVERYDAY_WORDS = {"from", "to", "until", "beginning", "ending", "length", "len"}  # times only if their cells are
UNITS = {
    1.0: "s ss sec secs second seconds",
    1e-3: "ms msec msecs millis millisecond milliseconds",
    60.0: "min mins minute minutes",
}
UNIT_OF = {word: unit for unit, words in UNITS.items() for word in words.split()}
COUNTS = {"sample", "samples", "frame", "frames"}
TIME_WORDS = {"t", "time", "times", "timestamp", "timecode"}
FILLERS = TIME_WORDS | set("in at of h hh mm segment seg turn utterance utt clip interval".split())
WHOLE_FILE = {"file", "audio", "wav", "recording", "total"}
RUN_TOGETHER = re.compile(r"(t|time|seg|segment)?(start|begin|onset|end|stop|offset|duration)(time)?(ms|sec|seconds)?")
CLOCK = re.compile(r"(?:(\d{1,3}) days?,? ?)?(?:(?:(\d{1,3}):)?(\d{1,4}):(\d\d(?:[.,]\d+)?))?")
WITH_UNIT = re.compile(r"(.*\d) ?([a-z]+)")


def parse_time(text: str, unit: float = 1.0) -> float | None:
    """Seconds from 1.5, 1500 ms, 1:02.5 or 0 days 00:00:01.5. A bare number counts in `unit`."""
    if (number := parse_number(text)) is not None:
        return number if unit == 1 else round(number * unit, 9)
    if text and (clock := CLOCK.fullmatch(text.removeprefix("'"))):
        days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(((days * 24 + hours) * 60 + minutes) * 60 + seconds, 9)
    if (stated := WITH_UNIT.fullmatch(text.lower())) and stated[2] in UNIT_OF:
        return parse_time(stated[1], UNIT_OF[stated[2]])
    return None


def _is_time_or_range(cell: str) -> bool:
    return all(parse_time(part) is not None for part in re.split(r"(?<=\d) *(?:-->|[-–]) *", cell, maxsplit=1))


def _words(heading: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+|\d+", heading)
    return [part for word in words for part in _parts(word)]


def _parts(word: str) -> list[str]:
    return list(filter(None, match.groups())) if (match := RUN_TOGETHER.fullmatch(word)) else [word]


def role_of(heading: str) -> str | None:
    """start, end, duration or offset, where a heading says that and nothing else."""
    words = [word for word in _words(heading) if word not in FILLERS and word not in UNIT_OF and word not in COUNTS]
    return ROLE_OF.get(words[0]) if len(words) == 1 else None


class _Column(NamedTuple):
    name: str
    unit: float

    def read(self, row: Row) -> float | None:
        if not row.has(self.name):
            return None
        if self.unit < 1 and re.fullmatch(r"\d{1,3},\d{3}", row[self.name]):
            raise row.fault(self.name, f"the comma in '{row[self.name]}' may or may not mark thousands. Remove it.")
        if (seconds := parse_time(row[self.name], self.unit)) is None or not 0 <= seconds < LONGEST_SECONDS:
            raise row.fault(
                self.name, f"'{row[self.name]}' is not a time in a recording. Give seconds from its beginning."
            )
        return seconds

    def rounding(self, row: Row) -> float:
        return row.rounding(self.name) * self.unit


class TimeColumns:
    def __init__(self, sheet: Sheet) -> None:
        self._with_role: dict[str, list[_Column]] = {role: [] for role in ROLES}
        for name in sheet.headings:
            words = set(_words(name))
            if (role := role_of(name)) and (not words & EVERYDAY_WORDS or sheet.mostly(name, _is_time_or_range)):
                unit = next((unit for unit in UNITS if unit in map(UNIT_OF.get, words)), None)
                if not words & COUNTS and (unit or not words & {"length", "len"} or self._with_role["start"]):
                    self._with_role[role].append(_Column(name, unit or 1.0))
        self._place_offsets(sheet)
        self.names = {column.name for columns in self._with_role.values() for column in columns}
        for name in sheet.headings:
            if name not in self.names and self._may_be_a_missing_time(name) and sheet.mostly(name, _is_time_or_range):
                raise sheet.fault(
                    name,
                    "it looks like a time. To cut the recordings by it, give seconds under 'start', and under 'end' "
                    "or 'duration'. If it is something else, rename it.",
                )

    def _place_offsets(self, sheet: Sheet) -> None:
        starts, ends, durations, offsets = self._with_role.values()
        if offsets and not (starts or ends or durations):
            raise sheet.fault(offsets[0].name, "alone, it may be a start or an end. Name it 'start' or 'end'.")
        (ends if starts else starts).extend(offsets)

    def _may_be_a_missing_time(self, heading: str) -> bool:
        words = set(_words(heading))
        roles = {ROLE_OF[word] for word in words & ROLE_OF.keys()}
        if not role_of(heading):
            roles = {ROLE_OF[word] for word in words & ROLE_OF.keys() - EVERYDAY_WORDS}
        if roles == {"duration"} and words & WHOLE_FILE:
            return False
        if not roles and words & (TIME_WORDS | {"seconds"}) and words <= FILLERS | UNIT_OF.keys() | {"0", "1", "2"}:
            roles = {"start", "end"}
        has_start, has_end = self._with_role["start"], self._with_role["end"] or self._with_role["duration"]
        return any(not (has_start if role == "start" else has_end) for role in roles)

    def of(self, row: Row) -> tuple[float, float | None]:
        """A row's start and end in seconds. Columns that give the same time must agree, but for rounding."""
        start = self._agreed(row, self._readings(row, "start")) or 0.0
        by_duration = [(round(start + seconds, 9), column) for seconds, column in self._readings(row, "duration")]
        return start, self._agreed(row, self._readings(row, "end") + by_duration)

    def _readings(self, row: Row, role: str) -> list[tuple[float, _Column]]:
        return [(seconds, column) for column in self._with_role[role] if (seconds := column.read(row)) is not None]

    @staticmethod
    def _agreed(row: Row, readings: list[tuple[float, _Column]]) -> float | None:
        for seconds, column in readings[1:]:
            first, trusted = readings[0]
            if abs(seconds - first) > 2 * max(column.rounding(row), min(trusted.rounding(row), 0.05)):
                raise row.fault(
                    column.name, f"it gives {seconds:g} s, but '{trusted.name}' gives {first:g} s. Remove one of them."
                )
        return readings[0][0] if readings else None
