"""Real speech in the shapes that users bring."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr

from affectmap.audio.condition import condition
from affectmap.audio.cutting import read_whole
from affectmap.audio.source import SAMPLE_RATE, Recording, UnusableAudio
from affectmap.corpora.named import audio_files
from affectmap.corpora.reading import read_corpus
from tests.support.speech import write

OPEN_CORPORA = ("emotale", "emodb", "ravdess")
COLUMNS = ["file", "speaker", "emotion", "activation", "valence", "dominance", "text", "language", "sex"]


def clip_files(corpora: Path) -> list[str]:
    return [file for name in OPEN_CORPORA for file in audio_files(corpora / name)]


def samples_of(file: str) -> np.ndarray:
    piece = read_whole(Recording(file))
    return soxr.resample(piece.samples[:, 0], piece.sample_rate, SAMPLE_RATE)


def conditioned(files: Iterable[str], *, normalise: bool) -> Iterator[np.ndarray]:
    for file in files:
        with suppress(UnusableAudio):
            yield condition(read_whole(Recording(file)), normalise=normalise).samples


def short_clips(corpora: Path, folder: Path, every: int = 1) -> Path:
    folder.mkdir()
    for file in clip_files(corpora)[::every]:
        soundfile.write(folder / f"{Path(file).stem}.wav", samples_of(file), SAMPLE_RATE)
    return folder


def stereo_48k(corpora: Path, folder: Path) -> Path:
    """Every third clip."""
    folder.mkdir()
    for file in clip_files(corpora)[::3]:
        left = soxr.resample(samples_of(file), SAMPLE_RATE, 48000) * 0.9
        soundfile.write(folder / f"{Path(file).stem}.wav", np.column_stack([left, left / 2]), 48000)
    return folder


def long_files(corpora: Path, folder: Path, count: int = 2, hours: float = 1) -> Path:
    folder.mkdir()
    files = cycle(clip_files(corpora))
    for number in range(count):
        with soundfile.SoundFile(folder / f"long{number}.wav", "w", SAMPLE_RATE, 1) as output:
            while output.frames < hours * 3600 * SAMPLE_RATE:
                output.write(samples_of(next(files)))
    return folder


def multiplied(corpora: Path, folder: Path, times: int) -> Path:
    """Each copy is at a slightly different speed, so that no two embeddings are alike."""
    for name in OPEN_CORPORA:
        rows = []
        for each in read_corpus(name, corpora / name).utterances:
            samples = samples_of(each.file) * 0.9
            for copy in range(times):
                file = f"{copy}/{each.id}.wav"
                write(folder / name / file, soxr.resample(samples, 1000 + 12 * copy * (-1) ** copy, 1000))
                rows.append(vars(each) | {"file": file, "speaker": f"{each.speaker}_{copy}"})
        pd.DataFrame(rows)[COLUMNS].to_csv(folder / name / "manifest.csv", index=False)
    return folder
