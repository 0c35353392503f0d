#!/usr/bin/env python3
from pathlib import Path

import click

from affectmap.recipes.scripts import exp_argument, open_experiment, run_script
from affectmap.recipes.stamps import Stamp


@click.command()
@exp_argument
def main(exp: Path) -> None:
    """From EXP/results/predictions.csv, write the scores, centroids, distances and verdicts beside it."""
    experiment = open_experiment(exp)
    if (stamp := Stamp(experiment, "score", after=("train_svr", "predict"))).is_due():
        from affectmap.recipes.mapping.scores import score

        with stamp.publishing() as out:
            score(experiment, out / "results")


run_script(main)
