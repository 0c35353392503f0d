"""Fifty SIGKILLs at random moments of the demo, each followed by the same command."""

import random
import shutil

from benchmarks.measure import benchmark, row, timed
from tests.support.commands import RUN_SH, recipe, result_tables
from tests.support.kills import AWKWARD_NAME, run_and_kill

with benchmark(corpora=False) as (_, scratch):
    work, draw = scratch / AWKWARD_NAME, random.Random(0)
    seconds = timed(RUN_SH, "--work", work).seconds
    wanted, kills, same = result_tables(work, "demo"), 0, 0
    row("demo, then again with nothing changed: s", seconds, timed(RUN_SH, "--work", work).seconds)
    while kills < 50:
        shutil.rmtree(work, ignore_errors=True)
        if run_and_kill(work, [], draw.uniform(0, seconds), with_jobs=kills % 2 == 0):
            recipe(work)
            kills += 1
            same += result_tables(work, "demo") == wanted and (work / "exp/demo/results/report.html").is_file()
    row("kills, and those that ended with the undisturbed tables", kills, same)
    assert same == kills
