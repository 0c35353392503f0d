"""Kaldi data directories: their tables, and reading one as a corpus."""

import shlex
from pathlib import Path

from affectmap.corpora.corpus import UNKNOWN_SPEAKER, Corpus, Utterance
from affectmap.corpora.emotions import emotion_named
from affectmap.corpora.table import Row
from affectmap.errors import AffectmapError
from affectmap.kaldi.tables import numbered_lines, read_table
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST


def timed(row: Row, start: float | None, end: float | None, utterance: Utterance) -> Utterance:
    if start is None or end is None or not 0 <= start < end < 1e7:
        raise row.fault("start", "expected a start of 0 or more and a later end, in seconds.")
    utterance.start, utterance.end = start, end
    return utterance


def read_segments(path: Path) -> list[Utterance]:
    """A Kaldi segments file. Each `file` is a recording's id, for the caller to resolve."""
    utterances: dict[str, Utterance] = {}
    for number, key, value in numbered_lines(path):
        row = Row(path, number, dict(zip(("recording", "start", "end"), value.split(), strict=False)))
        if len(value.split()) != 3:
            raise AffectmapError(f"{path}, line {number}: expected 'utterance recording start end'.")
        to_the_end = row.number("end") == -1
        segment = timed(row, row.number("start"), 1e7 - 1 if to_the_end else row.number("end"), Utterance(""))
        segment.file, segment.id, segment.end = row["recording"], key, None if to_the_end else segment.end
        if utterances.setdefault(key, segment) != segment:
            raise AffectmapError(f"{path}, line {number}: '{key}' is listed twice with different values. Keep one.")
    return list(utterances.values())


def _resolve(entry: str, folder: Path) -> tuple[str, bool]:
    """Kaldi takes relative paths from the recipe's folder, which is usually two above the data directory."""
    if entry.endswith("|"):
        return entry[:-1].strip(), True
    if entry.rpartition(":")[2].isdecimal() and not Path(entry).exists():
        return f"wav-copy {shlex.quote(entry)} -", True
    if entry.startswith("/"):
        return entry, False
    candidates = (str(base / entry) for base in (Path(), folder, folder.absolute().parent.parent))
    return next((path for path in candidates if Path(path).exists()), entry), False


def read_data_dir(folder: Path) -> Corpus:
    """Labels come from the optional tables utt2emotion, utt2activation, utt2valence and utt2dominance."""
    sources = {key: _resolve(entry, folder) for key, entry in read_table(folder / "wav.scp").items()}
    segments = folder / "segments"
    utterances = read_segments(segments) if segments.is_file() else [Utterance(key, id=key) for key in sources]
    if not utterances:
        raise AffectmapError(f"{folder} lists no utterances. Add lines to its wav.scp, and to segments if it has one.")
    names = ("utt2spk", "spk2gender", "text", "utt2emotion", "utt2lang")
    speakers, sexes, texts, emotions, languages = (read_table(folder / name) for name in names)
    corpus = Corpus(utterances=utterances)
    for utterance in utterances:
        if utterance.file not in sources:
            raise AffectmapError(f"{segments}: wav.scp has no recording '{utterance.file}'. Run 'affectmap data fix'.")
        utterance.file, utterance.is_pipe = sources[utterance.file]
        utterance.speaker = speakers.get(utterance.id, UNKNOWN_SPEAKER)
        utterance.sex = sexes.get(utterance.speaker, "")
        utterance.text = texts.get(utterance.id, "")
        utterance.language = languages.get(utterance.id, "")
        utterance.emotion = emotion_named(emotions.get(utterance.id, "")) or ""
    by_id = {utterance.id: utterance for utterance in utterances}
    for key in sorted(speakers.keys() - by_id.keys()):
        corpus.skip(f"{key}.wav", f"it is in {folder / 'utt2spk'} but has no audio in wav.scp or segments")
    if strange := sorted({label for label in emotions.values() if not emotion_named(label)}):
        corpus.notes.append(f"unknown emotion labels, scored without a class: {', '.join(strange[:20])}")
    for dimension in DIMENSIONS:
        path = folder / f"utt2{dimension}"
        for number, key, value in numbered_lines(path) if path.is_file() else []:
            row = Row(path, number, {dimension: value})
            if (rating := row.number(dimension)) is not None and not LOWEST <= rating <= HIGHEST:
                raise row.fault(dimension, f"{rating:g} is outside 1..5. Map the ratings to that scale.")
            if key in by_id:
                setattr(by_id[key], dimension, rating)
    return corpus
