"""The optional torch extra, for training and for `hf:` extractors."""

import shlex
import shutil
import subprocess
import sys
from importlib import invalidate_caches
from importlib.util import find_spec

from affectmap.errors import AffectmapError, say
from affectmap.places import IS_CHECKOUT, RECIPE_TREE

TORCH, TRANSFORMERS = "torch==2.13.0", "transformers>=5.27,<6"
CPU_BUILDS = "https://download.pytorch.org/whl/cpu"


def has_torch() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def _has_gpu() -> bool:
    listing = shutil.which("nvidia-smi")
    return bool(
        listing and subprocess.run([listing, "--list-gpus"], capture_output=True, check=False).stdout.startswith(b"GPU")
    )


def _plan() -> tuple[str, list[list[str]]]:
    """What it will take, and the commands. PyPI's torch for Linux brings CUDA with it, of no use without a GPU."""
    pip = [sys.executable, "-m", "pip", "install"]
    if sys.platform != "linux":
        return "about 1 GB", [[*pip, TORCH, TRANSFORMERS]]
    if _has_gpu():
        return "several GB, with CUDA for this machine's GPU", [[*pip, TORCH, TRANSFORMERS]]
    return "about 1 GB, without CUDA", [
        [*pip, "--no-deps", "--index-url", CPU_BUILDS, TORCH],
        [*pip, TORCH, TRANSFORMERS],
    ]


def install_advice() -> str:
    size, commands = _plan()
    return f"Install it ({size}) with: {' && '.join(map(shlex.join, commands))}"


def require_torch(purpose: str = "training", *, install: bool = False) -> None:
    """With `install`, a checkout puts the extra into its own .venv. No other environment is ever changed."""
    if has_torch():
        return
    if install and IS_CHECKOUT and sys.prefix == str(RECIPE_TREE / ".venv"):
        size, commands = _plan()
        say(f"Installing torch and transformers for {purpose}, once: {size}")
        if not any(subprocess.run([*each, "--quiet"], stdout=sys.stderr, check=False).returncode for each in commands):
            invalidate_caches()
            return
    raise AffectmapError(f"{purpose} needs the torch extra. {install_advice()}")
