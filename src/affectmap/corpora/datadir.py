"""A corpus as a Kaldi data directory, and back. docs/data-directories.md lists the tables."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from affectmap.corpora.corpus import UNKNOWN_SPEAKER, Corpus, Skipped, Utterance, speaker_keys
from affectmap.corpora.emotions import class_named, review_own_classes
from affectmap.corpora.table import Row
from affectmap.errors import AffectmapError
from affectmap.files import digest, read_json, write_json
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.tables import Table, numbered_lines
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

ABOUT = "corpus.json"  # what is true of the corpus as a whole
SET_ASIDE = "skipped"  # a data directory inside, of the utterances whose audio could not be used
NO_LANGUAGE = "und"  # ISO 639's, since Kaldi wants every utterance in utt2lang
TEXT_TABLES = {"emotion": "utt2emotion", "group": "utt2group", "split": "utt2split", "text": "text", "sex": "utt2sex"}
JSON_TABLES = {"raters": "utt2raters", "extras": "utt2extras"}
ORIGIN_TABLES = ("utt2source", "utt2span", "utt2channel")


def _quoted(text: str) -> str:
    """A value that a table's line would not give back is written as a JSON string."""
    return text if text.isprintable() and text == text.strip() and text[:1] not in ('"', "") else json.dumps(text)


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(value))
    return value


def _row(path: Path, key: str, **cells: str) -> Row:
    """For an error: only then is the line's number looked for."""
    lines = numbered_lines(path) if path.is_file() else []
    return Row(path, next((number for number, each, _ in lines if each == key), 0), cells)


def timed(row: Row, start: float | None, end: float | None, utterance: Utterance) -> Utterance:
    if start is None or end is None or not 0 <= start < end < 1e7:
        raise row.fault("start", "expected a start of 0 or more and a later end, in seconds.")
    utterance.start, utterance.end = start, end
    return utterance


def _with_span(row: Row, utterance: Utterance) -> Utterance:
    to_the_end = row.number("end") == -1
    timed(row, row.number("start"), 1e7 - 1 if to_the_end else row.number("end"), utterance)
    utterance.end = None if to_the_end else utterance.end
    return utterance


def read_segments(path: Path) -> list[Utterance]:
    """A Kaldi segments file. Each `file` is a recording's id, for the caller to resolve."""
    utterances: dict[str, Utterance] = {}
    for number, key, value in numbered_lines(path):
        row = Row(path, number, dict(zip(("recording", "start", "end", "channel"), value.split(), strict=False)))
        if len(value.split()) not in (3, 4) or not (row["channel"] or "0").isdecimal():
            raise AffectmapError(f"{path}, line {number}: expected 'utterance recording start end [channel]'.")
        channel = int(row["channel"]) + 1 if row["channel"] else None  # Kaldi counts from 0
        segment = _with_span(row, Utterance(row["recording"], id=key, channel=channel))
        if utterances.setdefault(key, segment) != segment:
            raise AffectmapError(f"{path}, line {number}: '{key}' is listed twice with different values. Keep one.")
    return list(utterances.values())


def _resolve(entry: str, folder: Path) -> tuple[str, bool]:
    """Kaldi takes relative paths from the recipe's folder, which is usually two above the data directory."""
    if entry.endswith("|"):
        return entry[:-1].strip(), True
    if entry.startswith("/"):
        return entry, False
    archive, _, offset = entry.rpartition(":")
    for base in (Path(), folder, folder.absolute().parent.parent):
        if os.path.lexists(base / entry) or (offset.isdecimal() and os.path.lexists(base / archive)):
            return str(base / entry), False
    return entry, False


def audio_of(data: DataDir) -> list[Utterance]:
    """Each utterance with the audio that wav.scp and segments give it, and no labels."""
    sources = {key: _resolve(entry, data.folder) for key, entry in data["wav.scp"].items()}
    segments = data.folder / "segments"
    if "segments" in data.tables:
        utterances = [each for each in read_segments(segments) if each.id in data["segments"]]
    else:
        utterances = [Utterance(key, id=key) for key in data[data.listing]]
    for utterance in utterances if "wav.scp" in data.tables else ():
        if utterance.file not in sources:
            raise AffectmapError(f"{segments}: wav.scp has no recording '{utterance.file}'. Run 'affectmap data fix'.")
        utterance.file, utterance.is_pipe = sources[utterance.file]
    return utterances


