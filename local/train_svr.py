#!/usr/bin/env python3
"""Stage 4: fit the regressors of every protocol's folds, and save model/."""

from affectmap.recipes.experiment import Experiment, run_stage
from affectmap.recipes.stamps import run_unless_done


def train_svr(experiment: Experiment) -> None:
    run_unless_done(experiment, 4, "affectmap.recipes.mapping.regression:train")


run_stage(train_svr)
