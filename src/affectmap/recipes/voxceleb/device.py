"""The device that training gets, and how long it will take there.

A short job finds out. It is placed as the training jobs are, since a login node says nothing of the other nodes.
"""

import math
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from affectmap.errors import AffectmapError
from affectmap.files import digest, write_text
from affectmap.jobs.machine import usable_gpus
from affectmap.jobs.runner import Jobs
from affectmap.kaldi.binaries import cuda_kaldi, own_build
from affectmap.places import usable_cores
from affectmap.recipes.voxceleb.network import nnet_config
from affectmap.recipes.voxceleb.schedule import Iteration, frames_in_archive, mean_chunk
from affectmap.recipes.voxceleb.tasks import run_tasks

TRIAL_MINIBATCHES = (1, 4, 16, 64, 256)
USE_GPU = {False: "no", True: "wait"}  # as Kaldi's option takes it
UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}


class Device(NamedTuple):
    is_gpu: bool
    name: str
    start_seconds: float
    seconds_a_frame: float
    advice: str = ""  # how to get a GPU


class Workload(NamedTuple):
    feature_count: int
    speakers: int
    settings: dict[str, Any]  # the recipe's

    @property
    def config(self) -> str:
        return nnet_config(self.settings["network"], self.feature_count, self.speakers)

    @property
    def frames_a_job(self) -> float:
        return frames_in_archive(self.speakers, self.settings["examples"])


def _try_out(jobs: Jobs, workload: Workload, gpu: bool, occasion: object) -> Device | str:
    """The device, or why there is no GPU."""
    chunk, size = round(mean_chunk(workload.settings["examples"])), workload.settings["training"]["minibatch"]

    def write_inputs(job: Path, _: object) -> None:
        import kaldiio

        features = np.random.default_rng(0).standard_normal((chunk + size, workload.feature_count), np.float32)
        with (job / "feats.ark").open("wb") as ark:
            kaldiio.save_ark(ark, {"noise": features})
        write_text(job / "ranges", "".join(f"noise 0 0 {n} {chunk} {n % workload.speakers}\n" for n in range(size)))
        write_text(job / "nnet.config", workload.config)

    most = max(workload.frames_a_job / (chunk * size), TRIAL_MINIBATCHES[1])
    task = {
        "use_gpu": USE_GPU[gpu],
        "speakers": workload.speakers,
        "minibatch": size,
        "counts": [count for count in TRIAL_MINIBATCHES if count <= most],
        "made_from": digest(workload.config, chunk, jobs.launcher, own_build(), occasion),
    }
    folder = jobs.work / run_tasks(jobs, "time_training", [task], write_inputs=write_inputs, gpu=gpu)[0]
    host = (folder / "host").read_text().strip()
    if (refusal := folder / "no_gpu").exists():
        has_driver = "libcuda.so" not in refusal.read_text(errors="replace")
        return f"A job on {host} found no {'GPU' if has_driver else 'NVIDIA driver'}: see {refusal}."
    counts, seconds = np.loadtxt(folder / "times", unpack=True)
    # Noise in the shortest trial must not make the others look free.
    each = max((seconds[-1] - seconds[0]) / (counts[-1] - 1), seconds[-1] / counts[-1] / 10)
    model = re.search(r"active GPU is \[\d+\]: ([^\t\n]+)", (folder / "train.log").read_text(errors="replace"))
    name = f"{'a GPU' if gpu else 'the CPU'} ({f'{model[1]} in ' if model else ''}{host})"
    return Device(gpu, name, max(seconds[0] - each, 0), each / (chunk * size))


def find_device(jobs: Jobs, workload: Workload, *, afresh: bool) -> Device:
    occasion = time.time_ns() if afresh else None
    if not cuda_kaldi():
        unset = "unset KALDI_ROOT and " if own_build() else ""
        advice = (
            f"This build of Kaldi cannot use a GPU. For one that can, {unset}run 'affectmap fetch --recipe voxceleb "
            "--cuda' (4 GB), or set KALDI_ROOT to a build of your own with CUDA."
        )
    else:
        try:
            found = _try_out(jobs, workload, True, occasion)
        except AffectmapError as error:
            raise AffectmapError(f"{error}\nThe job asked for a GPU. To do without, add --gpu 0 to --cmd.") from None
        if isinstance(found, Device):
            return found
        advice = found
    on_cpu = _try_out(jobs, workload, False, occasion)
    assert isinstance(on_cpu, Device)
    return on_cpu._replace(advice=advice)


def training_seconds(jobs: Jobs, device: Device, workload: Workload, plan: Sequence[Iteration]) -> float:
    at_once = jobs.count
    if jobs.launcher[0] == "local":
        at_once = min(at_once, (len(usable_gpus()) or 1) if device.is_gpu else usable_cores())
    rounds = sum(math.ceil(len(iteration.archives) / at_once) for iteration in plan)
    return rounds * (device.start_seconds + workload.frames_a_job * device.seconds_a_frame)


def in_words(seconds: float) -> str:
    unit = next((unit for unit, length in UNITS.items() if seconds >= 2 * length), None)
    return f"about {seconds / UNITS[unit]:,.0f} {unit}" if unit else "under 2 minutes"


def forecast(jobs: Jobs, device: Device, workload: Workload, plan: Sequence[Iteration]) -> str:
    duration = in_words(training_seconds(jobs, device, workload, plan))
    queue = "" if jobs.launcher[0] == "local" else ", without the time in the queue"
    return f"  Training: {len(plan)} iteration(s) on {device.name} take {duration}{queue}. {device.advice}".rstrip()