def conditioned_name(origin: Utterance) -> str:
    """The name of a conditioned file. It ties a line of wav.scp to utt2source: edit either, and wav.scp wins."""
    end = None if origin.end is None else float(origin.end)
    return f"{digest(origin.file, origin.is_pipe, float(origin.start), end, origin.channel)}.wav"


def _origin(data: DataDir, key: str) -> Utterance:
    entry = data["utt2source"][key]
    is_pipe = entry.endswith("|")
    origin = Utterance(_unquoted(entry[:-2] if is_pipe else entry), id=key, is_pipe=is_pipe)
    try:
        if key in data["utt2span"]:
            start, end = map(float, data["utt2span"][key].split())
            origin.start, origin.end = start, None if end == -1 else end
        origin.channel = int(data["utt2channel"][key]) if key in data["utt2channel"] else None
    except ValueError:
        raise AffectmapError(f"{data.folder}: '{key}' has no numbers in utt2span or utt2channel. Correct it.") from None
    return origin


def origins_of(data: DataDir) -> list[Utterance]:
    """As `audio_of`, but conditioned audio gives way to the recording that it was made from."""
    utterances = audio_of(data)
    for index, each in enumerate(utterances):
        if each.id in data["utt2source"] and "segments" not in data.tables:
            origin = _origin(data, each.id)
            if "wav.scp" not in data.tables or each.file.endswith(conditioned_name(origin)):
                origin.checksum, _, origin.recording_checksum = data["utt2checksum"].get(each.id, "").partition(" ")
                utterances[index] = origin
    return utterances


def origin_tables(utterances: Iterable[Utterance]) -> dict[str, Table]:
    tables: dict[str, Table] = {name: {} for name in ORIGIN_TABLES}
    for each in utterances:
        file = json.dumps(each.file) if each.file.endswith("|") else _quoted(each.file)
        tables["utt2source"][each.id] = f"{file} |" if each.is_pipe else file
        if each.start or each.end is not None:
            tables["utt2span"][each.id] = f"{each.start} {-1 if each.end is None else each.end}"
        if each.channel:
            tables["utt2channel"][each.id] = str(each.channel)
    return {name: table for name, table in tables.items() if table}


def _rating(data: DataDir, dimension: str, key: str) -> float | None:
    value = data[f"utt2{dimension}"][key]
    with suppress(ValueError):
        if LOWEST <= float(value) <= HIGHEST:
            return float(value)
    path = data.folder / f"utt2{dimension}"
    with suppress(AffectmapError):
        if (rating := Row(path, 0, {dimension: value}).number(dimension)) is None or LOWEST <= rating <= HIGHEST:
            return rating
    row = _row(path, key, **{dimension: value})
    raise row.fault(dimension, f"{row.number(dimension):g} is outside 1..5. Map the ratings to that scale.")


def _json_object(data: DataDir, name: str, key: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(data[name][key]), dict):
            return value
    raise _row(data.folder / name, key).fault(name, "expected one JSON object. Correct the line, or delete it.")


def labelled_utterances(data: DataDir) -> list[Utterance]:
    utterances = origins_of(data)
    for utterance in utterances:
        key = utterance.id
        speaker = data["utt2spk"].get(key, UNKNOWN_SPEAKER)
        utterance.speaker = _unquoted(data["spk2name"].get(speaker, speaker))
        for field, name in TEXT_TABLES.items():
            setattr(utterance, field, _unquoted(data[name].get(key, "")))
        utterance.emotion = class_named(utterance.emotion)
        utterance.sex = utterance.sex or data["spk2gender"].get(speaker, "")
        language = _unquoted(data["utt2lang"].get(key, ""))
        utterance.language = "" if language == NO_LANGUAGE else language
        for dimension in DIMENSIONS:
            if key in data[f"utt2{dimension}"]:
                setattr(utterance, dimension, _rating(data, dimension, key))
        for field, name in JSON_TABLES.items():
            if key in data[name]:
                setattr(utterance, field, _json_object(data, name, key))
    return utterances


