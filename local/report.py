#!/usr/bin/env python3
from pathlib import Path

import click

from affectmap.errors import say
from affectmap.recipes.scripts import exp_argument, open_experiment, run_script
from affectmap.recipes.stamps import Stamp


@click.command()
@exp_argument
def main(exp: Path) -> None:
    """From the tables in EXP/results, write the figures, RESULTS.md and report.html beside them."""
    experiment, earlier = open_experiment(exp), ("train_svr", "predict", "score")
    if (stamp := Stamp(experiment, "report", after=earlier, also=experiment.settings["report"])).is_due():
        from affectmap.recipes.mapping.report import report

        with stamp.publishing() as out:
            report(experiment, out / "results")
        say(f"  see {experiment.results / 'report.html'}")


run_script(main)
