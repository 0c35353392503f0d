"""The optional torch extra."""

import shlex
import subprocess
import sys
from importlib import invalidate_caches
from importlib.util import find_spec

from affectmap.errors import AffectmapError, say
from affectmap.places import IS_CHECKOUT, RECIPE_TREE

REQUIREMENTS = ("torch==2.13.0", "transformers>=5.27,<6")
INSTALL = [sys.executable, "-m", "pip", "install", *REQUIREMENTS]
INSTALL_COMMAND = shlex.join(INSTALL)


def has_torch() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def require_torch(*, install: bool = False) -> None:
    """With `install`, a checkout puts the extra into its own .venv. No other environment is ever changed."""
    if has_torch():
        return
    if install and IS_CHECKOUT and sys.prefix == str(RECIPE_TREE / ".venv"):
        say("Installing torch and transformers (once)")
        if not subprocess.run([*INSTALL, "--quiet"], stdout=sys.stderr, check=False).returncode:
            invalidate_caches()
            return
    raise AffectmapError(f"Whisper needs the torch extra. Install it with: {INSTALL_COMMAND}")
