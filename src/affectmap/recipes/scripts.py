"""The command lines of the scripts in local/."""

from collections.abc import Callable
from pathlib import Path

import click

from affectmap.errors import reported
from affectmap.jobs.launcher import stop_with_parent
from affectmap.recipes.begin import lock_unless_held
from affectmap.recipes.experiment import Experiment

AnyPath = click.Path(path_type=Path)
exp_argument = click.argument("exp", type=AnyPath)


def open_experiment(folder: Path) -> Experiment:
    experiment = Experiment.load(folder)
    lock_unless_held(folder)
    return experiment


def run_script(command: click.Command) -> None:
    with reported():
        stop_with_parent()
        command(help_option_names=["-h", "--help"])


def run_stages(*stages: Callable[[Experiment], None]) -> None:
    """The command line `SCRIPT STAGE EXP` of a recipe whose stages need only the experiment."""

    def command_of(stage: Callable[[Experiment], None]) -> click.Command:
        @click.command(stage.__name__, help=stage.__doc__)
        @exp_argument
        def command(exp: Path) -> None:
            experiment = open_experiment(exp)
            experiment.jobs.label = stage.__name__
            stage(experiment)

        return command

    run_script(click.Group(commands=list(map(command_of, stages))))
