#!/usr/bin/env python3
from functools import partial
from pathlib import Path

import click

from affectmap.recipes.data import Needs, prepare_data
from affectmap.recipes.mapping.extra_data import extra_data
from affectmap.recipes.mapping.sets import require_trainable
from affectmap.recipes.scripts import exp_argument, open_experiment, run_script


@click.command()
@exp_argument
def main(exp: Path) -> None:
    """Write data/<corpus> for each corpus of the experiment EXP, and list them in EXP/data.tsv.

    For a data directory of your own, use steps/condition.sh.
    """
    experiment = open_experiment(exp)
    prepare_data(experiment, Needs.of(experiment), partial(require_trainable, experiment), extra_data)


run_script(main)
