"""Finding Kaldi's binaries, and installing conda-forge's CPU build on first use."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from affectmap.errors import AffectmapError, say
from affectmap.files import locked
from affectmap.places import RECIPE_TREE, cache_folder

VERSION = "5.5.1172"
NEEDED = ("compute-mfcc-feats", "compute-vad", "select-voiced-frames", "nnet3-copy", "nnet3-xvector-compute")
WAYS_OUT = "Set KALDI_ROOT to your own build, or use --engine native, which needs no Kaldi."


def _prefix() -> Path:
    return cache_folder() / f"kaldi-{VERSION}-{sys.platform}-{platform.machine()}"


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
    binaries = str(_prefix() / "bin")
    return binaries if (_prefix() / ".complete").exists() and not _lacks(binaries) else None


def install_command(folder: Path, build: str) -> list[str]:
    """What installs conda-forge's 'cpu' or 'cuda' build."""
    return [sys.executable, str(RECIPE_TREE / "utils" / "conda_forge.py"), str(folder), f"kaldi =={VERSION} {build}*"]


def find_kaldi() -> str:
    if found := installed_kaldi():
        return found
    prefix = _prefix()
    with locked(prefix.parent / "kaldi.lock", "installing Kaldi"):
        if not installed_kaldi():
            say(f"Installing Kaldi {VERSION} (300 MB, once) in {prefix}")
            shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted installation left
            run = subprocess.run(install_command(prefix, "cpu"), capture_output=True, text=True, check=False)
            if run.returncode:
                cause = " ".join(run.stderr.split())[-300:] or "no reason given"
                raise AffectmapError(f"could not install Kaldi from conda-forge ({cause}). {WAYS_OUT}")
            (prefix / ".complete").touch()
    return str(prefix / "bin")


def has_cuda() -> bool:
    """Whether this build of Kaldi can train on a GPU."""
    program = shutil.which("cuda-compiled", path=find_kaldi())
    return program is not None and subprocess.run([program], capture_output=True, check=False).returncode == 0
