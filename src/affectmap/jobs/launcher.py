"""The launcher that --cmd names: ours, or any program with Kaldi's calling convention."""

import os
import shlex
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from affectmap.errors import AffectmapError
from affectmap.jobs.array import Array
from affectmap.jobs.gridengine import GridEngine
from affectmap.jobs.local import run_locally, slots
from affectmap.jobs.scheduler import Scheduler
from affectmap.jobs.slurm import Slurm

LOG_TAIL_LINES = 12
SCHEDULERS: dict[str, type[Scheduler]] = {scheduler.name: scheduler for scheduler in (Slurm, GridEngine)}


def resolve_launcher(cmd: str) -> list[str]:
    """Check --cmd and split it into words that mean the same inside the work folder."""
    try:
        name, *options = [cmd] if Path(cmd).is_file() else shlex.split(cmd)
    except ValueError:
        raise AffectmapError(f"--cmd '{cmd}' is empty or has an open quote; try --cmd local.") from None
    for index, word in enumerate(options[:-1]):
        if word == "--config":
            options[index + 1] = str(Path(options[index + 1]).absolute())
    if name in SCHEDULERS:
        if missing := [program for program in SCHEDULERS[name].programs if not shutil.which(program)]:
            raise AffectmapError(f"--cmd {name} needs {missing[0]}, which is not on PATH. Run on a submit node.")
        SCHEDULERS[name](Array.parse([*options, "log", "true"]))
    elif name == "local":
        slots(Array.parse([*options, "log", "true"]))
    elif program := shutil.which(name):
        name = str(Path(program).absolute())
    else:
        raise AffectmapError(f"unknown launcher '{name}'. --cmd takes local, slurm, sge, or a program such as run.pl.")
    return [name, *options]


def launch(launcher: Sequence[str], arguments: Sequence[str]) -> None:
    """Run an array to its end. If a task failed, raise an error with the end of its log."""
    name, *options = launcher
    if name != "local" and name not in SCHEDULERS:
        array = Array.parse(arguments)
        if _run_program([*launcher, *arguments]):
            failed = [task for task in array.tasks if not _ended_well(array.log(task))]
            raise failure(array.log((failed or array.tasks)[0]), f"{Path(name).name} reported a failed job")
        return
    array = Array.parse([*options, *arguments])
    if name == "local":
        run_locally(array)
    else:
        SCHEDULERS[name](array).run()
    if failed := [task for task in array.tasks if array.status(task) != 0]:
        raise failure(array.log(failed[0]), f"{len(failed)} of {len(array.tasks)} job(s) failed")


def _run_program(command: Sequence[str]) -> int:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.terminate()  # Kaldi's queue launchers cancel their jobs on SIGTERM
            raise


def _tail(log: Path) -> list[str]:
    return log.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:] if log.is_file() else []


def _ended_well(log: Path) -> bool:
    return any("# Ended (code 0)" in line or line.endswith("with status 0") for line in _tail(log))


def failure(log: Path, what: str) -> AffectmapError:
    ending = "\n".join(f"  | {line[:400]}" for line in _tail(log)) or "  | (nothing: is the disk full?)"
    return AffectmapError(f"{what}. The log is {log.absolute()}, and it ends:\n{ending}")


def stop_with_parent() -> None:
    """Treat SIGTERM, and the death of the script that started us, like Ctrl-C: jobs are cancelled, locks freed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
