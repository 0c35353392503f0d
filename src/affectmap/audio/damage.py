"""Damaged copies for training: a random place, noise and line for each, from recordings where there are some."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.audio import degrade
from affectmap.audio.sounds import files_matching, read_rooms, read_sounds
from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.textures import texture

COLLECTIONS = ("noise", "music", "voices", "rooms")
MOST_FILES, SECONDS = 300, 12  # of each collection; they are held in memory
TEXTURES = 200
TELEPHONE_CODECS = ("GSM610", "GSM610", "ULAW", "ULAW", "G721_32")


def collections_at(root: Path, settings: Mapping[str, Any]) -> dict[str, list[str]]:
    """The files that the settings' patterns name, evenly thinned."""
    found = {name: [file for each in settings[name] for file in files_matching(root, each)] for name in COLLECTIONS}
    return {name: files[:: len(files) // MOST_FILES + 1] for name, files in found.items()}


@cache
def _recorded(file: str, is_room: bool = False) -> list[np.ndarray]:
    """Empty if the file is unusable."""
    return read_rooms([file]) if is_room else list(read_sounds([file], SECONDS))


@cache
def _texture(number: int) -> np.ndarray:
    return texture(np.random.default_rng(number))


class Damage:
    """`settings` is a recipe's [damage] table. Where a collection is empty, made sounds stand in."""

    def __init__(self, settings: Mapping[str, Any], collections: Mapping[str, list[str]]) -> None:
        self._settings, self._files = settings, collections

    def _any(self, collection: str, random: np.random.Generator) -> list[np.ndarray]:
        files = self._files[collection]
        return _recorded(files[random.integers(len(files))], collection == "rooms") if files else []

    def _room(self, random: np.random.Generator) -> np.ndarray:
        if random.random() < 0.5 and (recorded := self._any("rooms", random)):
            return recorded[0]
        return degrade.room_response(random.uniform(0.15, 0.9), random.uniform(-10, 10), random)

    def _background(self, samples: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, float]:
        """A sound, and how many decibels quieter than the others its kind usually is."""
        kind = random.choice(["hiss", "noise", "music", "voices", "texture"], p=[0.25, 0.35, 0.1, 0.1, 0.2])
        if kind == "hiss":
            return degrade.coloured_noise(len(samples), random.choice([0, 0, 1, 2]), random), 5
        if kind == "voices":
            voices = [voice for _ in range(6) for voice in self._any("voices", random)]
            return degrade.babble(voices, 7, len(samples), random) if voices else degrade.own_babble(samples, random), 3
        sounds = [] if kind == "texture" else self._any(kind, random)
        return degrade.excerpt(
            sounds[0] if sounds else _texture(int(random.integers(TEXTURES))), len(samples), random
        ), 0

    def __call__(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """From float samples at 16 kHz to as many again, on the same clock, and damaged in at least one way."""
        kinds = ("room", "noise", "high_pass", "telephone", "band_limit", "mp3")
        shares = np.array([self._settings[f"{kind}_share"] for kind in kinds])
        while not (drawn := random.random(len(kinds)) < shares).any() and shares.any():
            pass
        room, noise, high_pass, telephone, band_limit, mp3 = drawn
        audio = samples.astype(np.float32)
        if room:
            audio = degrade.reverberate(audio, self._room(random))
        if noise:
            sound, quieter = self._background(audio, random)
            audio = degrade.mix(audio, sound, random.uniform(*self._settings["snr_db"]) + quieter)
        if high_pass:
            audio = degrade.high_pass(audio, random.choice([60, 100, 100, 150, 250]), random.choice([1, 2, 4, 4, 8]))
        if telephone:
            audio = degrade.through_telephone(audio, random.choice(TELEPHONE_CODECS), int(random.choice([2, 4, 4, 8])))
        elif band_limit:
            audio = degrade.through_rate(audio, random.choice([8000, 8000, 11025, 14000]))
        if mp3:
            audio = degrade.through_mp3(audio, random.uniform(0.6, 0.9))
        return np.pad(audio, (0, SAMPLE_RATE))[: len(samples)].astype(np.float32)


def fragment(samples: np.ndarray, random: np.random.Generator, seconds: float | None = None) -> np.ndarray:
    """A piece around a loud moment, by default of 0.3 to 1.2 s, to learn how far a score errs on little speech."""
    length = int((seconds or random.uniform(0.3, 1.2)) * SAMPLE_RATE)
    loud = np.flatnonzero(np.abs(samples) >= 0.25 * np.abs(samples).max())
    return samples[max(int(random.choice(loud)) - length // 2, 0) :][:length]
