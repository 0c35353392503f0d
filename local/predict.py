#!/usr/bin/env python3
"""Stage 5: apply the regressors, and write results/predictions.csv."""

from affectmap.recipes.experiment import Experiment, run_stage
from affectmap.recipes.stamps import run_unless_done


def predict(experiment: Experiment) -> None:
    run_unless_done(experiment, 5, "affectmap.recipes.mapping.regression:predict", after=[4])


run_stage(predict)
