"""Validating, fixing, splitting, subsetting and combining Kaldi data directories."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from affectmap.corpora.datadir import NO_LANGUAGE, read_segments
from affectmap.errors import AffectmapError
from affectmap.files import atomic_folder, digest_of_files, read_text, write_text
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.tables import Table, numbered_lines, spk2utt_of
from affectmap.outputs import Owned

Key = TypeVar("Key")


def _read(folder: Path) -> DataDir:
    if not (folder / "utt2spk").is_file():
        raise AffectmapError(f"{folder} is not a data directory: it needs a wav.scp and an utt2spk.")
    if (folder / "segments").is_file():
        read_segments(folder / "segments")
    return DataDir.read(folder)


def _write_new(data: DataDir, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise AffectmapError(f"{folder} already has files in it. Name a new folder, or remove this one.")
    with atomic_folder(folder) as draft:
        data.write(draft)
        for conf in data.folder.glob("conf/*.conf"):
            write_text(draft / "conf" / conf.name, read_text(conf))


def problems(folder: Path) -> Iterator[str]:
    data = _read(folder)
    complete = data.only(data.complete_utterances())
    for name, table in data.tables.items():
        entries = numbered_lines(folder / name)
        if unsorted := next((line for (_, before, _), (line, key, _) in pairwise(entries) if before >= key), None):
            yield f"{folder / name}, line {unsorted}: the keys are not unique and in byte order"
        if extra := sorted(table.keys() - complete.tables[name].keys()):
            yield f"{folder / name}: {len(extra)} key(s), such as '{extra[0]}', are missing from another table"
    speakers = data.tables["utt2spk"]
    if not speakers:
        yield f"{folder / 'utt2spk'} is empty"
    if [
        (key, value.split())
        for _, key, value in (numbered_lines(folder / "spk2utt") if (folder / "spk2utt").is_file() else [])
    ] != [(key, value.split()) for key, value in sorted(spk2utt_of(speakers).items())]:
        yield f"{folder / 'spk2utt'} is not the sorted inverse of utt2spk"
    if any(speakers[before] > speakers[after] for before, after in pairwise(sorted(speakers))):
        yield (
            f"{folder / 'utt2spk'} is not also sorted by speaker: start each utterance's id with its speaker's and '-'"
        )


def fix(folder: Path) -> tuple[list[str], Path]:
    """Sort, and drop utterances that some table lacks. Returns those, and where the old tables are kept."""
    data = _read(folder)
    if not (complete := data.complete_utterances()):
        raise AffectmapError(
            f"no utterance of {folder} is in all of its tables, so nothing was changed. Check the ids."
        )
    (folder / ".backup").mkdir(exist_ok=True)
    backup = Path(mkdtemp(prefix="", dir=folder / ".backup"))
    for name in (*data.tables, "spk2utt"):
        if (folder / name).exists():
            shutil.copyfile(folder / name, backup / name)
    data.only(complete).write(folder)
    listed = {*data.utterances, *data["utt2spk"]}
    return sorted(listed - complete), backup


def _read_complete(folder: Path) -> DataDir:
    data = _read(folder)
    if incomplete := {*data.utterances, *data["utt2spk"]} - data.complete_utterances():
        raise AffectmapError(f"{folder}: '{min(incomplete)}' is missing from a table. Run 'affectmap data fix' first.")
    return data


def split(folder: Path, count: int) -> list[Path]:
    """Split by utterance, so that there may be more parts than speakers."""
    data = _read_complete(folder)
    utterances = data.utterances
    count = min(count, len(utterances))
    with Owned(folder / f"split{count}utt").publishing("split", whole=True) as draft:
        for part in range(count):
            data.only(utterances[part * len(utterances) // count : (part + 1) * len(utterances) // count]).write(
                draft / str(part + 1)
            )
    return [folder / f"split{count}utt" / str(part + 1) for part in range(count)]


def subset(
    source: Path, target: Path, *, count: int | None, utterance_list: Path | None, speaker_list: Path | None
) -> int:
    data = _read_complete(source)
    kept, speakers = data.utterances, data.tables["utt2spk"]
    for path, name_of in ((utterance_list, str), (speaker_list, speakers.__getitem__)):
        if path:
            wanted = {key for _, key, _ in numbered_lines(path)}
            if absent := wanted - set(map(name_of, data.utterances)):
                raise AffectmapError(
                    f"{path} lists '{min(absent)}', which is not in {source}. Remove it from the list."
                )
            kept = [utterance for utterance in kept if name_of(utterance) in wanted]
    kept = evenly_thinned(kept, count or len(kept))
    if not kept:
        raise AffectmapError(f"no utterance of {source} is left. Check the lists.")
    _write_new(data.only(kept), target)
    return len(kept)


def evenly_thinned(keys: Sequence[Key], count: int) -> list[Key]:
    return [keys[index * len(keys) // count] for index in range(count)] if count < len(keys) else list(keys)


def combine(target: Path, sources: Sequence[Path]) -> list[str]:
    """Returns the names of the tables that only some sources have. Kaldi's own are left out; labels are kept."""
    parts = [_read_complete(source) for source in sources]
    if any("segments" in part.tables for part in parts):
        for part in parts:
            part.tables.setdefault("segments", {key: f"{key} 0 -1" for key in part.utterances})
    names = {name for part in parts for name in part.tables}
    left_out = sorted(
        name
        for name in names
        if name.endswith((".scp", "2dur", "2num_frames")) and any(name not in part.tables for part in parts)
    )
    tables: dict[str, Table] = {name: {} for name in names.difference(left_out)}
    for part in parts:  # Kaldi wants these whole
        for name, nothing in (("text", '""'), ("utt2lang", NO_LANGUAGE), ("utt2uniq", None)):
            if name in tables and name not in part.tables:
                part.tables[name] = {key: nothing or key for key in part.utterances}
    for source, part in zip(sources, parts, strict=True):
        for name in tables.keys() & part.tables.keys():
            for key, value in part.tables[name].items():
                if tables[name].setdefault(key, value) != value:
                    raise AffectmapError(f"{source / name}: '{key}' means something else in another source. Rename it.")
    confs = {digest_of_files(source.glob("conf/*.conf")) for source in sources}
    _write_new(DataDir(tables, sources[0] if len(confs) == 1 else target), target)
    return left_out
