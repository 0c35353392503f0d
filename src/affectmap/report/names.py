"""What a page calls a recording, and how it keeps the sender's folders to itself."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

WORD_START = r"""(?<![^\s'"(=])"""
FOLDER = r"""[^\s/,;:'"][^/,;:'"\n]*/"""  # its name may have spaces
# The folders of a path in a sentence. A name must follow them, which spares a phoneme such as /a/.
FOLDERS = re.compile(rf"{WORD_START}((~|\.\.?)/({FOLDER})*|/({FOLDER})+)(?=\.?[^\s,;.])")


def _parts(file: str) -> list[str]:
    if file.endswith(" |"):  # the command of a wav.scp
        return [" ".join(word.rpartition("/")[2] for word in file.split())]
    return ["standard input"] if file == "-" else os.path.normpath(file).split(os.sep)  # noqa: PTH206 (30,000 times)


def short_names(files: Iterable[str]) -> dict[str, str]:
    """The end of each file's path: its name, and only as many folders as tell it from the others."""
    parts = {file: tuple(_parts(file)) for file in files}
    waiting, names, length = set(parts.values()), dict[tuple[str, ...], str](), 0
    shared = len(os.path.commonprefix([each[:-1] for each in waiting]))  # noqa: RUF071 (of whole parts)
    while waiting:
        length += 1
        ends = {each: each[shared:][-length:] for each in waiting}
        counts = Counter(ends.values())
        names |= {each: "/".join(end) for each, end in ends.items() if counts[end] == 1}
        waiting -= names.keys()
    return {file: names[each].encode(errors="replace").decode() for file, each in parts.items()}


def with_short_names(rows: pd.DataFrame) -> pd.DataFrame:
    """In `file`, and wherever `reason` repeats it."""
    names = short_names(rows["file"].unique())
    pairs = zip(rows["reason"], rows["file"], strict=True)
    return rows.assign(file=rows["file"].map(names), reason=[text.replace(file, names[file]) for text, file in pairs])


def folder_hider(page_folder: Path) -> Callable[[str], str]:
    """A function that cuts every absolute path in a text down to its last part."""
    places = (page_folder.absolute(), page_folder.resolve(), Path.cwd())
    # These are known whole, whatever punctuation they hold.
    known = {f"{folder}/" for place in places for folder in (place, *place.parents) if folder.name}
    pattern = re.compile(f"{WORD_START}({'|'.join(map(re.escape, sorted(known, key=len, reverse=True))) or '~/'})")
    return lambda text: FOLDERS.sub("", pattern.sub("~/", text)) if "/" in text else text
