"""Finding Kaldi's binaries, and installing conda-forge's builds: for the CPU on first use, for CUDA on request."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Literal

from affectmap.errors import AffectmapError, say
from affectmap.files import locked
from affectmap.places import RECIPE_TREE, cache_folder

VERSION = "5.5.1172"
NEEDED = ("compute-mfcc-feats", "compute-vad", "select-voiced-frames", "nnet3-copy", "nnet3-xvector-compute")
SIZES = {"cpu": "300 MB", "cuda": "4 GB"}
CUDA_VERSION = "12.9"  # that of conda-forge's build
WAYS_OUT = "Set KALDI_ROOT to your own build, or use --engine native, which needs no Kaldi."


def _prefix(build: str) -> Path:
    suffix = "" if build == "cpu" else f"-{build}"
    return cache_folder() / f"kaldi-{VERSION}-{sys.platform}-{platform.machine()}{suffix}"


def _search_path(folders: list[Path]) -> str:
    return os.pathsep.join(map(str, folders))


def _lacks(search_path: str) -> list[str]:
    return [name for name in NEEDED if not shutil.which(name, path=search_path)]


def own_build() -> str:
    return os.environ.get("KALDI_ROOT", "")


def installed_kaldi() -> str | None:
    """The folders of Kaldi's binaries, joined as in PATH, or None if they have yet to be installed."""
    if root := own_build():
        top = Path(root).absolute()
        search_path = _search_path([*sorted(top.glob("src/*bin")), top / "bin"])
        if missing := _lacks(search_path):
            raise AffectmapError(
                f"KALDI_ROOT={root} has no {missing[0]} in src/*bin or bin. Build Kaldi there, or unset KALDI_ROOT."
            )
        return search_path
    return _cached("cpu")


def _cached(build: str) -> str | None:
    binaries = str(_prefix(build) / "bin")
    return binaries if (_prefix(build) / ".complete").exists() and not _lacks(binaries) else None


def install_kaldi(build: Literal["cpu", "cuda"]) -> str:
    prefix = _prefix(build)
    with locked(prefix.parent / "kaldi.lock", "installing Kaldi"):
        if not _cached(build):
            say(f"Installing Kaldi {VERSION} ({SIZES[build]}, once) in {prefix}")
            shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted installation left
            installer = [sys.executable, str(RECIPE_TREE / "utils" / "conda_forge.py")]
            run = subprocess.run(
                [*installer, str(prefix), f"kaldi =={VERSION} {build}*"],
                env={"CONDA_OVERRIDE_CUDA": CUDA_VERSION} | os.environ,  # a login node has no driver to go by
                capture_output=True,
                text=True,
            )
            if run.returncode:
                cause = " ".join(run.stderr.split())[-300:] or "no reason given"
                raise AffectmapError(f"could not install Kaldi from conda-forge ({cause}). {WAYS_OUT}")
            (prefix / ".complete").touch()
    return str(prefix / "bin")


def find_kaldi() -> str:
    return installed_kaldi() or install_kaldi("cpu")


def cuda_kaldi() -> str | None:
    """The binaries for jobs on a GPU, if there are any. Whether they find one shows only where a job runs.

    conda-forge's CUDA build is kept for those jobs alone, since none of its programs starts without NVIDIA's driver.
    """
    if not own_build():
        return _cached("cuda")
    if not (program := shutil.which("cuda-compiled", path=find_kaldi())):
        return None
    # Only a build without CUDA answers 1. One with CUDA answers 0, or fails to load where there is no driver.
    return find_kaldi() if subprocess.run([program], capture_output=True).returncode != 1 else None
