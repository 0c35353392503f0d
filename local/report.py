#!/usr/bin/env python3
"""Stage 7: write the figures, RESULTS.md and report.html."""

from affectmap.recipes.experiment import Experiment, run_stage
from affectmap.recipes.stamps import run_unless_done


def report(experiment: Experiment) -> None:
    run_unless_done(experiment, 7, "affectmap.recipes.mapping.report:report", after=[4, 5, 6])


run_stage(report)
