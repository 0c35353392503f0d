"""The ways in which test speech is damaged. Their sounds and rooms trained nothing."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from affectmap.audio import degrade
from affectmap.audio.damage import fragment
from affectmap.audio.sounds import files_matching, read_rooms, read_sounds
from affectmap.audio.source import SAMPLE_RATE
from benchmarks import held_out

Condition = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def _in_noise(noises: list[np.ndarray]) -> Condition:
    def change(clip: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return degrade.mix(clip, degrade.excerpt(noises[random.integers(len(noises))], len(clip), random), 10)

    return change


def _in_a_room(rooms: list[np.ndarray]) -> Condition:
    def change(clip: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return degrade.reverberate(np.pad(clip, (0, SAMPLE_RATE // 2)), rooms[random.integers(len(rooms))])

    return change


def conditions(corpora: Path) -> dict[str, Condition]:
    return {
        "clean": lambda clip, _: clip,
        "real noise, 10 dB": _in_noise(held_out.sounds(corpora, "ambient", "esc-10")),
        "real rooms": _in_a_room(held_out.rooms(corpora)),
        "telephone": lambda clip, _: degrade.through_telephone(clip),
        "white noise, 20 dB": lambda clip, random: degrade.add_noise(clip, 20, random),
        "half a second": lambda clip, random: fragment(clip, random, 0.5),
    }


def last_conditions(corpora: Path) -> dict[str, Condition]:
    """Not to be looked at while choosing anything."""
    places = [file for file in files_matching(corpora, "moodist/**/places") if Path(file).stem in held_out.WITH_VOICES]
    return {
        "clean": lambda clip, _: clip,
        "public places, 10 dB": _in_noise(list(read_sounds(places, 60))),
        "churches and bunkers": _in_a_room(read_rooms(files_matching(corpora, "ir-library/Rooms/Historical"))),
    }
