"""Reading a user's own vectors from an scp, an ark, an .npz or a CSV file. Nothing in them is ever run."""

import csv
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from affectmap.corpora.table import parse_number
from affectmap.errors import AffectmapError, say
from affectmap.files import read_text
from affectmap.kaldi.ark import read_ark, read_entries
from affectmap.kaldi.tables import numbered_lines

Entries = Iterator[tuple[str, np.ndarray]]
KEY_HEADINGS = ("utterance", "utt", "utt_id", "key", "id", "file", "filename", "path", "name")
# Columns that tools write beside the values. A rating among them would give the answer away.
NOT_VALUES = {*KEY_HEADINGS, *"start end duration frametime index speaker emotion label class sex text split".split()}
NOT_VALUES |= {"", "activation", "arousal", "valence", "dominance", "corpus", "channel", "group", "fold", "unnamed:_0"}


def _from_scp(path: Path) -> Entries:
    lines = numbered_lines(path)
    base = Path() if not lines or Path(lines[0][2].rpartition(":")[0] or lines[0][2]).exists() else path.parent
    return zip((key for _, key, _ in lines), read_entries((location for _, _, location in lines), base), strict=True)


def _from_npz(path: Path) -> Entries:
    """An array for each key, or one of keys and one matrix."""
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
    except (ValueError, TypeError, AttributeError, EOFError, zipfile.BadZipFile):
        raise AffectmapError(f"{path} is no .npz of plain arrays. Save numbers and strings, not objects.") from None
    names = [each for each in arrays.values() if each.dtype.kind in "US"]
    matrices = [each for each in arrays.values() if each.ndim == 2 and each.dtype.kind in "fiu"]
    if not names:
        return iter(arrays.items())
    if len(names) != 1 or len(matrices) != 1 or names[0].shape != matrices[0].shape[:1]:
        raise AffectmapError(
            f"{path} must hold an array for each key, or one array of keys and a matrix with as many rows."
        )
    return zip(names[0].astype(str).tolist(), matrices[0], strict=True)


def _is_number(cell: str) -> bool:
    return parse_number(cell) is not None or cell.strip().lower().lstrip("+-") in ("nan", "inf")


def _is_header(cells: list[str]) -> bool:
    """It names a key, or names its columns, or numbers them as pandas does."""
    counts = ([str(first + number) for number in range(len(cells) - 1)] for first in (0, 1))
    is_counting = len(cells) > 3 and [cell.strip() for cell in cells[1:]] in counts
    is_named = cells[0].strip().lower() in ("", *KEY_HEADINGS) or not any(map(_is_number, cells[1:]))
    return is_counting or is_named


def _cells(path: Path, number: int, line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise AffectmapError(f"{path}, line {number}: {error}. Look for a quote that is never closed.") from None


def _vector(path: Path, number: int, cells: list[str]) -> np.ndarray:
    while cells and not cells[-1].strip():
        cells.pop()
    with suppress(ValueError):
        return np.array([cell.replace(",", ".") for cell in cells], float)
    if bad := [cell for cell in cells if cell.strip() and not _is_number(cell)]:
        raise AffectmapError(f"{path}, line {number}: '{bad[0]}' is not a number. Keep only a key and values.")
    return np.array([np.nan if (value := parse_number(cell)) is None else value for cell in cells], float)


def _from_csv(path: Path) -> Entries:
    lines = [(number, line.strip(" ")) for number, line in enumerate(read_text(path).split("\n"), 1)]
    if not (lines := [(number, line) for number, line in lines if line.strip(" ,;\t|")]):
        return
    separator, headings = next((each for each in "\t;|," if each in lines[-1][1]), " "), []
    while lines and _is_header(cells := _cells(path, *lines[0], separator)):  # the last such line is the header
        headings, lines = ["_".join(cell.lower().split()) for cell in cells], lines[1:]
    key_column = next((headings.index(name) for name in KEY_HEADINGS if name in headings), 0)
    others = {column for column, name in enumerate(headings) if name in NOT_VALUES} if any(headings[1:]) else set()
    if ignored := [headings[column] for column in sorted(others - {key_column}) if headings[column]]:
        say(f"  {path}: these columns are not part of the vectors: {', '.join(ignored)}")
    if lines and others <= {key_column} == {0}:
        keys, _, values = zip(*(line.partition(separator) for _, line in lines), strict=True)
        with suppress(ValueError):  # NumPy reads a plain file at once; the loop below reads any, and names faults
            if all(values) and not any('"' in key for key in keys):
                matrix = np.loadtxt(values, delimiter=separator, comments=None, ndmin=2)
                yield from zip(map(str.strip, keys), matrix, strict=True)
                return
    for number, line in lines:
        cells = _cells(path, number, line, separator)
        kept = [cell for column, cell in enumerate(cells) if column != key_column and column not in others]
        yield "".join(cells[key_column : key_column + 1]).strip(), _vector(path, number, kept)


READERS = {".scp": _from_scp, ".ark": read_ark, ".npz": _from_npz, ".csv": _from_csv, ".tsv": _from_csv}


def _named(keys: list[str]) -> str:
    return ", ".join(f"'{key}'" for key in keys[:5]) + (f" and {len(keys) - 5} more" if keys[5:] else "")


def checked_vectors(source: Path | str, entries: list[tuple[str, np.ndarray]]) -> list[np.ndarray]:
    """They must be finite, and of one length."""
    vectors = [each[0] if each.shape[:-1] == (1,) else each for _, each in entries]
    ((shape, _),) = Counter(each.shape for each in vectors).most_common(1)
    faults = {
        "not a vector of numbers; pool each utterance's frames into one": lambda each: (
            each.ndim != 1 or not each.size or each.dtype.kind not in "fiu"
        ),
        f"another length than the usual {shape[-1] if shape else 1}; make all with one extractor": lambda each: (
            each.shape != shape
        ),
        "NaN, infinite or empty values; make them again, or delete them": lambda each: not (np.abs(each) < 3e38).all(),
    }
    for fault, has_it in faults.items():
        if keys := [key for (key, _), vector in zip(entries, vectors, strict=True) if has_it(vector)]:
            raise AffectmapError(f"{source}: {_named(keys)}: {fault}.")
    return vectors


def read_given(path: Path) -> dict[str, np.ndarray]:
    if not (entries := list(READERS[path.suffix.lower()](path))):
        raise AffectmapError(f"{path} holds no vectors. Each needs a key, then its values.")
    if doubled := [key for key, count in Counter(key for key, _ in entries).items() if count > 1]:
        raise AffectmapError(f"{path}: {_named(doubled)}: listed twice; keep one vector for each.")
    return dict(zip((key for key, _ in entries), checked_vectors(path, entries), strict=True))
