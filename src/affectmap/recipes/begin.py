"""Beginning a run: taking the experiment's lock, recording how it is run, and withdrawing what that outdates."""

import os
import platform
import shutil
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from affectmap import __version__
from affectmap.errors import AffectmapError, say
from affectmap.files import source_digest, try_lock, write_json
from affectmap.kaldi.binaries import VERSION, own_build
from affectmap.outputs import PRIVATE
from affectmap.recipes import first_release
from affectmap.recipes.experiment import RECORD, Experiment
from affectmap.recipes.stamps import choices_of, withdraw_stages

LIBRARIES = "numpy scipy scikit-learn pandas soundfile soxr av onnxruntime torch transformers".split()
LOCK = Path(PRIVATE, "run.lock")
SECONDS_FOR_A_DEAD_RUN_TO_STOP = 10


def _is_running_here(holder: str) -> bool:
    host, _, pid = holder.strip().partition(" ")
    with suppress(OSError, ValueError):
        os.kill(int(pid), 0)
        return host == platform.node()
    return False


def take_lock(folder: Path, descriptor: int, pid: int) -> None:
    """The stage of a run.sh that was killed holds the lock for a moment more, while it cancels its jobs."""
    started = time.monotonic()
    while not try_lock(descriptor, folder / LOCK):
        holder, waited = (folder / LOCK).read_text().strip(), time.monotonic() - started
        if waited > (1 if _is_running_here(holder) else SECONDS_FOR_A_DEAD_RUN_TO_STOP):
            raise AffectmapError(
                f"another run is using {folder} (host and process: {holder}). "
                "Wait for it, or give this one another --name."
            )
        time.sleep(0.05)
    os.ftruncate(descriptor, 0)
    os.write(descriptor, f"{platform.node()} {pid}\n".encode())
    for draft in (folder / PRIVATE).glob("draft-*"):  # what killed runs left
        shutil.rmtree(draft, ignore_errors=True)


def is_run_by_recipe(folder: Path) -> bool:
    """Whether run.sh started this process for that experiment, and so holds its lock."""
    held = os.environ.get("AFFECTMAP_EXPERIMENT", "")
    return bool(held) and Path(held).resolve() == folder.resolve()


def lock_unless_held(folder: Path) -> None:
    """Hold the lock until this process ends."""
    if not is_run_by_recipe(folder):
        (folder / PRIVATE).mkdir(parents=True, exist_ok=True)
        take_lock(folder, os.open(folder / LOCK, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666), os.getpid())


def _versions(engine: str) -> dict[str, str]:
    versions = {"affectmap": __version__, "source": source_digest(""), "python": platform.python_version()}
    if engine == "kaldi":
        versions["kaldi"] = own_build() or VERSION
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions


def record(experiment: Experiment) -> bool:
    """Returns whether every stage must run, because the first release left the earlier ones in its own form."""
    owned, choices = experiment.owned, choices_of(experiment)
    earlier = Experiment.load(experiment.folder) if (experiment.folder / RECORD).exists() else None
    if earlier and not owned.has_ledger:
        first_release.adopt_experiment(experiment.folder, earlier.recipe)
    owned.require_free(["versions.json"])
    stamp = owned.stamps().get("versions", {})
    is_old = bool(earlier) and not stamp
    if earlier and stamp.get("choices") == choices:
        if not experiment.data:
            experiment.data, experiment.vectors, experiment.extra = earlier.data, earlier.vectors, earlier.extra
    elif earlier and not (is_old and earlier.lasting_options == experiment.lasting_options):
        owned.require_free([RECORD])
        if withdraw_stages(experiment):
            say(f"The settings have changed, so the earlier results in {experiment.folder} are withdrawn")
    experiment.save()
    with owned.publishing("versions", stamp={"choices": choices}) as draft:
        write_json(draft / "versions.json", _versions(experiment.engine))
    for line in experiment.left_out:
        say(f"Left out: {line}")
    folders = (Path(experiment.work, "data", name) for name in experiment.corpora)
    return is_old or any(map(first_release.wrote_data_dir, folders))
