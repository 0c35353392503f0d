"""Choosing the reader for a file of turns."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from affectmap.corpora.table import MOST_BYTES, WORKBOOK_SUFFIXES
from affectmap.errors import AffectmapError
from affectmap.prediction.turns.diarisation import read_rttm, read_segments
from affectmap.prediction.turns.tables import read_turn_table
from affectmap.prediction.turns.tiers import read_elan, read_labels, read_textgrid
from affectmap.prediction.turns.transcripts import read_json_transcript, read_subtitles
from affectmap.prediction.turns.turn import TurnList

WITH_TIERS = {".textgrid": read_textgrid, ".eaf": read_elan}
WITHOUT_TIERS: dict[str, Callable[[Path], TurnList]] = {
    ".rttm": read_rttm,
    ".json": read_json_transcript,
    ".vtt": read_subtitles,
    ".srt": read_subtitles,
    **dict.fromkeys((".csv", *WORKBOOK_SUFFIXES, ".tsv"), read_turn_table),
    ".segments": read_segments,
    ".lab": read_labels,
}
# Best first, for a recording that has several: Whisper, for one, writes five at once.
SUFFIXES = (*WITH_TIERS, *WITHOUT_TIERS, ".txt")
NUMBER = r"-?[\d.,]+([eE][-+]?\d+)?"
SIGNATURES = {
    ".textgrid": r'\A\s*(File type = "ooTextFile|ooBinaryFile)',
    ".eaf": r"<ANNOTATION_DOCUMENT",
    ".json": r'\A\s*(\[\s*)?\{\s*"',
    ".vtt": r"\A\s*WEBVTT|^[\d:.,]+ --> ",
    ".rttm": r"^\s*(?i:SPEAKER)\s.*<NA>",
    ".segments": rf"\A\s*\S+[ \t]+\S+[ \t]+{NUMBER}[ \t]+{NUMBER}([ \t]+\w+)?\s*$",
    ".lab": rf"\A\s*{NUMBER}[ \t]+{NUMBER}\s",
}


def _kind_of(path: Path) -> str:
    """A suffix such as .txt, or none, leaves it to the first lines."""
    if (suffix := path.suffix.lower()) in WITH_TIERS or suffix in WITHOUT_TIERS:
        return suffix
    with path.open("rb") as stream:
        opening = stream.read(20_000).decode("ascii", errors="ignore").replace("\0", "").replace("\r", "\n")
    return next((kind for kind, sign in SIGNATURES.items() if re.search(sign, opening, re.MULTILINE)), "")


def read_turns(path: Path, tiers: Sequence[str] = ()) -> TurnList:
    if path.stat().st_size > MOST_BYTES:
        raise AffectmapError(
            f"{path} is larger than {MOST_BYTES // 10**6} MB. Give a folder of smaller files of turns."
        )
    if (kind := _kind_of(path)) in WITH_TIERS:
        return WITH_TIERS[kind](path, tiers)
    if tiers:
        raise AffectmapError(f"{path} has no tiers to choose from. Only TextGrid and ELAN files do.")
    try:
        return WITHOUT_TIERS[kind or ".csv"](path)
    except AffectmapError as error:
        if kind:
            raise
        raise AffectmapError(
            f"{error} It is read as a table, since it is not TextGrid, ELAN, SRT, WebVTT, Whisper's JSON, "
            "Audacity's labels, RTTM or Kaldi's segments."
        ) from None
