#!/usr/bin/env python3
"""Install requirements.txt and this checkout into .venv. Runs before anything is installed."""

import fcntl
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
INSTALLED = VENV / "installed"  # written last, so its absence means that a set-up was interrupted


def run(*command: str | Path, advice: str) -> None:
    outcome = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if outcome.returncode:
        sys.exit(f"{outcome.stdout[-2000:]}\naffectmap: error: could not set up {VENV}. {advice}")


with (ROOT / "requirements.txt").open("r+") as requirements:  # NFS locks only files that are open for writing
    fcntl.flock(requirements, fcntl.LOCK_EX)
    wanted = f"{ROOT}\n{requirements.read()}"
    present = INSTALLED.read_text() if INSTALLED.exists() and PYTHON.exists() else ""
    if present != wanted:
        print(f"Setting up {VENV} (once)", file=sys.stderr)
        INSTALLED.unlink(missing_ok=True)
        if not present.startswith(f"{ROOT}\n"):
            run(sys.executable, "-m", "venv", "--clear", VENV, advice="On Debian or Ubuntu, install python3-venv.")
        pip = (PYTHON, "-m", "pip", "install", "--disable-pip-version-check")
        run(*pip, "-r", ROOT / "requirements.txt", "-e", ROOT, advice="Check the network, and run the command again.")
        INSTALLED.write_text(wanted)
