#!/usr/bin/env python3
"""Stage 6: write the scores, centroids, distances and verdicts."""

from affectmap.recipes.experiment import Experiment, run_stage
from affectmap.recipes.stamps import run_unless_done


def score(experiment: Experiment) -> None:
    run_unless_done(experiment, 6, "affectmap.recipes.mapping.scores:score", after=[4, 5])


run_stage(score)
