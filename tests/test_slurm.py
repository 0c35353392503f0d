"""What a real two-node Slurm does to a launcher. benchmarks/slurm.py does the same to whole recipes."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from affectmap.jobs.array import Array
from affectmap.jobs.slurm import Slurm
from tests.support import slurm
from tests.support.commands import ROOT, run
from tests.support.slurm import FILTERS, wait_until

LAUNCH = [sys.executable, ROOT / "utils/launch.py", *slurm.LAUNCHER.split()]
# Each copy of a task signs in, and ends once the test lets it.
TASK = 'echo "$SLURMD_NODENAME" >>"copies.$1"; until [[ -e go ]]; do sleep 0.1; done'


@pytest.fixture(scope="module")
def cluster():
    if not slurm.is_installed():
        pytest.skip("needs Slurm's daemons and munge")
    with slurm.running_cluster() as running:
        yield running


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "task.sh").write_text(TASK)


def copies(tmp_path):
    return [len(path.read_text().split()) for path in sorted(tmp_path.glob("copies.*"))]


@contextmanager
def launched(cluster, tmp_path, *options, tasks=2, env=None, status=0):
    """Yields the launcher and a function that gives what it has said. Its tasks end when the block does."""
    command = [*LAUNCH, *options, f"JOB=1:{tasks}", "x.JOB.log", "bash", "task.sh", "JOB"]
    said = tmp_path / "said"
    with said.open("w") as stream:
        launcher = subprocess.Popen(command, env=os.environ | cluster.env | (env or {}), stderr=stream)
    try:
        yield launcher, said.read_text
        (tmp_path / "go").touch()
        assert launcher.wait(120) == status, said.read_text()
    finally:
        launcher.terminate()
    assert not cluster.queue("--states=PENDING,RUNNING")
    wait_until(lambda: not cluster.queue(), "an empty queue")


def logging_calls(tmp_path, program):
    """A PATH on which `program` notes each call, and the file of notes."""
    (spy := tmp_path / "bin" / program).parent.mkdir()
    spy.write_text(f'#!/bin/bash\necho "$*" >>{tmp_path}/calls\nexec {shutil.which(program)} "$@"\n')
    spy.chmod(0o755)
    (tmp_path / "calls").touch()
    return {"PATH": f"{spy.parent}:{os.environ['PATH']}"}, tmp_path / "calls"


def test_a_requeued_task_is_waited_for_and_not_submitted_again(cluster, tmp_path):
    with launched(cluster, tmp_path, env=FILTERS) as (_, said):
        wait_until(lambda: copies(tmp_path) == [1, 1], "both tasks")
        cluster.ask("scontrol", "requeue", cluster.queue("--sort=i")[0])
        wait_until(lambda: sorted(copies(tmp_path)) == [1, 2], "the requeued task")
    assert (sorted(copies(tmp_path)), said()) == ([1, 2], "")


def test_tasks_outlive_their_node_and_the_controller(cluster, tmp_path):
    with launched(cluster, tmp_path):
        wait_until(lambda: copies(tmp_path) == [1, 1], "both tasks")
        cluster.stop("n2")
        cluster.ask("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=test")
        cluster.stop("controller")
        cluster.start_controller()
        cluster.start_node("n2")
        wait_until(lambda: sorted(copies(tmp_path)) == [1, 2], "the task of the lost node")
    assert sorted(copies(tmp_path)) == [1, 2]
    cluster.wait_until_idle()


def test_a_submission_that_timed_out_but_arrived_runs_once(cluster, tmp_path):
    (impatient := tmp_path / "slurm.conf").write_text(
        (cluster.folder / "slurm.conf").read_text() + "MessageTimeout=1\n"
    )
    controller = cluster.daemons["controller"]
    controller.send_signal(signal.SIGSTOP)
    try:
        with launched(cluster, tmp_path, env={"SLURM_CONF": str(impatient)}) as (_, said):
            wait_until(lambda: "Socket timed out" in said(), "the time-out")
            controller.send_signal(signal.SIGCONT)
            wait_until(lambda: len(copies(tmp_path)) == 2, "both tasks")
    finally:
        controller.send_signal(signal.SIGCONT)
    assert copies(tmp_path) == [1, 1]


def test_ctrl_c_empties_the_queue_whatever_filters_are_set(cluster, tmp_path):
    with launched(cluster, tmp_path, tasks=4, env=FILTERS, status=130) as (launcher, _):
        wait_until(lambda: len(copies(tmp_path)) == 2, "two tasks")
        launcher.terminate()
        launcher.wait()


def test_an_array_that_is_refused_as_too_large_is_halved_and_the_queue_is_seldom_read(cluster, tmp_path):
    env, calls = logging_calls(tmp_path, "squeue")
    (tmp_path / "task.sh").write_text("echo x >>copies.$1; sleep 1")
    with launched(cluster, tmp_path, "--max-array-size", "9", "--poll-seconds", "600", tasks=6, env=env) as (_, said):
        pass
    assert copies(tmp_path) == [1] * 6
    assert "submitting smaller arrays" in said()
    assert len(calls.read_text().splitlines()) == 3  # after the refusal, and after each of two arrays


def test_a_held_job_says_why_it_waits(cluster, tmp_path):
    (tmp_path / "site.conf").write_text("command sbatch --hold\n")
    with launched(cluster, tmp_path, "--config", "site.conf", tasks=1) as (_, said):
        wait_until(lambda: "waiting: JobHeldUser" in said(), "the reason")
        cluster.ask("scontrol", "release", cluster.queue()[0])


def test_a_refusal_names_the_cause_and_the_conf_file(cluster):
    done = run([*LAUNCH, "--partition", "absent", "x.log", "true"], env=cluster.env, status=1)
    assert "invalid partition" in done.stderr
    assert "conf/slurm.conf" in done.stderr


@pytest.mark.quick
@pytest.mark.parametrize(
    ("site", "flags", "variable"),
    [("", ["-M", "far"], "near"), ("--clusters=far", [], ""), ("-Mfar --mem 1G", [], ""), ("", [], "far")],
)
def test_the_cluster_that_gets_the_job_is_the_one_that_is_asked(tmp_path, monkeypatch, site, flags, variable):
    """Real clusters need an accounting database: benchmarks/slurm_accounting.py has one."""
    monkeypatch.setenv("SBATCH_CLUSTERS", variable)
    (tmp_path / "site.conf").write_text(f"command sbatch {site}\n")
    assert "--clusters=far" in Slurm(Array.parse(["--config", "site.conf", *flags, "x.log", "true"])).selection()
