"""The ways in which test speech is damaged. Their sounds and rooms trained nothing."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from affectmap.audio import degrade
from affectmap.audio.damage import fragment
from affectmap.audio.source import SAMPLE_RATE
from benchmarks import held_out

Condition = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def conditions(corpora: Path) -> dict[str, Condition]:
    noises, rooms = held_out.sounds(corpora, "ambient", "esc-10"), held_out.rooms(corpora)

    def in_noise(clip: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return degrade.mix(clip, degrade.excerpt(noises[random.integers(len(noises))], len(clip), random), 10)

    def in_a_room(clip: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return degrade.reverberate(np.pad(clip, (0, SAMPLE_RATE // 2)), rooms[random.integers(len(rooms))])

    return {
        "clean": lambda clip, _: clip,
        "real noise, 10 dB": in_noise,
        "real rooms": in_a_room,
        "telephone": lambda clip, _: degrade.through_telephone(clip),
        "white noise, 20 dB": lambda clip, random: degrade.add_noise(clip, 20, random),
        "half a second": lambda clip, random: fragment(clip, random, 0.5),
    }
