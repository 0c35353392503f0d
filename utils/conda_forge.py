#!/usr/bin/env python3
"""Install packages from conda-forge into a new folder: utils/conda_forge.py FOLDER SPEC...

It uses py-rattler if this Python has it, else micromamba, mamba or conda, else it gets py-rattler with pip.
Set-up calls it on whatever Python a machine has, so it keeps to Python 3.6.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

TOOLS = ("micromamba", "mamba", "conda")
OLDEST_FOR_RATTLER = (3, 8)
GET_A_TOOL = "Put micromamba, mamba or conda on PATH (on a cluster, see 'module avail'), and run the command again."


async def install_with_rattler(folder: Path, specs: "list[str]") -> None:
    import rattler

    downloads = folder / ".downloads"
    # As for conda, CONDA_OVERRIDE_CUDA lets a login node install for the nodes that have GPUs.
    machine = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env())
    gateway = rattler.Gateway(cache_dir=downloads)
    records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
    await rattler.install(records, folder, cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads)


def install(folder: Path, specs: "list[str]") -> int:
    if find_spec("rattler"):
        import asyncio

        try:
            asyncio.run(install_with_rattler(folder, specs))
        except Exception as error:  # its errors have no common base
            print(error, file=sys.stderr, flush=True)
            os._exit(1)
        os._exit(0)  # its threads can outlive, and crash, a normal exit
    for tool in filter(None, map(shutil.which, TOOLS)):
        only_conda_forge = ["--override-channels", "--channel", "conda-forge"]
        return subprocess.call([tool, "create", "--yes", "--quiet", "--prefix", str(folder), *only_conda_forge, *specs])
    if sys.version_info < OLDEST_FOR_RATTLER:
        sys.exit(f"This Python is too old to reach conda-forge by itself. {GET_A_TOOL}")
    with tempfile.TemporaryDirectory() as helper:
        python = f"{helper}/bin/python"
        get_rattler = [python, "-m", "pip", "install", "--quiet", "--only-binary", ":all:", "py-rattler>=0.25"]
        if subprocess.call([sys.executable, "-m", "venv", helper]) or subprocess.call(get_rattler):
            sys.exit(f"pip could not get py-rattler. {GET_A_TOOL}")
        return subprocess.call([python, __file__, str(folder), *specs])


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1].startswith("-"):
        sys.exit(__doc__.splitlines()[0])
    target = Path(sys.argv[1]).absolute()
    if target.exists() and any(target.iterdir()):
        sys.exit(f"{target} is not empty. Name a new folder.")
    sys.exit(install(target, sys.argv[2:]))