def read_data_dir(folder: Path) -> Corpus:
    """Anyone's data directory, as a corpus."""
    data = DataDir.read(folder)
    corpus = Corpus(utterances=labelled_utterances(data))
    if not corpus.utterances:
        raise AffectmapError(f"{folder} lists no utterances. Add lines to its wav.scp, and to segments if it has one.")
    for key in sorted(data["utt2spk"].keys() - data[data.listing].keys()):
        corpus.skip(f"{key}.wav", f"it is in {folder / 'utt2spk'} but has no audio in wav.scp or segments")
    review_own_classes(corpus)
    return corpus


def _speaker_tables(utterances: list[Utterance]) -> dict[str, Table]:
    """A speaker goes by the key that starts its ids. Where the ids are the user's own, so are the names."""
    keys = speaker_keys(utterances)
    for each in utterances:
        if not each.id.startswith(f"{keys[each.speaker]}-") and _quoted(each.speaker).split() == [each.speaker]:
            keys[each.speaker] = each.speaker
    tables = {
        "utt2spk": {each.id: keys[each.speaker] for each in utterances},
        "spk2name": {key: _quoted(name) for name, key in keys.items() if key != name},
    }
    sexes = {(keys[each.speaker], each.sex) for each in utterances}
    if len(sexes) == len(keys) and all(sex in ("m", "f") for _, sex in sexes):  # all that Kaldi allows in spk2gender
        tables |= {"spk2gender": dict(sexes), "utt2sex": {}}
    return tables


def data_dir_of(corpus: Corpus) -> DataDir:
    """Every table but wav.scp, which conditioning adds."""
    utterances = corpus.utterances

    def given(field: str) -> Iterable[tuple[str, Any]]:
        return ((each.id, value) for each in utterances if (value := getattr(each, field)))

    tables = {name: {key: _quoted(value) for key, value in given(field)} for field, name in TEXT_TABLES.items()}
    tables["utt2lang"] = {key: _quoted(value) for key, value in given("language")}
    for name, nothing in (("text", '""'), ("utt2lang", NO_LANGUAGE)):  # Kaldi wants these whole
        tables[name] = tables[name] and {each.id: nothing for each in utterances} | tables[name]
    tables |= {f"utt2{name}": {key: str(value) for key, value in given(name)} for name in DIMENSIONS}
    tables |= {name: {key: json.dumps(value) for key, value in given(field)} for field, name in JSON_TABLES.items()}
    tables |= _speaker_tables(utterances) | origin_tables(utterances)
    return DataDir({name: table for name, table in tables.items() if table}, Path(corpus.root))


def write_about(folder: Path, corpus: Corpus) -> None:
    about = {name: getattr(corpus, name) for name in ("name", "root", "expected", "notes", "skipped")}
    write_json(folder / ABOUT, about)


def read_about(folder: Path) -> Corpus:
    """A corpus without its utterances. It is empty for a directory that a user made."""
    if not (folder / ABOUT).is_file():
        return Corpus()
    about = read_json(folder / ABOUT)
    try:
        skipped = [Skipped(*fields) for fields in about["skipped"]]
        return Corpus(about["name"], about["root"], [], skipped, about["notes"], about["expected"])
    except (KeyError, TypeError):
        return Corpus()


def read_set_aside(folder: Path, usable: Iterable[str]) -> DataDir:
    """The utterances that conditioning left out of `folder`, unless a user has put them back."""
    if not (folder / SET_ASIDE / "utt2reason").is_file():
        return DataDir({"utt2spk": {}})
    aside = DataDir.read(folder / SET_ASIDE)
    return aside.only(aside["utt2spk"].keys() - set(usable))


def reasons_of(aside: DataDir) -> list[Skipped]:
    outcomes = ((each, aside["utt2reason"].get(each.id, "error").partition(" ")) for each in origins_of(aside))
    return sorted(Skipped(each.id, each.file, status, _unquoted(reason)) for each, (status, _, reason) in outcomes)


def reason_line(skipped: Skipped) -> str:
    return f"{skipped.status} {_quoted(skipped.reason)}"
