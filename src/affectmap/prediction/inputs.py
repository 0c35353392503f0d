"""From the PATHs that a user gives to a list of utterances, in the order given."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from affectmap.audio.source import is_audio_name
from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.corpora.datadir import read_data_dir, read_segments, timed
from affectmap.corpora.manifest import read_manifest
from affectmap.corpora.table import Row
from affectmap.errors import AffectmapError, say
from affectmap.files import walk
from affectmap.kaldi.tables import is_data_dir, numbered_lines

PathLike = str | os.PathLike[str]
MANIFEST_SUFFIXES = (".csv", ".tsv")


def _audio_in(folder: Path) -> Corpus:
    files = list(walk(folder))
    corpus = Corpus(utterances=[Utterance(file) for file in files if is_audio_name(file)])
    if not corpus.utterances:
        raise AffectmapError(f"{folder} holds no audio files. A file with an unusual suffix can be named directly.")
    if others := Counter(Path(file).suffix or "no suffix" for file in files if not is_audio_name(file)):
        kinds = ", ".join(suffix for suffix, _ in others.most_common(5))
        corpus.notes.append(f"passed over {others.total()} file(s) not named like audio ({kinds})")
    return corpus


def list_utterances(paths: Iterable[PathLike], *, with_ratings: bool = False) -> list[Utterance]:
    utterances = []
    for given in paths:
        path = Path(given)
        if not os.fspath(given):
            raise AffectmapError("a path is empty. Name a file, a folder, a manifest or a Kaldi data directory.")
        if os.path.isdir(path):  # noqa: PTH112 (false, not an exception, for a name that is too long)
            corpus = read_data_dir(path) if is_data_dir(path) else _audio_in(path)
        elif path.suffix.lower() in MANIFEST_SUFFIXES:
            corpus = read_manifest(path, with_ratings=with_ratings)
        else:
            corpus = Corpus(utterances=[Utterance(os.fspath(given))])
        for note in (*corpus.notes, *(f"{each.utterance}: {each.reason}" for each in corpus.skipped)):
            say(f"affectmap: {path}: {note}")
        utterances += corpus.utterances
    return utterances


def _read_rttm(path: Path) -> list[Utterance]:
    turns = []
    for number, kind, rest in numbered_lines(path):
        if kind.upper() == "SPEAKER":
            if len(fields := rest.split()) < 7:
                raise AffectmapError(f"{path}, line {number}: an RTTM SPEAKER line has at least eight fields.")
            row = Row(path, number, {"start": fields[2], "duration": fields[3]})
            start, duration = row.number("start"), row.number("duration")
            end = None if start is None or duration is None else round(start + max(duration, 1e-6) * (duration >= 0), 6)
            turns.append(timed(row, start, end, Utterance(fields[0], speaker=fields[6])))
    return turns


def _read_turns(path: Path) -> list[Utterance]:
    if any(kind.upper() == "SPEAKER" for _, kind, _ in numbered_lines(path)):
        return _read_rttm(path)
    speakers_file = path.with_name("utt2spk")
    speakers = {key: value for _, key, value in numbered_lines(speakers_file)} if speakers_file.is_file() else {}
    # Without an utt2spk, follow Kaldi's convention that an id starts with its speaker.
    return [replace(turn, speaker=speakers.get(turn.id, turn.id.partition("-")[0])) for turn in read_segments(path)]


def with_turns(recordings: list[Utterance], path: Path) -> list[Utterance]:
    """Replace each recording by its turns. A recording is known by its id or by its file's name."""
    turns_of = defaultdict(list)
    for turn in _read_turns(path):
        turns_of[turn.file].append(turn)
    if not turns_of:
        raise AffectmapError(f"{path} lists no turns. Give an RTTM file or a Kaldi segments file.")
    utterances, used = [], set()
    for recording in recordings:
        names = [recording.id, Path(recording.file).stem, Path(recording.file).name, recording.file]
        if len(recordings) == len(turns_of) == 1:
            names += turns_of
        if (name := next((name for name in names if name in turns_of), None)) is None or name in used:
            problem = "no turns" if name is None else "one name for two recordings, so no turns of its own"
            raise AffectmapError(
                f"{path} has {problem} for {recording.file}. It names: {', '.join(list(turns_of)[:5])}."
            )
        used.add(name)
        utterances += [
            replace(recording, start=turn.start, end=turn.end, speaker=turn.speaker, id=turn.id)
            for turn in turns_of[name]
        ]
    if unused := turns_of.keys() - used:
        say(f"affectmap: {path}: {len(unused)} of its recordings were not given, such as '{min(unused)}'")
    return utterances
