"""Reading a manifest: a user's own table of recordings and labels."""

import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from affectmap.corpora.corpus import UNKNOWN_SPEAKER, Corpus, Utterance
from affectmap.corpora.emotions import EMOTIONS, emotion_named
from affectmap.corpora.table import NO_VALUE, Row, parse_number, read_table
from affectmap.errors import AffectmapError
from affectmap.scale import DIMENSIONS, rescale

MANIFEST = "manifest.csv"
HEADINGS = {
    "file": "filename file_name path filepath file_path",
    "speaker": "speaker_id spk",
    "emotion": "",
    "activation": "arousal",
    "valence": "",
    "dominance": "",
    "scale": "",
    "start": "start_time",
    "end": "end_time",
    "channel": "",
    "sex": "gender",
    "language": "",
    "text": "sentence",
    "group": "",
    "split": "",
}
COLUMN_OF = {heading: column for column, others in HEADINGS.items() for heading in (column, *others.split())}
SPLITS = dict.fromkeys(("train", "training", "dev", "devel", "development", "val", "valid", "validation"), "train")
SPLITS |= dict.fromkeys(("test", "testing", "eval", "evaluation"), "test")
SEXES = {"f": "f", "female": "f", "woman": "f", "w": "f", "m": "m", "male": "m", "man": "m"}


def _column_of(heading: str) -> str | None:
    return COLUMN_OF.get(re.sub(r"_?[(\[](s|sec|seconds)[)\]]$", "", heading))


def read_manifest(path: Path, *, with_ratings: bool = True) -> Corpus:
    """Read `path`. Prediction passes `with_ratings=False`, since labels that it never uses should not stop it."""
    rows = read_table(path, "file", _column_of)
    corpus, strange = Corpus(), Counter[str]()
    scale_of = _scales(rows) if with_ratings else None
    spelling = {column: _one_spelling() for column in ("speaker", "group", "text", "language")}
    for row in rows:
        if not row["file"]:
            raise row.fault("file", "it is empty. Name the recording, or delete the row.")
        utterance = Utterance(_locate(path, row), sex=SEXES.get(row["sex"].lower(), ""))
        for column, usual in spelling.items():
            setattr(utterance, column, usual(row[column]))
        utterance.speaker = utterance.speaker or UNKNOWN_SPEAKER
        _read_times(row, utterance)
        if row["emotion"].lower() not in NO_VALUE:
            utterance.emotion = emotion_named(row["emotion"]) or ""
            if not utterance.emotion:
                strange[row["emotion"]] += 1
        if scale_of:
            _read_ratings(row, scale_of(row), utterance)
            if row["split"] and not (split := SPLITS.get(row["split"].lower().rstrip("0123456789"), "")):
                raise row.fault("split", f"'{row['split']}' is not train, dev or test. Use 'group' for folds.")
            utterance.split = split if row["split"] else ""
        corpus.utterances.append(utterance)
    if not rows:
        raise AffectmapError(f"{path} lists no recordings. Add one row for each, under the header.")
    if strange:
        labels = ", ".join(f"'{label}' ({count})" for label, count in strange.most_common(20))
        corpus.notes.append(f"unknown emotion labels, scored without a class: {labels}. Known: {', '.join(EMOTIONS)}")
    return corpus


def _one_spelling() -> Callable[[str], str]:
    """'Anna' and 'anna' are one speaker: taken as two, they would land on both sides of a split."""
    first: dict[str, str] = {}
    return lambda text: first.setdefault(" ".join(text.casefold().split()), text)


def _locate(manifest: Path, row: Row) -> str:
    if "\n" in row["file"]:
        raise row.fault("file", "it runs over several lines. Look for a quote that is never closed.")
    written = os.path.join(manifest.parent, row["file"])  # noqa: PTH118 (several times faster on a million rows)
    if "\\" in row["file"] and not Path(written).exists():
        written = str(manifest.parent / row["file"].replace("\\", "/"))
    return written if ".." in written else os.path.normpath(written)


def _seconds(row: Row, column: str) -> float | None:
    if clock := re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,4}):(\d\d(?:[.,]\d+)?)", row[column]):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    if (seconds := row.number(column)) is not None and not 0 <= seconds < 1e7:
        raise row.fault(column, f"{seconds:g} is not a time in a recording. Give seconds from its beginning.")
    return seconds


def _read_times(row: Row, utterance: Utterance) -> None:
    utterance.start, utterance.end = _seconds(row, "start") or 0.0, _seconds(row, "end")
    if utterance.end is not None and utterance.end <= utterance.start:
        raise row.fault("end", f"{utterance.end:g} is not after the start, {utterance.start:g}. Both are in seconds.")
    if (channel := row.number("channel")) is not None:
        if channel < 1 or channel % 1:
            raise row.fault("channel", f"{channel:g} is not a channel. The first, or left, is 1.")
        utterance.channel = int(channel)


def _parse_scale(row: Row) -> tuple[float, float]:
    ends = re.fullmatch(r"(.+?)\s*(?:\.{2,3}|…|to|–|-)\s*(.+)", row["scale"].removeprefix("'"))
    low, high = map(parse_number, ends.groups()) if ends else (None, None)
    if low is None or high is None or low == high:
        raise row.fault("scale", f"'{row['scale']}' is not a scale. Write it like 1..7 or -1..1.")
    return low, high


def _scales(rows: list[Row]) -> Callable[[Row], tuple[float, float]]:
    """A scale stated once holds for every row."""
    stated = {text: _parse_scale(row) for text, row in {row["scale"]: row for row in reversed(rows)}.items() if text}
    distinct = set(stated.values()) or {(1.0, 5.0)}

    def scale_of(row: Row) -> tuple[float, float]:
        if not row["scale"] and len(distinct) > 1 and any(row[dimension] for dimension in DIMENSIONS):
            raise row.fault("scale", "it is empty, and other rows give several scales. State it in every row.")
        return stated.get(row["scale"]) or next(iter(distinct))

    return scale_of


def _read_ratings(row: Row, scale: tuple[float, float], utterance: Utterance) -> None:
    for dimension in DIMENSIONS:
        if (rating := row.number(dimension)) is not None:
            if not min(scale) <= rating <= max(scale):
                raise row.fault(
                    dimension,
                    f"{rating:g} is outside the scale {scale[0]:g}..{scale[1]:g}. "
                    "Correct it, or state the scale in a 'scale' column, such as 1..7.",
                )
            setattr(utterance, dimension, rescale(rating, *scale))
