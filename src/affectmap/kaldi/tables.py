"""Kaldi's text tables: a key and a value on each line."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from affectmap.errors import AffectmapError
from affectmap.files import read_text, write_text

Table = dict[str, str]


def is_data_dir(folder: Path) -> bool:
    return (folder / "wav.scp").is_file()


def numbered_lines(path: Path) -> list[tuple[int, str, str]]:
    """The line number, key and value of each line that is not empty."""
    lines = enumerate((line.split(maxsplit=1) for line in read_text(path).split("\n")), 1)
    return [(number, words[0], "".join(words[1:]).strip()) for number, words in lines if words]


def read_table(path: Path) -> Table:
    """A table, or nothing if the file is absent."""
    table: Table = {}
    for number, key, value in numbered_lines(path) if path.is_file() else []:
        if not value and path.name != "text":
            raise AffectmapError(f"{path}, line {number}: '{key}' has no value. Complete the line, or delete it.")
        if table.setdefault(key, value) != value:
            raise AffectmapError(f"{path}, line {number}: '{key}' is listed twice with different values. Keep one.")
    return table


def write_table(path: Path, table: Mapping[str, object]) -> None:
    """Code-point order is the byte order of UTF-8, which is what Kaldi asks for."""
    write_text(path, "".join(f"{key} {table[key]}\n" for key in sorted(table)))


def spk2utt_of(utt2spk: Mapping[str, str]) -> Table:
    utterances = defaultdict(list)
    for utterance in sorted(utt2spk):
        utterances[utt2spk[utterance]].append(utterance)
    return {speaker: " ".join(keys) for speaker, keys in utterances.items()}


def write_speakers(folder: Path, utt2spk: Mapping[str, str]) -> None:
    write_table(folder / "utt2spk", utt2spk)
    write_table(folder / "spk2utt", spk2utt_of(utt2spk))
