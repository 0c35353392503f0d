"""Sounds and rooms that train nothing, by their place among the corpora. egs/speech/README.md has the sources."""

from functools import cache
from pathlib import Path

import numpy as np

from affectmap.audio.sounds import files_matching, read_rooms, read_sounds

# Places with people in them, and the radio, have voices. The carousel is music.
WITH_VOICES = "cafe church crowded-bar library night-village office restaurant subway-station supermarket temple crowd busy-street tuning-radio airplane inside-a-train carousel silence".split()  # fmt: skip  # noqa: E501
PATTERNS = {
    "ambient": ["moodist"],
    "esc-10": ["esc-10/00[1235789]*/5-*", "esc-10/010*/5-*"],
    "babies and sneezes": ["esc-10/00[46]*/5-*"],
    "game music": ["superpowers/[wpmt]*/music*"],
    "other music": [
        f"librosa/audio/{name}*.hq.ogg" for name in ("147793", "442789", "Hung", "Kevin", "admiral", "soro")
    ],
}
ROOMS = [f"ir-library/Rooms/Residential/{house}" for house in ("Arroyo House", "Old Home", "Ranch House")]


def _files(corpora: Path, patterns: list[str]) -> list[str]:
    return [file for pattern in patterns for file in files_matching(corpora, pattern)]


@cache
def sounds(corpora: Path, *kinds: str) -> list[np.ndarray]:
    """The first minute of each file."""
    files = [file for kind in kinds for file in _files(corpora, PATTERNS[kind]) if Path(file).stem not in WITH_VOICES]
    return list(read_sounds(files, 60))


@cache
def rooms(corpora: Path) -> list[np.ndarray]:
    return read_rooms(_files(corpora, ROOMS))
