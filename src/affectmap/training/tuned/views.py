"""The student's input: each clip's features as recorded, and again after random damage."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.audio.condition import levelled
from affectmap.audio.damage import Damage
from affectmap.extraction.pipeline import Clip
from affectmap.extraction.workers import conditioned_audio
from affectmap.extractors.xvector.features import Features
from affectmap.files import digest, read_json, write_json
from affectmap.jobs.runner import Jobs, Step
from affectmap.kaldi.frontend import FrontEnd
from affectmap.training.tuned.teacher import at_speed, clip_items, in_small_jobs

FRAME_SHIFT = 160
DAMAGE_CODE = ["audio.damage", "audio.degrade", "audio.textures", "audio.sounds", "audio.condition"]


def compute_views(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Rows of half-precision cepstra, and beside them each row's frame number in its clip."""
    settings, features = read_json(conf / "settings.json"), Features(FrontEnd.find(conf))
    damage, row = Damage(settings["damage"], settings["collections"]), 0
    with (job / "cepstra.f16").open("wb") as cepstra_file, (job / "times.i32").open("wb") as times_file:
        for key, original in conditioned_audio(job):
            random = np.random.default_rng(int(digest(key, settings["seed"], settings["speeds"]), 16))
            samples, bounds = at_speed(key, original, settings["speeds"]), [row]
            for copy in range(1 + settings["copies"]):
                # Starting part of a frame later teaches the network that where frames fall means nothing.
                heard = levelled(damage(samples[random.integers(FRAME_SHIFT) :], random)) if copy else samples
                cepstra = features.mfcc(heard)
                voiced = features.voiced(cepstra[:, 0])
                times = np.flatnonzero(voiced) if voiced.any() else np.arange(len(cepstra))
                cepstra_file.write(cepstra[times].astype(np.float16).tobytes())
                times_file.write(times.astype(np.int32).tobytes())
                bounds.append(row := row + len(times))
            yield key, {"folder": str(job), "bounds": bounds}


def student_views(
    jobs: Jobs, clips: Sequence[Clip], front_end: FrontEnd, settings: dict[str, Any]
) -> list[dict[str, Any]]:
    def write_conf(conf: Path) -> None:
        front_end.save(conf)
        write_json(conf / "settings.json", settings)

    code = [*DAMAGE_CODE, "training.tuned.teacher", "extractors.xvector.features"]
    step = Step("views", compute_views, (asdict(front_end), settings), write_conf, split=in_small_jobs, code=code)
    return jobs.map(step, clip_items(clips))
