"""Nothing half done is ever taken as done."""

import random
import resource
import subprocess

import pytest

from tests.support.commands import RUN_SH, recipe, result_tables
from tests.support.kills import AWKWARD_NAME, run_and_kill
from tests.support.slurm import wait_until

TABLES_ONLY = ["--stop-stage", "6"]


@pytest.mark.parametrize("seed", [0, 1])
def test_killed_runs_end_with_the_undisturbed_tables(demo, tmp_path, seed):
    work, draw = tmp_path / AWKWARD_NAME, random.Random(seed)
    kills = [run_and_kill(work, TABLES_ONLY, draw.uniform(0.5, 3), with_jobs=number % 2) for number in range(4)]
    assert any(kills)
    recipe(work, *TABLES_ONLY)
    assert result_tables(work, "demo") == result_tables(demo, "demo")


def test_a_write_that_fails_part_way_is_redone(demo, tmp_path):
    recipe(tmp_path, "--stop-stage", "0")
    done = recipe(tmp_path, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    assert "mfcc.1.log" in done.stderr
    recipe(tmp_path, *TABLES_ONLY)
    assert result_tables(tmp_path, "demo") == result_tables(demo, "demo")


def test_a_second_run_is_refused_but_another_name_shares_the_work(tmp_path):
    with subprocess.Popen([RUN_SH, "--work", tmp_path, *TABLES_ONLY], stderr=subprocess.PIPE, text=True) as first:
        wait_until((tmp_path / "exp/demo/experiment.json").exists, "the first run")
        assert "another run is using" in recipe(tmp_path, status=1).stderr
        second = recipe(tmp_path, "--name", "other", *TABLES_ONLY)
        assert (first.stderr.read() + second.stderr).count("xvector: 112 to do") == 1
    assert result_tables(tmp_path, "other") == result_tables(tmp_path, "demo")
