"""Launchers, on this machine and on a real Slurm and Grid Engine."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support import gridengine
from tests.support.commands import ROOT, recipe, result_tables, run
from tests.support.slurm import LAUNCHER, ask, wait_until

LAUNCH = [sys.executable, ROOT / "utils/launch.py"]
LAUNCHERS = {"local": "local", "slurm": LAUNCHER, "sge": gridengine.LAUNCHER}


@pytest.fixture(params=[pytest.param("local", marks=pytest.mark.quick), "slurm", "sge"])
def launcher(request):
    """The command, and its environment."""
    env = {} if request.param == "local" else request.getfixturevalue(request.param)
    return [*LAUNCH, *LAUNCHERS[request.param].split()], env


def test_kaldi_s_calling_convention_and_log_format(launcher, tmp_path):
    command, env = launcher
    words = ["echo", "task JOB on $OMP_NUM_THREADS", "|", "tr", "a-z", "A-Z", ">", "out.JOB"]
    options = ["--mem", "100M", "--num-threads", "1", "--max-jobs-run", "2"]
    run(
        [*command, *options, "JOB=1:6", "log/x.JOB.log", *words], env=env, cwd=tmp_path
    )  # above the cluster's array limit
    assert [(tmp_path / f"out.{n}").read_text() for n in range(1, 7)] == [f"TASK {n} ON 1\n" for n in range(1, 7)]
    log = (tmp_path / "log/x.3.log").read_text().splitlines()
    assert log[0] == '# echo "task 3 on $OMP_NUM_THREADS" | tr a-z A-Z > out.3'
    assert log[-1].startswith("# Ended (code 0)")


def test_a_failed_job_shows_its_log(launcher, tmp_path):
    command, env = launcher
    words = ["bash", "-c", "echo the reason; test JOB = 1", "|", "cat"]
    done = run([*command, "JOB=1:2", "x.JOB.log", *words], env=env, cwd=tmp_path, status=1)
    assert f"1 of 2 job(s) failed. The log is {tmp_path}/x.2.log" in done.stderr
    assert "| the reason" in done.stderr


def test_ctrl_c_stops_what_was_started(launcher, tmp_path):
    command, env = launcher
    words = ["bash", "-c", "echo \\$\\$ >pid.draft; mv pid.draft pid; exec sleep 300"]
    with subprocess.Popen([*command, "x.log", *words], env=os.environ | env, cwd=tmp_path) as launch:
        wait_until((tmp_path / "pid").exists, "the job")
        launch.send_signal(signal.SIGTERM)
    assert launch.returncode == 130
    pid = (tmp_path / "pid").read_text().strip()
    wait_until(lambda: ask({}, "ps", "-o", "state=", "-p", pid) in ([], ["Z"]), "the job's end")


@pytest.mark.parametrize(
    ("launcher", "ending"),
    [
        ("slurm", "scancel ${SLURM_ARRAY_JOB_ID}_2"),
        ("slurm", "scancel --full --signal=KILL ${SLURM_ARRAY_JOB_ID}_2"),
        ("sge", "qdel $JOB_ID -t 2"),
    ],
    indirect=["launcher"],
)
def test_a_cancelled_or_lost_task_runs_again(launcher, tmp_path, ending):
    command, env = launcher
    (tmp_path / "task.sh").write_text(
        f"echo >>tries.$1; [[ $1 = 1 || -e once ]] && exit; touch once; {ending}; sleep 30"
    )
    done = run([*command, "JOB=1:2", "x.JOB.log", "bash", "task.sh", "JOB"], env=env, cwd=tmp_path)
    assert "lost or killed 1 task" in done.stderr
    assert [(tmp_path / f"tries.{n}").read_text() for n in (1, 2)] == ["\n", "\n\n"]


def test_a_grid_engine_task_in_error_leaves_the_others_running(sge, tmp_path):
    """Task 1 puts itself into state Eqw once, by the exit code with which Grid Engine is told to."""
    (tmp_path / "shell").write_text('#!/bin/bash\n[[ $SGE_TASK_ID = 1 ]] && mkdir once && exit 100\nexec bash "$@"')
    (tmp_path / "shell").chmod(0o755)
    (tmp_path / "task.sh").write_text(
        "echo >>tries.$1; while qstat | grep -q Eqw || [[ ! -d once ]]; do sleep 0.5; done; sleep 2"
    )
    command = [*LAUNCH, *gridengine.LAUNCHER.split(), "-S", tmp_path / "shell"]
    done = run([*command, "JOB=1:3", "x.JOB.log", "bash", "task.sh", "JOB"], env=sge, cwd=tmp_path)
    assert "lost or killed 1 task" in done.stderr
    assert [(tmp_path / f"tries.{n}").read_text() for n in (1, 2, 3)] == ["\n"] * 3
    assert not ask(sge, "qstat")


def test_a_grid_engine_task_that_can_never_start_ends_with_the_reason(sge, tmp_path):
    command = [*LAUNCH, *gridengine.LAUNCHER.split(), "-i", tmp_path / "absent"]
    done = run([*command, "x.log", "true"], env=sge, cwd=tmp_path, status=1)
    assert f"{tmp_path}/absent" in done.stderr.partition("It says:")[2]
    assert not ask(sge, "qstat")


def test_the_demo_gives_the_same_tables_on_slurm(slurm, demo, tmp_path):
    work = tmp_path / "it's 100% $JOB"
    recipe(work, "--cmd", LAUNCHER, "--nj", "2", "--stop-stage", "6", env=slurm)
    assert result_tables(work, "demo") == result_tables(demo, "demo")
    assert list(work.glob("store/regression-*/*/log/q/slurm.out"))


def test_a_user_s_own_launcher_gets_only_generated_names(demo, tmp_path):
    """Like run.pl, it substitutes JOB everywhere and hands one line to the shell."""
    own = tmp_path / "run.pl"
    own.write_text(
        '#!/usr/bin/env bash\nwhile [[ $1 == --* ]]; do shift 2; done\nlast=${1##*:} log=$2; shift 2; line="$*"\n'
        'mkdir -p "${log%/*}"\n'
        'for n in $(seq "$last"); do bash -c "${line//JOB/$n}" &>"${log//JOB/$n}" || exit 1; done\n'
    )
    own.chmod(0o755)
    work = tmp_path / "a JOB, $x"
    recipe(work, "--cmd", own, "--stop-stage", "3")
    assert len((work / "exp/demo/xvectors/synthetic-rated/xvector.scp").read_text().splitlines()) == 72
