"""Format 1 of an extractor's folder. Saved models depend on every name here, so the classes in memory may change."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from affectmap.errors import AffectmapError
from affectmap.files import digest, digest_of_files, read_json, write_json
from affectmap.kaldi.frontend import FrontEnd

FORMAT_VERSION = 1
DESCRIPTION = "extractor.json"
# Each key of extractor.json, with its type and the value that a stock Kaldi folder implies.
SCHEMA: dict[str, tuple[type, Any]] = {
    "name": (str, None),
    "kind": (str, "xvector"),
    "normalise": (bool, False),
    "training_corpora": (list, []),
    "settings": (dict, {}),
}


class Description(NamedTuple):
    name: str
    kind: str
    normalise: bool
    training_corpora: list[str]
    settings: dict[str, Any]


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION
    given = read_json(path) if path.is_file() else {"name": folder.name}
    malformed = AffectmapError(f"{path} is not an extractor's description. Restore it.")
    if not isinstance(given, dict) or not isinstance(version := given.pop("format_version", FORMAT_VERSION), int):
        raise malformed
    if version > FORMAT_VERSION:
        raise AffectmapError(f"{folder} was made by a newer affectmap. Upgrade to use it.")
    values = {key: given.pop(key, default) for key, (_, default) in SCHEMA.items()}
    if given or not all(isinstance(values[key], wanted) for key, (wanted, _) in SCHEMA.items()):
        raise malformed
    return Description(**{key: wanted(values[key]) for key, (wanted, _) in SCHEMA.items()})


def write_description(folder: Path, description: Description) -> None:
    values = {key: getattr(description, key) for key in SCHEMA}
    write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, **values})


def checksum(description: Description, front_end: FrontEnd | None, files: Iterable[Path]) -> str:
    """The value that a model.json holds for its extractor."""
    options = front_end and {"mfcc": front_end.mfcc, "vad": front_end.vad, "cmn": front_end.cmn}
    return digest(description.kind, description.normalise, description.settings, options, digest_of_files(files))
