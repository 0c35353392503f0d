"""Collections of recordings that training draws on: speech, noise, music and room responses."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr

from affectmap.audio.decode import open_sound
from affectmap.audio.source import SAMPLE_RATE, Recording, UnusableAudio, is_audio_name
from affectmap.errors import AffectmapError, say


def files_matching(root: Path, pattern: str) -> list[str]:
    """The audio below `root` that a glob pattern matches, itself or by a folder that holds it."""
    matches = (each for path in root.glob(pattern) for each in (path.rglob("*") if path.is_dir() else [path]))
    if not (files := sorted({str(path) for path in matches if is_audio_name(path.name)})):
        raise AffectmapError(f"no audio in {root} matches '{pattern}'. Put it there, or take it out of the settings.")
    return files


def read_opening(file: str, seconds: float) -> np.ndarray:
    """The first channel at 16 kHz, for no longer than `seconds`."""
    blocks = [np.zeros(0, np.float32)]
    with open_sound(Recording(file)) as sound:
        wanted = round(seconds * sound.sample_rate)
        while sum(map(len, blocks)) < wanted and (block := next(sound.blocks, None)) is not None:
            blocks.append(block[:, 0])
    samples = np.concatenate(blocks)[:wanted]
    return samples if sound.sample_rate == SAMPLE_RATE else soxr.resample(samples, sound.sample_rate, SAMPLE_RATE)


def read_sounds(files: Sequence[str], seconds: float) -> Iterator[np.ndarray]:
    """Each file's opening, at unit power. One that is damaged or silent is named and passed over."""
    for file in files:
        try:
            samples = read_opening(file, seconds)
            if not (len(samples) and samples.std() > 0):
                raise UnusableAudio("it is silent")
        except UnusableAudio as fault:
            say(f"affectmap: passed over {file}: {fault}")
        else:
            yield (samples - samples.mean()) / samples.std()


def read_rooms(files: Sequence[str]) -> list[np.ndarray]:
    """Room responses that begin with their direct sound, so that speech through them keeps its timing."""
    responses = []
    for samples in read_sounds(files, 4):
        onset = int(np.argmax(np.abs(samples) > 0.3 * np.abs(samples).max()))
        response = samples[max(onset - 16, 0) :][: SAMPLE_RATE * 3 // 2]
        responses.append(response / np.linalg.norm(response))
    return responses
