"""Turns as diarisers and Kaldi write them: RTTM, and `segments`."""

import re
from collections import defaultdict
from pathlib import Path

from affectmap.corpora.table import parse_number
from affectmap.kaldi.tables import numbered_lines, read_table
from affectmap.prediction.turns.turn import Turn, TurnList

NOTHING = "<NA>"
CHANNEL_LETTERS = {"A": 1, "B": 2}
# What may follow an RTTM speaker: a confidence and a look-ahead time. A whole number is part of a name.
RTTM_TRAILER = re.compile(r"<NA>|\d*\.\d+")


def _channel(field: str, first: int) -> int | None:
    return int(field) + 1 - first if field.isdecimal() and len(field) < 4 else CHANNEL_LETTERS.get(field.upper())


def _rttm_turn(fields: list[str], where: str) -> tuple[Turn, str]:
    """Names may hold spaces, so the fields are counted from the two that a SPEAKER line leaves empty."""
    empty = next((at for at in range(4, len(fields) - 1) if fields[at] == fields[at + 1] == NOTHING), 4)
    if len(fields) < empty + 3:
        return Turn(recording=" ".join(fields)).spoilt(f"{where}: a SPEAKER line has at least eight fields"), ""
    *name, channel, onset, length = fields[:empty]
    label = fields[empty + 2 :]
    for _ in range(2):
        if len(label) > 1 and RTTM_TRAILER.fullmatch(label[-1]):
            label.pop()
    recording, speaker = (" ".join(words).replace(NOTHING, "") for words in (name, label))
    start, duration = parse_number(onset), parse_number(length)
    end = None if start is None or duration is None else round(start + duration, 9)
    return Turn(speaker=speaker, recording=recording).between(start, end, where), channel


def read_rttm(path: Path) -> TurnList:
    lines = [(number, rest) for number, kind, rest in numbered_lines(path) if kind.upper() == "SPEAKER"]
    turns = [_rttm_turn(rest.split(), f"{path}, line {number}") for number, rest in lines]
    channels = defaultdict(set)
    for turn, channel in turns:
        if channel:
            channels[turn.recording].add(channel)
    for turn, channel in turns:
        if not channel:  # the line is cut short, so its row goes to the recording that it most likely meant
            turn.recording = max(channels, key=lambda name: len(name) * turn.recording.startswith(name), default="")
        # A diariser hears one mixed channel, and calls it 1 or 0 wherever the speech lies.
        # 'affectmap speech' means its channel, and names the speaker after it.
        elif (named := channels[turn.recording] - {NOTHING}) not in ({"0"}, {"1"}) or turn.speaker == "channel1":
            turn.channel = _channel(channel, first=0 if "0" in named else 1)
    return TurnList([turn for turn, _ in turns])


def _speaker_in(key: str, recording: str) -> str:
    """By Kaldi's convention an id starts with its speaker, or with its recording where speakers are unknown."""
    kept = len(recording) if "-" in recording and key.startswith(recording) else 0
    return key[:kept] + key[kept:].partition("-")[0]


def read_segments(path: Path) -> TurnList:
    """Speakers and text come from `utt2spk` and `text` beside it. Kaldi counts channels from 0."""
    speakers, texts = (read_table(path.with_name(name)) for name in ("utt2spk", "text"))
    turns = []
    for number, key, rest in numbered_lines(path):
        recording, start, end, channel, surplus, *_ = *rest.split(), *[""] * 5
        speaker, where = speakers.get(key) or _speaker_in(key, recording), f"{path}, line {number}"
        turn = Turn(speaker=speaker, text=texts.get(key, ""), channel=_channel(channel, 0), recording=recording, id=key)
        if surplus or (channel and not turn.channel):
            turn.spoilt(f"{where}: expected 'utterance recording start end', and perhaps a channel")
        elif parse_number(end) == -1 and (seconds := parse_number(start)) is not None:
            turn.between(seconds, seconds + 1, where).end = None
        else:
            turn.between(parse_number(start), parse_number(end), where)
        turns.append(turn)
    return TurnList(turns, speakers_are_shared=True)
