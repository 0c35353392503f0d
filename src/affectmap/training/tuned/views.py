"""The student's input: each clip's features as recorded, and again after random damage."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.audio import degrade
from affectmap.extraction.pipeline import Clip
from affectmap.extraction.workers import conditioned_audio
from affectmap.extractors.xvector.features import Features
from affectmap.files import digest, read_json, write_json
from affectmap.jobs.runner import Jobs, Step
from affectmap.kaldi.frontend import FrontEnd
from affectmap.training.tuned.teacher import at_speed, clip_items, in_small_jobs, reconditioned

FRAME_SHIFT = 160


def damaged(samples: np.ndarray, settings: dict[str, Any], random: np.random.Generator) -> np.ndarray:
    def happens(kind: str) -> bool:
        return random.random() < settings[f"{kind}_share"]

    # Starting part of a frame later teaches the network that where frames fall means nothing.
    audio = samples[random.integers(FRAME_SHIFT) :].astype(np.float32)
    if happens("reverb"):
        audio = degrade.reverberate(
            audio, degrade.room_response(random.uniform(0.1, 0.6), random.uniform(2, 15), random)
        )
    if happens("high_pass"):
        audio = degrade.high_pass(audio, random.choice([60, 100, 100, 150, 250]), random.choice([1, 2, 4, 4, 8]))
    if happens("noise"):
        audio = degrade.add_noise(audio, random.uniform(*settings["snr_db"]), random, random.choice([0, 0, 0, 1, 2]))
    if happens("band_limit"):
        audio = degrade.through_rate(audio, random.choice([8000, 8000, 11025, 14000]))
    if happens("mp3"):
        audio = degrade.through_mp3(audio, random.uniform(0.6, 0.9))
    return reconditioned(audio, samples)


def compute_views(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Rows of half-precision cepstra, and beside them each row's frame number in its clip."""
    settings, features = read_json(conf / "settings.json"), Features(FrontEnd.find(conf))
    row = 0
    with (job / "cepstra.f16").open("wb") as cepstra_file, (job / "times.i32").open("wb") as times_file:
        for key, original in conditioned_audio(job):
            random = np.random.default_rng(int(digest(key, settings), 16))
            samples, bounds = at_speed(original, settings["speed"]), [row]
            for copy in range(1 + settings["copies"]):
                cepstra = features.mfcc(damaged(samples, settings, random) if copy else samples)
                voiced = features.voiced(cepstra[:, 0])
                times = np.flatnonzero(voiced) if voiced.any() else np.arange(len(cepstra))
                cepstra_file.write(features.normalised(cepstra)[times].astype(np.float16).tobytes())
                times_file.write(times.astype(np.int32).tobytes())
                bounds.append(row := row + len(times))
            yield key, {"folder": str(job), "bounds": bounds}


def student_views(
    jobs: Jobs, clips: Sequence[Clip], front_end: FrontEnd, settings: dict[str, Any], *, run: bool = True
) -> list[dict[str, Any]]:
    def write_conf(conf: Path) -> None:
        front_end.save(conf)
        write_json(conf / "settings.json", settings)

    step = Step("views", f"{__name__}:compute_views", (asdict(front_end), settings), write_conf, split=in_small_jobs)
    return jobs.map(step, clip_items(clips), run=run)
