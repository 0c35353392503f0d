"""The columns of a manifest that hold ratings, and their scales. One that looks like a rating is used or refused."""

import difflib
import re
from typing import NamedTuple

from affectmap.corpora.corpus import NO_RATER
from affectmap.corpora.table import Row, Sheet, parse_number
from affectmap.errors import AffectmapError
from affectmap.scale import HIGHEST, LOWEST, rescale

Scale = tuple[float, float]

NAMES = {"activation": "activation", "arousal": "activation", "valence": "valence", "dominance": "dominance"}
SHORT_NAMES = {
    short: dimension
    for dimension, shorts in {
        "activation": "a act aro emoact",
        "valence": "v val emoval",
        "dominance": "d dom emodom",
    }.items()
    for short in shorts.split()
}
RATER_WORDS = "rater annotator judge listener coder evaluator labeller labeler worker".split()
RATER = re.compile(rf"(?:[raej]_|ann_)?\d+|[a-e]|(?:{'|'.join(RATER_WORDS)})_.+")
FILLERS = set("mean avg average rating ratings score value gold consensus emo".split())
ABOUT_RATINGS = set(
    "sd std stdev var variance se sem n count conf confidence agreement comment comments note notes".split()
)
SCALE_IN_HEADING = re.compile(r"[(\[]([^)\]]*\d[^)\]]*)[)\]]")


def parse_scale(text: str) -> Scale | None:
    ends = re.fullmatch(r"(.+?)\s*(?:\.{2,3}|…|to|–|-)\s*(.+)", text.removeprefix("'"))
    low, high = map(parse_number, ends.groups()) if ends else (None, None)
    return None if low is None or high is None or low == high else (low, high)


def _words(heading: str) -> list[str]:
    parted = re.sub(f"({'|'.join(NAMES)})", r" \1 ", heading.lower())
    return re.findall(r"[^\W\d_]+|\d+", parted)


def names_a_dimension(heading: str) -> bool:
    return not NAMES.keys().isdisjoint(_words(heading))


def _starts_with_number(cell: str) -> bool:
    return bool(re.match(r"'?[-+−]?[.,]?\d", cell))


class _Column(NamedTuple):
    name: str
    dimension: str
    rater: str | None  # None where the heading's other words mean nothing to us
    scale: Scale | None


def _column(name: str, heading: str, dimension_of: dict[str, str]) -> _Column | None:
    stated = SCALE_IN_HEADING.search(heading)
    scale = parse_scale(stated[1].strip()) if stated else None
    words = [word for word in _words(SCALE_IN_HEADING.sub("", heading) if scale else heading) if word not in FILLERS]
    if ABOUT_RATINGS.intersection(words):
        return None
    readings = []
    for index, word in enumerate(words):
        if word in dimension_of:
            rest = "_".join(words[:index] + words[index + 1 :])
            readings.append(
                _Column(name, dimension_of[word], rest if not rest or RATER.fullmatch(rest) else None, scale)
            )
    return min(readings, key=lambda column: column.rater is None, default=None)


def _find_columns(sheet: Sheet) -> list[_Column]:
    columns, abbreviated = [], []
    for name, heading in sheet.headings.items():
        if column := _column(name, heading, NAMES):
            if column.rater is not None:
                columns.append(column)
            elif sheet.mostly(name, _starts_with_number):
                raise _unclear(sheet, name, column.dimension)
        elif (column := _column(name, heading, SHORT_NAMES)) and column.rater is not None:
            abbreviated += [column] if sheet.mostly(name, _starts_with_number) else []
        elif not names_a_dimension(heading):
            for word in _words(heading):
                close = difflib.get_close_matches(word, NAMES, 1, 0.85)
                if close and sheet.mostly(name, _starts_with_number):
                    raise _unclear(sheet, name, NAMES[close[0]])
    # Short names mean ratings only in company: alone, 'act' or 'V1' is as likely something else.
    abbreviated = [each for each in abbreviated if each.dimension not in {column.dimension for column in columns}]
    if {"activation", "valence"} <= {column.dimension for column in columns + abbreviated}:
        return columns + abbreviated
    for column in abbreviated:
        if any(len(word) > 1 and word in SHORT_NAMES for word in _words(column.name)):
            raise _unclear(sheet, column.name, column.dimension)
    return columns


def _unclear(sheet: Sheet, name: str, dimension: str) -> AffectmapError:
    return sheet.fault(
        name,
        f"it looks like a rating. Name it '{dimension}', or for one of several raters '{dimension}_r1' or "
        f"'{dimension}_rater_anna'. If it is something else, give it a name without that word.",
    )


class RatingColumns:
    def __init__(self, sheet: Sheet) -> None:
        self._columns = _find_columns(sheet)
        self.names = {column.name for column in self._columns}
        self._scales: dict[str, Scale] = {}
        for row in sheet.rows:
            if row["scale"] and row["scale"] not in self._scales:
                if not (scale := parse_scale(row["scale"])):
                    raise row.fault("scale", f"'{row['scale']}' is not a scale. Write it like 1..7 or -1..1.")
                self._scales[row["scale"]] = scale
        if len(stated := set(self._scales.values())) <= 1:  # a scale stated once holds for every row
            self._scales[""] = stated.pop() if stated else (LOWEST, HIGHEST)

    def of(self, row: Row) -> dict[str, dict[str, float]]:
        """Each rater's ratings on 1..5. Those of a column that names no rater are under NO_RATER."""
        ratings: dict[str, dict[str, float]] = {}
        plain = []
        for column in self._columns:
            if (rating := self._read(row, column)) is None:
                continue
            if not column.rater:
                plain.append((column, rating))
            elif ratings.setdefault(column.rater, {}).setdefault(column.dimension, rating) != rating:
                raise row.fault(column.name, "two columns have this meaning and disagree. Remove or rename one.")
        for column, rating in plain:
            if others := [given[column.dimension] for given in ratings.values() if column.dimension in given]:
                low, high = self._scale(row, column)
                if abs(rating - sum(others) / len(others)) > row.rounding(column.name) * (HIGHEST - LOWEST) / abs(
                    high - low
                ):
                    raise row.fault(
                        column.name,
                        f"it is not the mean of the other {column.dimension} columns. If it is one more rater's, "
                        f"name it like '{column.dimension}_r9'. Otherwise remove it, or remove the others.",
                    )
            else:
                ratings.setdefault(NO_RATER, {})[column.dimension] = rating
        return ratings

    def _scale(self, row: Row, column: _Column) -> Scale:
        if not (scale := column.scale or self._scales.get(row["scale"])):
            raise row.fault("scale", "it is empty, and other rows give several scales. State it in every row.")
        return scale

    def _read(self, row: Row, column: _Column) -> float | None:
        if (rating := row.number(column.name)) is None:
            return None
        scale = self._scale(row, column)
        if not min(scale) <= rating <= max(scale):
            raise row.fault(
                column.name,
                f"{rating:g} is outside the scale {scale[0]:g}..{scale[1]:g}. "
                "Correct it, or state the scale in a 'scale' column, such as 1..7.",
            )
        return rescale(rating, *scale)
