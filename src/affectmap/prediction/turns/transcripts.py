"""Turns in subtitles, and in the JSON of speech recognisers."""

import html
import json
import re
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from affectmap.corpora.times import parse_time
from affectmap.errors import AffectmapError
from affectmap.files import read_text
from affectmap.prediction.turns.tiers import could_be_a_name
from affectmap.prediction.turns.turn import Turn, TurnList

VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]+)>")
MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|\{\\[^{}]*\}")
BEFORE_CUE = re.compile(r"^(?=[ \t]*(?:-?\d\S* *-->|\d+:\d\S* *[-–—]+ ?>))", re.MULTILINE)
AFTER_CUE = re.compile(r"\n\n|(?<=\S)\n\d+\n\Z|\n[ \t]+\n(?=\d+\n\Z)")  # then a note, or the next cue's number
WORD_TIME = re.compile(r"<[\d:.]+>")
NAME_IN_FRONT = re.compile(r"(?:- ?|>> ?)?(?:\[([^\[\]]+)\](:?) *(?=\S)|([^:!?\[\]]+)(:)(?: +|$))")


def read_subtitles(path: Path) -> TurnList:
    """SRT or WebVTT."""
    import pysubs2

    text = WORD_TIME.sub("", read_text(path))
    is_vtt = text.lstrip().startswith("WEBVTT")
    if not is_vtt and "-->" not in text:
        raise AffectmapError(f"{path} has no subtitles: no line gives times around '-->'. Export it again.")
    turns = []
    # One cue at a time, since the library takes a cue whose times it cannot read for more text of the one before.
    for number, cue in enumerate(BEFORE_CUE.split(text)[1:], 1):
        times, _, body = cue.partition("\n")
        body = AFTER_CUE.split(f"\n{body}", maxsplit=1)[0]
        with warnings.catch_warnings(action="ignore"):  # a cue that it cannot read gets an error row
            events = pysubs2.SSAFile.from_string(times, "vtt" if is_vtt and "," not in times[:16] else "srt")
        voices = dict.fromkeys(html.unescape(name).strip() for name in VOICE.findall(body))
        turn = Turn(speaker=" + ".join(voices), text=" ".join(html.unescape(MARKUP.sub("", body)).split()))
        start, end = (events[0].start / 1000, events[0].end / 1000) if events else (None, None)
        turns.append(turn.between(start, end, f"{path}, cue {number}"))
    _move_names_out_of_text([turn for turn in turns if not turn.speaker])
    return TurnList(turns)


def _move_names_out_of_text(turns: list[Turn]) -> None:
    """'Anna: yes' and '[Anna] yes' name a speaker where most cues begin so. Elsewhere 'Anna:' has to recur."""
    openings = [(turn, found) for turn in turns if (found := NAME_IN_FRONT.match(turn.text))]
    named = [(turn, found, (found[1] or found[3]).strip()) for turn, found in openings]
    named = [(turn, found, name) for turn, found, name in named if could_be_a_name(name)]
    uses = Counter(name for _, found, name in named if found[2] or found[4])
    for turn, found, name in named:
        if 2 * len(named) > len(turns) or (uses[name] > 1 and (name.istitle() or name.isupper())):
            turn.speaker, turn.text = name, turn.text[found.end() :]


def _times_of(segment: dict[str, Any]) -> tuple[float | None, float | None]:
    match segment:
        case {"offsets": {"from": int(start), "to": int(end)}}:  # whisper.cpp
            return start / 1000, end / 1000
        case {"timestamp": [start, end]} | {"start": start, "end": end}:
            return parse_time(str(start)), parse_time(str(end))
    return None, None


def read_json_transcript(path: Path) -> TurnList:
    """Whisper, WhisperX, whisper.cpp, the Transformers pipeline, or a bare list of such segments."""
    try:
        segments = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise AffectmapError(f"{path} is not valid JSON ({error}). Export it again.") from None
    if isinstance(segments, dict):
        segments = next((segments[key] for key in ("segments", "transcription", "chunks") if key in segments), None)
    if not isinstance(segments, list):
        raise AffectmapError(f"{path} has no list of 'segments', each with a start and an end, as Whisper writes.")
    turns = []
    for number, segment in enumerate(segments, 1):
        fields = segment if isinstance(segment, dict) else {}
        speaker, text = ("" if fields.get(key) is None else str(fields[key]).strip() for key in ("speaker", "text"))
        turns.append(Turn(speaker=speaker, text=text).between(*_times_of(fields), f"{path}, segment {number}"))
    return TurnList(turns)
