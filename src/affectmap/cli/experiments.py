"""The subcommands for experiments: run and compare."""

import os
import shutil
import sys
from pathlib import Path

import click

from affectmap.cli.options import format_option
from affectmap.cli.output import print_rows
from affectmap.errors import AffectmapError
from affectmap.places import RECIPE_TREE


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def run(options: tuple[str, ...]) -> None:
    """Run a staged recipe. It takes the options of run.sh: see 'affectmap run --help'."""
    if os.name != "posix" or not (bash := shutil.which("bash")):
        raise AffectmapError("the recipes need bash on Linux or macOS. On Windows, run them in WSL.")
    os.execve(bash, [bash, str(RECIPE_TREE / "run.sh"), *options], os.environ | {"AFFECTMAP_PYTHON": sys.executable})


@click.command()
@click.argument("exp_a", type=click.Path(path_type=Path))
@click.argument("exp_b", type=click.Path(path_type=Path))
@format_option
def compare(exp_a: Path, exp_b: Path, form: str | None) -> None:
    """Give the paired difference in CCC, B minus A, with its 95% interval over speakers."""
    from affectmap.evaluation.compare import compare_experiments

    table = compare_experiments(exp_a, exp_b)
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    widths = {name: max(len(value) if isinstance(value, str) else 6 for value in table[name]) for name in table}
    print_rows(rows, list(table), form, widths, decimals=3)
