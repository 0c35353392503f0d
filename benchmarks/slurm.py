"""The open recipe on this machine, again with nothing changed, and on a real Slurm that loses a task to scancel."""

import os
import subprocess

from benchmarks.measure import benchmark, row, timed
from tests.support.commands import RUN_SH, result_tables
from tests.support.slurm import LAUNCHER, ask, running_slurm, wait_until

with benchmark() as (corpora, scratch), running_slurm() as env:
    command = [RUN_SH, "--recipe", "open", "--corpora", corpora, "--work"]
    row("open, then again with nothing changed: s", *(timed(*command, scratch / "local").seconds for _ in range(2)))
    work = scratch / "slurm"
    with subprocess.Popen([*command, work, "--cmd", LAUNCHER], env=os.environ | env, stderr=subprocess.PIPE) as run:
        wait_until(
            lambda: any(len(path.read_bytes()) > 20_000 for path in work.glob("store/xvector-*/*/*/out.scp")),
            "x-vectors",
            600,
        )
        ask(env, "scancel", ask(env, "squeue", "--noheader", "--states=RUNNING", "--format=%i")[0])
        messages = run.stderr.read().decode()
    assert run.returncode == 0, messages
    recovered, same = (
        "lost or killed 1 task" in messages,
        result_tables(work, "open") == result_tables(scratch / "local", "open"),
    )
    row("the cancelled task ran again; the tables are identical", recovered, same)
    assert recovered and same
