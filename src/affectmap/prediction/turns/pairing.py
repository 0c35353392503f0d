"""Giving each recording its turns."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from affectmap.audio.source import Span, UnusableAudio
from affectmap.corpora.corpus import UNKNOWN_SPEAKER
from affectmap.errors import AffectmapError, describe_os_error, say
from affectmap.files import walk
from affectmap.prediction.inputs import Input
from affectmap.prediction.turns.formats import SUFFIXES, read_turns
from affectmap.prediction.turns.names import match
from affectmap.prediction.turns.tables import IN_MEMORY, turns_in_memory
from affectmap.prediction.turns.turn import Turn, TurnList

SUBTITLE_LANGUAGE = re.compile(r"\.[a-z]{2}(-[A-Za-z]{2,4})?(?=\.(srt|vtt)$)")


def with_turns(recordings: Sequence[Input], turns: Any, tiers: Sequence[str] = ()) -> list[Input]:
    """Replace each recording by its turns, from a file, a folder of files, or a table in memory."""
    if segment := next((each for each in recordings if each.span != Span()), None):
        raise AffectmapError(f"{segment.file} is already cut into segments. Give whole recordings with the turns.")
    if not isinstance(turns, str | os.PathLike):
        if tiers:
            raise AffectmapError("tiers= chooses from a TextGrid or an ELAN file, and turns= is not one.")
        return list(_from_one(recordings, turns_in_memory(turns), IN_MEMORY))
    if (path := Path(turns)).is_dir():
        return list(_from_folder(recordings, path, tiers))
    try:
        return list(_from_one(recordings, read_turns(path, tiers), str(path)))
    except OSError as error:
        raise AffectmapError(f"cannot read the turns in {describe_os_error(error)}. Check the path.") from None


def _unscored(recording: Input, reason: str, status: str = "error") -> Input:
    return replace(recording, fault=UnusableAudio(reason.removesuffix("."), status))


def _unmatched(recording: Input, candidates: list[str], source: object) -> Input:
    if candidates:
        doubt = f"'{candidates[0]}' fits another recording as well" if len(set(candidates)) == 1 else "several fit it"
        return _unscored(recording, f"of the names in {source}, {doubt}; put each one's folder in front of its name")
    if not (recording.held or recording.is_pipe or os.path.exists(recording.recording.place[0])):  # noqa: PTH110
        return recording  # its row will say that it is missing
    return _unscored(recording, f"there are no turns for it in {source}", "no_speech")


def _none_fits(source: object, names: Sequence[str], recordings: Sequence[Input]) -> AffectmapError:
    return AffectmapError(
        f"{source} has turns for another recording ({', '.join(names[:5])}), and none for {recordings[0].file}"
        f"{' or the others' * (len(recordings) > 1)}. Turns and recordings pair by name, so rename one of them."
    )


def _by_recording(turns: list[Turn]) -> dict[str, list[Turn]]:
    grouped = defaultdict(list)
    for turn in turns:
        grouped[turn.recording].append(turn)
    named = list(filter(None, grouped))
    return {named[0]: turns} if len(named) == 1 else grouped


def _from_one(recordings: Sequence[Input], listed: TurnList, source: str) -> Iterator[Input]:
    turns_of = _by_recording(listed.turns) or {"": []}
    if len(turns_of) == len(recordings) == 1 and ("" in turns_of or recordings[0].held):
        yield from _cut(recordings[0], listed.turns, listed, source)
        return
    if "" in turns_of and len(turns_of) > 1:
        raise AffectmapError(f"{source} names the recording of some turns, but not of all. Fill in the others.")
    if "" in turns_of:
        if source == IN_MEMORY:
            raise AffectmapError("with several recordings, turns= needs a 'file' column that says whose each turn is.")
        turns_of = {_named_after(Path(source).name): listed.turns}
    matches = match(turns_of, recordings)
    if listed.turns and recordings and not any(matches):
        raise _none_fits(source, list(turns_of), recordings)
    for recording, names in zip(recordings, matches, strict=True):
        if len(names) == 1:
            yield from _cut(recording, turns_of[names[0]], listed, source)
        else:
            yield _unmatched(recording, names, source)
    _mention_unused(source, turns_of.keys() - {name for names in matches for name in names})


def _named_after(file: str) -> str:
    return SUBTITLE_LANGUAGE.sub("", file).rpartition(".")[0] or file


def _mention_unused(source: object, unused: set[str]) -> None:
    if unused:
        say(f"affectmap: {source}: {len(unused)} of its recordings were not given, such as '{min(unused)}'")


def _from_folder(recordings: Sequence[Input], folder: Path, tiers: Sequence[str]) -> Iterator[Input]:
    files_of = defaultdict(list)
    files = [file for file in map(Path, walk(folder)) if file.suffix.lower() in SUFFIXES]
    for file in sorted(files, key=lambda file: SUFFIXES.index(file.suffix.lower())):
        files_of[_named_after(str(file.relative_to(folder)))].append(file)
    if not files_of:
        raise AffectmapError(f"{folder} holds no files of turns. Their names end in: {' '.join(SUFFIXES)}.")
    matches = match(files_of, recordings)
    if recordings and not any(matches):
        raise _none_fits(folder, list(files_of), recordings)
    used = {name for names in matches for name in names}
    if several := [files_of[name][0] for name in sorted(used) if len(files_of[name]) > 1]:
        say(f"affectmap: {len(several)} recording(s) have several files of turns; one is used, such as {several[0]}")
    for recording, names in zip(recordings, matches, strict=True):
        if len(names) != 1:
            yield _unmatched(recording, names, folder)
            continue
        path = files_of[names[0]][0]
        recording = replace(recording, turns_file=str(path))
        try:
            yield from list(_from_one([recording], read_turns(path, tiers), str(path)))
        except AffectmapError as error:
            yield _unscored(recording, str(error))
        except OSError as error:
            yield _unscored(recording, f"cannot read its turns in {describe_os_error(error)}")
    _mention_unused(folder, files_of.keys() - used)


def _offset(recording: Input, listed: TurnList, source: str) -> float:
    if not listed.offsets:
        return 0.0
    (names,) = match(listed.offsets, [recording])
    name = names[0] if names else next(iter(listed.offsets))
    if not names and not recording.held:
        say(f"affectmap: {source} was made for {name}, and is applied to {recording.file}")
    return listed.offsets[name]


def _cut(recording: Input, turns: list[Turn], listed: TurnList, source: str) -> Iterator[Input]:
    if not turns:
        yield _unmatched(recording, [], source)
    offset = _offset(recording, listed, source)
    for turn in turns:
        has_times = turn.end is not None or not turn.fault
        yield replace(
            recording,
            start=round(turn.start + offset, 9) if has_times else 0.0,
            end=None if turn.end is None else round(turn.end + offset, 9),
            speaker=turn.speaker or recording.speaker or UNKNOWN_SPEAKER,
            speaker_is_local=bool(turn.speaker) and not listed.speakers_are_shared,
            text=turn.text,
            channel=turn.channel or recording.channel,
            id=turn.id,
            extras=recording.extras | turn.extras,
            fault=turn.fault,
        )
