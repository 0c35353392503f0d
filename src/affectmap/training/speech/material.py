"""What the detector learns from, as band powers: speech with a label for each frame, and sounds with no words."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation, binary_opening

from affectmap.audio import degrade
from affectmap.audio.detector import FRAMES_PER_SECOND, band_power
from affectmap.audio.sounds import read_sounds
from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.textures import texture
from affectmap.files import atomic_file
from affectmap.training.speech.silero import Silero
from affectmap.training.speech.voices import strained, synthetic_voice, whispered

Track = tuple[np.ndarray, np.ndarray]  # band powers, and whether each frame is speech
LONGEST_CLIP_SECONDS = 12


def _frames(count: int) -> np.ndarray:
    return np.ones(count, bool)


def speech_labels(power: np.ndarray, teacher: np.ndarray) -> np.ndarray:
    """Frames that stand out of a clean clip's background, near those that the teacher takes for speech.

    The teacher tells words from breaths and clicks, but it lags, and it misses much shouting and weeping.
    """
    levels = 10 * np.log10(np.add.reduceat(power[:, 2:], [0, 20, 42], axis=1) + 1e-12)
    total = 10 * np.log10(power[:, 2:].sum(axis=1) + 1e-12)
    peak = np.percentile(total, 95)
    audible = ((levels > np.percentile(levels, 5, axis=0) + 9).any(axis=1) & (total > peak - 38)) | (total > peak - 15)
    sure = (teacher > 0.5) | binary_opening(total > peak - 12, _frames(6))
    labels = np.pad(audible & binary_dilation(sure, _frames(9)), 12)
    return binary_opening(binary_closing(labels, _frames(10)), _frames(3))[12:-12]


def _in_a_room(samples: np.ndarray, rooms: Sequence[np.ndarray], random: np.random.Generator) -> np.ndarray:
    made = degrade.room_response(random.uniform(0.15, 1), random.uniform(-6, 12), random)
    return degrade.reverberate(samples, rooms[int(random.integers(len(rooms)))] if random.random() < 0.6 else made)


def _renderings(clip: np.ndarray, rooms: Sequence[np.ndarray], random: np.random.Generator) -> Iterator[np.ndarray]:
    """The clip, and the same through a room or a telephone, or whispered."""
    yield clip
    changed = np.pad(whispered(clip, random) if random.random() < 0.15 else clip, (0, SAMPLE_RATE // 4))
    if (way := random.random()) < 0.7:
        changed = _in_a_room(changed, rooms, random)
    yield degrade.through_telephone(changed) if 0.6 < way < 0.85 else changed


def speech_tracks(
    files: Sequence[str], rooms: Sequence[np.ndarray], random: np.random.Generator, *, strain: bool = False
) -> Iterator[Track]:
    return _labelled(read_sounds(files, LONGEST_CLIP_SECONDS), rooms, random, strain=strain)


def synthetic_tracks(count: int, rooms: Sequence[np.ndarray], random: np.random.Generator) -> Iterator[Track]:
    return _labelled((synthetic_voice(random) for _ in range(count)), rooms, random)


def _labelled(
    clips: Iterable[np.ndarray], rooms: Sequence[np.ndarray], random: np.random.Generator, *, strain: bool = False
) -> Iterator[Track]:
    silero = Silero()
    for recorded in clips:
        if len(recorded) < SAMPLE_RATE // 2:
            continue
        clip = degrade.change_speed(recorded, random.choice([1, 1, 1, 1, 0.8, 0.9, 1.125, 1.25]))
        clip = clip * np.float32(0.05 / clip.std())
        if (labels := speech_labels(band_power(clip), silero(clip))).any():
            for power in map(band_power, _renderings(strained(clip, random) if strain else clip, rooms, random)):
                padded = np.pad(labels, (0, len(power) - len(labels)))
                yield power / power[padded].sum(axis=1).mean(), padded


def _wordless(sound: np.ndarray, rooms: Sequence[np.ndarray], random: np.random.Generator) -> Iterator[Track]:
    changed = _in_a_room(degrade.change_speed(sound, random.choice([0.7, 0.8, 1.25, 1.4])), rooms, random)
    for power in map(band_power, (sound, changed)):
        if len(power) > 2 and (level := power.sum(axis=1)).any():
            yield power / level[level > level.max() / 100].mean(), np.zeros(len(power), bool)


def sound_tracks(
    files: Sequence[str], seconds: float, rooms: Sequence[np.ndarray], random: np.random.Generator
) -> Iterator[Track]:
    """A sound in which the teacher hears words is left out, since collections of effects and songs hold some."""
    silero = Silero()
    for sound in read_sounds(files, seconds):
        if np.count_nonzero(silero(sound * np.float32(0.05)) > 0.9) < 0.3 * FRAMES_PER_SECOND:
            yield from _wordless(sound, rooms, random)


def texture_tracks(count: int, rooms: Sequence[np.ndarray], random: np.random.Generator) -> Iterator[Track]:
    for _ in range(count):
        yield from _wordless(texture(random), rooms, random)


def save_tracks(path: Path, tracks: Iterable[Track]) -> None:
    powers, labels = zip(*tracks, strict=True)
    log_power = np.log(np.concatenate(powers) + 1e-15).astype(np.float16)
    with atomic_file(path) as draft:
        np.savez(draft, log_power=log_power, labels=np.concatenate(labels), lengths=list(map(len, labels)))
