#!/usr/bin/env python3
from pathlib import Path

import click

from affectmap.recipes.begin import is_run_by_recipe
from affectmap.recipes.scripts import AnyPath, exp_argument, open_experiment, run_script
from affectmap.recipes.stamps import Stamp
from affectmap.recipes.vectors import name_pairs, use_vectors


@click.command()
@click.option("--train", metavar="A,B", help="The directories to train on, by name (default: all with ratings).")
@click.option("--regressor", metavar="NAME", help="As in run.sh (default: svr).")
@click.option("--recipe", metavar="NAME", help="Whose settings to use (default: open).")
@click.option("--config", metavar="FILE", help="Overrides some of them.")
@click.option("--seed", metavar="N")
@click.option("--nj", metavar="N", help="Jobs at once (default: the number of cores).")
@click.option("--cmd", metavar="LAUNCHER", help="As in run.sh (default: local).")
@click.option("--work", metavar="DIR", help="Keeps the fits in DIR/store (default: above exp/, else EXP).")
@exp_argument
@click.argument("pairs", type=AnyPath, nargs=-1, required=True, metavar="DATA XVECTORS [DATA XVECTORS]...")
def main(exp: Path, pairs: tuple[Path, ...], **options: str | None) -> None:
    """Fit the regressors of every protocol's folds, and write EXP/splits and EXP/model.

    DATA has utt2spk and the ratings, in utt2activation, utt2valence or utt2dominance. XVECTORS is any xvector.scp,
    or its folder. Directories that do not train are mapped by local/predict.py.
    """
    if is_run_by_recipe(exp):
        experiment = open_experiment(exp)
        use_vectors(experiment, name_pairs(pairs, experiment.data))
        experiment.save()
    else:
        from affectmap.recipes.mapping.alone import begin_alone

        experiment = begin_alone(exp, pairs, {name: value for name, value in options.items() if value})
    if (stamp := Stamp(experiment, "train_svr")).is_due():
        from affectmap.recipes.mapping.regression import train

        with stamp.publishing() as out:
            train(experiment, out)


run_script(main)
