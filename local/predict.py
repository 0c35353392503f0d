#!/usr/bin/env python3
from pathlib import Path

import click

from affectmap.recipes.scripts import exp_argument, open_experiment, run_script
from affectmap.recipes.stamps import Stamp


@click.command()
@exp_argument
def main(exp: Path) -> None:
    """Apply the regressors of local/train_svr.py to its vectors, and write EXP/results/predictions.csv."""
    experiment = open_experiment(exp)
    if (stamp := Stamp(experiment, "predict", after=("train_svr",))).is_due():
        from affectmap.recipes.mapping.regression import predict

        with stamp.publishing() as out:
            predict(experiment, out / "results")


run_script(main)
