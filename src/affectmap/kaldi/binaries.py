"""Finding Kaldi's binaries, and installing conda-forge's CPU build on first use."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from affectmap.errors import AffectmapError, say
from affectmap.files import locked
from affectmap.places import cache_folder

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


def find_kaldi() -> str:
    if found := installed_kaldi():
        return found
    prefix = _prefix()
    with locked(prefix.parent / "kaldi.lock", "installing Kaldi"):
        if not installed_kaldi():
            say(f"Installing Kaldi {VERSION} (300 MB, once) in {prefix}")
            shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted installation left
            # In a process of its own: the installer's threads can outlive, and crash, a normal exit.
            run = subprocess.run([sys.executable, "-P", "-m", __name__], capture_output=True, text=True, check=False)
            if not installed_kaldi():
                cause = (run.stderr.strip().splitlines() or ["no reason given"])[-1]
                raise AffectmapError(f"could not install Kaldi from conda-forge ({cause}). {WAYS_OUT}")
    return str(prefix / "bin")


def has_cuda() -> bool:
    """Whether this build of Kaldi can train on a GPU."""
    program = shutil.which("cuda-compiled", path=find_kaldi())
    return program is not None and subprocess.run([program], capture_output=True, check=False).returncode == 0


async def _install(prefix: Path) -> None:
    import rattler

    downloads = prefix / ".downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [f"kaldi =={VERSION} cpu*"],
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads)
    (prefix / ".complete").touch()


if __name__ == "__main__":
    import asyncio

    asyncio.run(_install(_prefix()))
    os._exit(0)
