"""`open` and a `predict` batch on a real two-node Slurm that misbehaves, against the same commands on this machine.

Each run meets a cancelled task, a requeue, a restart of the controller and a node that goes down, all under variables
that hide jobs from squeue. The lost node's task is frozen, and runs on once the command has ended.
"""

import os
import subprocess
import time
from contextlib import suppress

import psutil

from benchmarks.measure import benchmark, row, timed
from tests.support.commands import AFFECTMAP, RUN_SH, result_tables
from tests.support.slurm import FILTERS, LAUNCHER, running_cluster, wait_until

PATIENCE = 1800


def processes_on(cluster, node):
    """Those of the task that this cluster runs there."""
    found = []
    for process in psutil.process_iter(["environ"]):
        variables = process.info["environ"] or {}
        if variables.get("SLURMD_NODENAME") == node and variables.get("SLURM_CONF") == cluster.env["SLURM_CONF"]:
            found.append(process)
    return found


def frozen_at_work(cluster, node):
    """Wait until the node's task is writing results, and stop it there, so that the fault cannot miss it."""

    def is_writing():
        time.sleep(0.2)
        with suppress(psutil.Error):
            files = (file for process in processes_on(cluster, node) for file in process.open_files())
            return any(file.path.endswith("out.scp") and file.position for file in files)

    wait_until(is_writing, f"a task at work on {node}", PATIENCE)
    for process in (processes := processes_on(cluster, node)):
        with suppress(psutil.NoSuchProcess):
            process.suspend()
    (task,) = cluster.queue("--states=RUNNING", f"--nodelist={node}")
    return task, processes


def thaw(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def misbehave(cluster):
    """Returns the processes of the task on the lost node."""
    for order in (["scancel"], ["scontrol", "requeue"]):
        task, processes = frozen_at_work(cluster, "n1")
        cluster.ask(*order, task)
        psutil.wait_procs(processes, 60)
    _, orphans = frozen_at_work(cluster, "n2")
    cluster.stop("n2")
    cluster.ask("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=benchmark")
    cluster.stop("controller")
    time.sleep(20)  # longer than squeue waits
    cluster.start_controller()
    return orphans


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "slurm.out")
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}


def on_slurm(command, folder):
    """What the command said, the jobs that it left in the queue, and the files that the late task changed."""
    with running_cluster() as cluster, (folder.parent / f"{folder.name}.log").open("w+") as said:
        env, orphans = os.environ | cluster.env | FILTERS, []
        with subprocess.Popen([*command, "--cmd", LAUNCHER, "--nj", "4"], env=env, stderr=said, cwd=folder) as run:
            try:
                orphans = misbehave(cluster)
                run.wait()
                left, before = cluster.queue("--states=PENDING,RUNNING"), snapshot(folder)
            finally:
                run.terminate()
                thaw(orphans)
        assert orphans and not psutil.wait_procs(orphans, PATIENCE)[1]
        said.seek(0)
        messages = said.read()
        assert run.returncode == 0, messages
        wait_until(lambda: not cluster.queue(), "an empty queue")
        return messages, left, set(before.items()) ^ set(snapshot(folder).items())


def compare(title, command, read, scratch):
    for place in (local := scratch / f"{title}-local", remote := scratch / f"{title}-slurm"):
        place.mkdir()
    timed(*command, cwd=local)
    messages, left, changed = on_slurm(command, remote)
    resubmitted, is_same = messages.count("submitting them again"), read(remote) == read(local)
    row(title, is_same, resubmitted, len(changed), len(left))
    assert is_same and resubmitted == 1 and not changed and not left, (messages, changed)


with benchmark() as (corpora, scratch):
    row("command", "same results", "resubmissions", "files that the late task changed", "jobs left")
    predict = [*AFFECTMAP, "predict", corpora, "--out", "scores.csv"]
    compare("predict", predict, lambda folder: (folder / "scores.csv").read_text(), scratch)
    recipe = [RUN_SH, "--recipe", "open", "--corpora", corpora]
    compare("open", recipe, lambda folder: result_tables(folder, "open"), scratch)
