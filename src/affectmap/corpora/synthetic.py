"""Two small corpora of synthetic speech, for the demo and for tests. No number from them is a result."""

from itertools import product
from pathlib import Path

import numpy as np
import scipy.signal
import soundfile

from affectmap.audio.source import SAMPLE_RATE
from affectmap.corpora.manifest import MANIFEST
from affectmap.files import atomic_folder

VOWELS = np.array([[730, 1090, 2440], [270, 2290, 3010], [300, 870, 2240], [530, 1840, 2480], [570, 840, 2410]])
PLACES = {"angry": (4.3, 1.8, 4.2), "happy": (3.9, 4.3, 3.3), "neutral": (2.6, 3.0, 2.8), "sad": (1.7, 1.9, 1.8)}


def synthesise(
    speaker: int, text: int, place: np.ndarray, random: np.random.Generator, syllables: int = 7
) -> np.ndarray:
    """Pulses through formants. Activation sets pitch, pace and brightness, and valence the melody."""
    activation, valence, _ = (place - 3) / 2
    voice = np.random.default_rng(speaker)
    pitch, tract = voice.uniform(100, 220) * 1.45**activation, voice.uniform(0.88, 1.15) * (1 + 0.05 * valence)
    parts = [np.zeros(SAMPLE_RATE // 10)]
    for vowel in np.random.default_rng(text).integers(len(VOWELS), size=syllables):
        time = np.linspace(0, 1, int(SAMPLE_RATE * random.uniform(0.17, 0.23) / 1.25**activation))
        melody = pitch * (1 + 0.22 * valence * time + 0.06 * (1.2 + valence) * random.standard_normal())
        pulses = np.diff(np.floor(np.cumsum(melody) / SAMPLE_RATE), prepend=0)
        sound = scipy.signal.lfilter(
            [1], [1, -0.82 + 0.15 * activation], pulses + 0.01 * random.standard_normal(len(time))
        )
        for formant in VOWELS[vowel] * tract:
            radius = np.exp(-np.pi * 100 / SAMPLE_RATE)
            sound = scipy.signal.lfilter(
                [1], [1, -2 * radius * np.cos(2 * np.pi * formant / SAMPLE_RATE), radius**2], sound
            )
        sound = np.diff(sound, prepend=0)
        hiss = np.diff(random.standard_normal(SAMPLE_RATE // 25)) * 0.05
        parts += [hiss, sound / sound.std() * np.sin(np.pi * time) ** 0.6]
    samples = np.concatenate([*parts, parts[0]])
    return 0.5 * samples / np.abs(samples).max() + 2e-4 * random.standard_normal(len(samples))


def write_synthetic_corpus(folder: Path, *, rated: bool) -> None:
    speakers, texts = (range(6), range(3)) if rated else (range(10, 15), range(3, 5))
    random = np.random.default_rng(int(rated))
    lines = ["file,speaker,emotion,text,activation,valence,dominance"]
    with atomic_folder(folder) as draft:
        for speaker, text, emotion in product(speakers, texts, PLACES):
            place = np.clip(PLACES[emotion] + 0.3 * random.standard_normal(3), 1, 5)
            name = f"synthetic_{speaker}_{emotion}_{text}.wav"
            soundfile.write(draft / name, synthesise(speaker, text, place, random), SAMPLE_RATE)
            ratings = ",".join(f"{value:.2f}" if rated else "" for value in place)
            lines.append(f"{name},voice{speaker},{emotion},{text},{ratings}")
        (draft / MANIFEST).write_text("\n".join(lines) + "\n")
