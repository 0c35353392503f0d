"""Taking an experiment's lock, and recording how it is run."""

import fcntl
import os
import platform
import time
from contextlib import suppress
from importlib import metadata

from affectmap import __version__
from affectmap.errors import AffectmapError, say
from affectmap.files import source_digest, write_json
from affectmap.kaldi.binaries import VERSION, own_build
from affectmap.recipes.experiment import RECORD, Experiment

LIBRARIES = (
    "numpy",
    "scipy",
    "scikit-learn",
    "pandas",
    "soundfile",
    "soxr",
    "av",
    "onnxruntime",
    "torch",
    "transformers",
)
SECONDS_FOR_A_DEAD_RUN_TO_STOP = 10


def _is_running_here(holder: str) -> bool:
    host, _, pid = holder.strip().partition(" ")
    with suppress(OSError, ValueError):
        os.kill(int(pid), 0)
        return host == platform.node()
    return False


def take_lock(experiment: Experiment, descriptor: int, pid: int) -> None:
    """The stage of a run.sh that was killed holds the lock for a moment more, while it cancels its jobs."""
    path = experiment.folder / ".lock"
    started = time.monotonic()
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            holder, waited = path.read_text().strip(), time.monotonic() - started
            if waited > (1 if _is_running_here(holder) else SECONDS_FOR_A_DEAD_RUN_TO_STOP):
                raise AffectmapError(
                    f"another run is using {experiment.folder} (host and process: {holder}). "
                    "Wait for it, or give this one another --name."
                ) from None
            time.sleep(0.05)
    os.ftruncate(descriptor, 0)
    os.write(descriptor, f"{platform.node()} {pid}\n".encode())


def record(experiment: Experiment) -> None:
    versions = {"affectmap": __version__, "source": source_digest(""), "python": platform.python_version()}
    if experiment.engine == "kaldi":
        versions["kaldi"] = own_build() or VERSION
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    write_json(experiment.folder / RECORD, vars(experiment))
    write_json(experiment.folder / "versions.json", versions)
    for line in experiment.left_out:
        say(f"Left out: {line}")
