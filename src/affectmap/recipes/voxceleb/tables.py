"""The Kaldi tables through which the stages talk. They hold absolute paths, and jobs get paths in the work folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from affectmap.errors import AffectmapError
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.tables import Table, read_table, write_table
from affectmap.recipes.voxceleb.examples import Archives
from affectmap.recipes.voxceleb.features import Analysed, Selected

Row = TypeVar("Row", Analysed, Selected)

TABLE_OF_FIELD = {
    "speaker": "utt2spk",
    "original": "utt2uniq",
    "wav": "wav.scp",
    "features": "feats.scp",
    "vad": "vad.scp",
    "frames": "utt2num_frames",
    "voiced_frames": "utt2num_voiced_frames",
}
LOCATIONS, COUNTS = ("features", "vad"), ("frames", "voiced_frames")
DIAGNOSTIC_ARCHIVES = ("training_sample", "held_out")


def write_locations(path: Path, locations: Table, work: str) -> None:
    write_table(path, {key: Path(work, location) for key, location in locations.items()})


def read_locations(path: Path, work: str) -> Table:
    return {key: location.removeprefix(f"{work}/") for key, location in read_table(path).items()}


def write_rows(folder: Path, kind: type[Row], rows: Sequence[Row], work: str) -> None:
    """As a data directory."""

    def column(field: str) -> Table:
        texts = ((row.id, str(getattr(row, field))) for row in rows)
        return {key: f"{work}/{text}" if field in LOCATIONS else text for key, text in texts}

    DataDir({TABLE_OF_FIELD[field]: column(field) for field in kind._fields[1:]}).write(folder)


def read_rows(folder: Path, kind: type[Row], work: str) -> list[Row]:
    names = {field: TABLE_OF_FIELD[field] for field in kind._fields[1:]}
    data = DataDir({name: read_table(folder / name) for name in names.values()}, folder)
    keys = data.utterances

    def column(field: str) -> Iterable[Any]:
        if keys:  # there may be no copies
            data.require_agreement(names[field])
        texts = [data[names[field]][key] for key in keys]
        if field not in COUNTS:
            return (text.removeprefix(f"{work}/") for text in texts) if field in LOCATIONS else texts
        if odd := next((text for text in texts if not text.isdecimal()), None):
            raise AffectmapError(f"{folder / names[field]} has '{odd}' for a number of frames. Correct it.")
        return map(int, texts)

    return [kind(*values) for values in zip(keys, *map(column, names), strict=True)]


def write_archives(folder: Path, archives: Archives, work: str) -> None:
    paths = {name: getattr(archives, name) for name in DIAGNOSTIC_ARCHIVES}
    paths |= {f"training-{number:06}": path for number, path in enumerate(archives.training, 1)}
    write_locations(folder / "archives.scp", paths, work)
    write_table(folder / "info", {"speakers": archives.speakers})


def read_archives(folder: Path, work: str) -> Archives:
    paths = {name: Path(path) for name, path in read_locations(folder / "archives.scp", work).items()}
    speakers = read_table(folder / "info").get("speakers", "")
    if not paths.keys() > set(DIAGNOSTIC_ARCHIVES) or not speakers.isdecimal():
        raise AffectmapError(f"{folder} lacks an archive, or the number of speakers. Delete it, and make it again.")
    training_sample, held_out = map(paths.pop, DIAGNOSTIC_ARCHIVES)
    return Archives(list(paths.values()), training_sample, held_out, int(speakers))
