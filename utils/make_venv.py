#!/usr/bin/env python3
"""Install this checkout into .venv: with the wheels of requirements.txt, or from conda-forge where there are none.

It runs before anything is installed, on whatever Python a machine has, so it keeps to Python 3.6.
"""

import errno
import fcntl
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
INSTALLED = VENV / "installed"  # written last, so its absence means that a set-up was interrupted
PIP = (PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--only-binary", ":all:")

OLDEST, NEWEST = (3, 11), (3, 14)  # the Pythons for which every pin has a wheel; utils/setup.sh looks for these
CONDA_PYTHON = ("python>=3.13,<3.15", "pip")  # the newest for which the other packages are built
# What has no wheel for old C libraries or Intel Macs, under conda-forge's names. Pip adds the rest.
CONDA_PACKAGES = "av matplotlib-base numpy onnx onnxruntime pandas pysoundfile scikit-learn scipy soxr-python".split()


class Failure(Exception):
    """Holds what a command printed."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: object) -> None:
    words = [str(word) for word in command]
    outcome = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if outcome.returncode:
        raise Failure(outcome.stdout.decode(errors="replace"))


def stop(failure: Failure, cause: str) -> None:
    sys.exit(f"{str(failure).strip()[-2000:]}\naffectmap: error: could not set up {VENV}. {cause}")


def this_machine() -> str:
    system = f"macOS {platform.mac_ver()[0]}" if sys.platform == "darwin" else " ".join(platform.libc_ver()).strip()
    return f"{platform.machine()} with {system or platform.system()}"


def is_offline(pip_output: str) -> bool:
    return bool(re.search("Retrying|Could not fetch URL|ConnectionError|ProxyError|timed out", pip_output))


def lacking_wheel(pip_output: str) -> str:
    """Pip ends in the same words when it cannot reach the index."""
    found = re.search(r"No matching distribution found for (\S+)", pip_output)
    return found.group(1) if found and not is_offline(pip_output) else ""


def pip_s_cause(pip_output: str) -> str:
    if lacking_wheel(pip_output):
        return f"Pip's index has no wheel of {lacking_wheel(pip_output)} for {this_machine()}."
    if is_offline(pip_output):
        return "Pip could not reach its index. Check the network, and run the command again."
    return "Pip's reason is above."


def from_conda_forge(reason: str, *specs: str) -> None:
    say(f"  {reason} Installing from conda-forge instead.")
    shutil.rmtree(VENV.resolve(), ignore_errors=True)
    try:
        run(sys.executable, ROOT / "utils" / "conda_forge.py", VENV.resolve(), *specs)
    except Failure as failure:
        stop(failure, f"{reason} Installing from conda-forge failed too, for the reason above.")


def make_empty_environment() -> None:
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        wanted = "{}.{} to {}.{}".format(*OLDEST, *NEWEST)
        found = f"Found Python {platform.python_version()}, but none from {wanted} (name yours in the variable PYTHON)."
        return from_conda_forge(found, *CONDA_PYTHON)
    try:
        return run(sys.executable, "-m", "venv", "--clear", VENV.resolve())
    except Failure as failure:
        if "ensurepip" not in str(failure):
            stop(failure, "Python's reason is above.")
    return from_conda_forge("This Python lacks venv (on Debian or Ubuntu, install python3-venv).", *CONDA_PYTHON)


def install_packages() -> None:
    try:
        run(*PIP, "-r", ROOT / "requirements.txt")
    except Failure as failure:
        if not lacking_wheel(str(failure)):
            stop(failure, pip_s_cause(str(failure)))
        from_conda_forge(pip_s_cause(str(failure)), *CONDA_PYTHON, *CONDA_PACKAGES)
    try:
        run(*PIP, "-e", ROOT)
    except Failure as failure:
        stop(failure, pip_s_cause(str(failure)))


def take_turns(stream: IO[str]) -> None:
    """A checkout may lie on a file system without locks. Then only the first run must be alone."""
    try:
        fcntl.flock(stream, fcntl.LOCK_EX)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        say(f"{ROOT} is on a file system without locks (flock): start no other run until set-up has ended.")


def main() -> None:
    with (ROOT / "requirements.txt").open("r+") as requirements:  # NFS locks only files that are open for writing
        take_turns(requirements)
        wanted = f"{ROOT}\n{requirements.read()}"
        present = INSTALLED.read_text() if INSTALLED.exists() and PYTHON.exists() else ""
        if present == wanted:
            return
        say(f"Setting up {VENV} (once)")
        if INSTALLED.exists():
            INSTALLED.unlink()
        if not present.startswith(f"{ROOT}\n"):
            make_empty_environment()
        install_packages()
        INSTALLED.write_text(wanted)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"affectmap: error: could not set up {VENV} ({error}). Use a checkout that you can write to.")
    except KeyboardInterrupt:
        sys.exit(130)
