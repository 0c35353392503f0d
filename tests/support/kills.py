"""Killing a run at a chosen moment."""

import os
import signal
import subprocess
import time
from contextlib import suppress

from tests.support.commands import RUN_SH

AWKWARD_NAME = "it's a $HOME JOB"


def _family(pid):
    listed = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True, check=False).stdout.split()
    return [pid, *(each for child in listed for each in _family(int(child)))]


def run_and_kill(work, options, seconds, *, with_jobs):
    """Kill run.sh alone, or all of its processes as a power cut would. Returns whether it was still running."""
    with subprocess.Popen([RUN_SH, "--work", work, *options], stderr=subprocess.DEVNULL) as running:
        time.sleep(seconds)
        if running.poll() is not None:
            return False
        for pid in _family(running.pid) if with_jobs else [running.pid]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    return True
