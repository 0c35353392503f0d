"""Lui's features on one core, against the same twelve bands through librosa."""

import time
from collections.abc import Callable

import librosa
import numpy as np
from threadpoolctl import threadpool_limits

from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.lfpc.measures import Lfpc
from benchmarks.inputs import clip_files, samples_of
from benchmarks.measure import benchmark, row, timed
from tests.support.commands import AFFECTMAP

lfpc = Lfpc(**find_extractor("lfpc").settings)


def our_bands(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return lfpc.band_powers(samples.astype(np.float32) / 32768)


def through_librosa(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Only the band powers and each frame's RMS, which the measures start from."""
    audio = samples.astype(np.float32) / 32768
    spectrum = librosa.stft(audio, n_fft=512, hop_length=256, window=np.hamming(512), center=False)
    rms = librosa.feature.rms(y=audio, frame_length=512, hop_length=256, center=False)
    return (lfpc.bank.T @ np.abs(spectrum) ** 2).T, rms[0]


def seconds(function: Callable[[np.ndarray], object], clips: list[np.ndarray]) -> float:
    passes = []
    for _ in range(3):
        started = time.perf_counter()
        for clip in clips:
            function(clip)
        passes.append(time.perf_counter() - started)
    return min(passes)


with benchmark() as (corpora, _), threadpool_limits(1):
    clips = [(samples_of(file) * 32767).astype(np.int16) for file in clip_files(corpora)]
    np.testing.assert_allclose(our_bands(clips[0])[0], through_librosa(clips[0])[0], rtol=0.01)
    duration = sum(map(len, clips)) / 16000
    row("input", "all measures, times real time", "bands, ratio to librosa", "all measures, to librosa's bands")
    for shape, audio in (("short clips", clips), ("one long file", [np.concatenate(clips)])):
        everything, bands, peer = (seconds(function, audio) for function in (lfpc, our_bands, through_librosa))
        row(shape, round(duration / everything), peer / bands, peer / everything)
    row(
        "affectmap axes --jobs 1, whole command",
        round(duration / timed(*AFFECTMAP, "axes", "--jobs", 1, corpora).seconds),
    )
