"""The subcommands for experiments: run, compare and adapt."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from affectmap.cli.options import format_option, jobs_option, model_option
from affectmap.cli.output import print_rows, printable
from affectmap.errors import AffectmapError, say, unknown
from affectmap.files import atomic_file, write_text
from affectmap.outputs import Owned, refuse_overwriting
from affectmap.places import RECIPE_TREE
from affectmap.prediction.results.lines import csv_lines

if TYPE_CHECKING:
    import pandas as pd

    from affectmap.report.blocks import Table

File = click.Path(dir_okay=False, path_type=Path)
PICTURE_FORMS = ("png", "pdf", "svg")


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def run(options: tuple[str, ...]) -> None:
    """Run a staged recipe. It takes the options of run.sh: see 'affectmap run --help'."""
    if os.name != "posix" or not (bash := shutil.which("bash")):
        raise AffectmapError("the recipes need bash on Linux or macOS. On Windows, run them in WSL.")
    os.execve(bash, [bash, str(RECIPE_TREE / "run.sh"), *options], os.environ | {"AFFECTMAP_PYTHON": sys.executable})


def _records(table: "pd.DataFrame") -> list[dict[str, object]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _print_table(table: "Table") -> None:
    lines = [table.groups, table.headings, *table.rows] if any(table.groups) else [table.headings, *table.rows]
    if any(table.groups):
        lines[0] = [group * (table.groups.index(group) == index) for index, group in enumerate(table.groups)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in (table.caption, *("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in lines), ""):
        print(printable(line))


def _chosen(table: "pd.DataFrame", **wanted: str | None) -> "pd.DataFrame":
    for column, value in wanted.items():
        if value and value not in set(table[column]):
            raise unknown(column, value, set(table[column]))
        table = table[table[column] == value] if value else table
    return table


@click.command()
@click.argument("experiments", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--protocol", help="Only this protocol. The files below show the strictest that is left.")
@click.option("--test", help="Only this test set.")
@click.option("--latex", type=File, help="Write the table for a paper.")
@click.option("--markdown", type=File, help="Write the same table in Markdown.")
@click.option("--plot", type=File, help="Draw it, as PNG, PDF or SVG.")
@click.option("--csv", type=File, help="Write every row, as in a pipe.")
@format_option
def compare(
    experiments: tuple[Path, ...],
    protocol: str | None,
    test: str | None,
    latex: Path | None,
    markdown: Path | None,
    plot: Path | None,
    csv: Path | None,
    form: str | None,
) -> None:
    """Put experiments side by side, and test each against the first. Intervals and tests are over speakers."""
    from affectmap.evaluation.compare import compare_systems, read_systems
    from affectmap.evaluation.scores import CLASSES
    from affectmap.report.comparison import comparison_figure, comparison_table
    from affectmap.report.latex import latex as latex_of
    from affectmap.report.markdown import markdown_table

    if plot and plot.suffix[1:].lower() not in PICTURE_FORMS:
        raise unknown("kind of picture", plot.suffix, (f".{each}" for each in PICTURE_FORMS))
    inputs = [path for each in experiments for path in (each / "experiment.json", *each.glob("results/*.csv"))]
    for output in filter(None, (latex, markdown, plot, csv)):
        refuse_overwriting(output, inputs)
    systems = read_systems(experiments)
    table, notes = compare_systems(systems)
    table = _chosen(table, protocol=protocol, test=test)
    stamp = "The speech is synthetic, so these numbers are not results" * any(each.is_synthetic for each in systems)
    parts = [rows for _, rows in table.groupby("family", sort=False)]
    if latex:
        write_text(latex, latex_of(comparison_table(parts[0], stamp)))
    if markdown:
        write_text(markdown, markdown_table(comparison_table(parts[0], stamp)) + "\n")
    if plot:
        from affectmap.report.figures import save_figure

        with atomic_file(plot) as draft:
            save_figure(comparison_figure(parts[0], stamp), draft)
    measure = "uar" if (table["dimension"] == CLASSES).all() else "ccc"
    table = table.drop(columns="family").rename(columns={f"score_{side}": f"{measure}_{side}" for side in "ab"})
    if csv:
        write_text(csv, "".join(f"{line}\n" for line in csv_lines(_records(table), list(table))))
    if (form or ("table" if sys.stdout.isatty() else "csv")) == "table":
        for rows in parts:
            _print_table(comparison_table(rows))
    else:
        print_rows(_records(table), list(table), form, {})
    for note in filter(None, (*notes, stamp)):
        say(printable(f"affectmap: {note}."))


@click.command()
@click.argument("manifest", type=click.Path(exists=True, path_type=Path))
@model_option
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
@jobs_option
@format_option
def adapt(manifest: Path, model: str, out: Path, jobs: int | None, form: str | None) -> None:
    """Move a model to your own rooms and raters, with a few dozen ratings.

    It prints the error on held-out speakers before and after. A dimension that does not gain stays as it was.
    """
    from affectmap.prediction.adapt import adapt_model, read_rated
    from affectmap.regression.model_folder import ModelFolder
    from affectmap.regression.stored import ARRAYS, DESCRIPTION
    from affectmap.report.blocks import Table

    refuse_overwriting(out / DESCRIPTION, [Path(model, DESCRIPTION)])
    (owned := Owned(out)).require_free([DESCRIPTION, ARRAYS])
    corpus, stored = read_rated(manifest), ModelFolder.open(model)
    regressors, scores, claim = adapt_model(stored, corpus, jobs)
    adapted = list(scores["dimension"][scores["adapted"]])
    with owned.publishing("model", whole=True) as draft:
        corpora = [*stored.training_corpora, *["own ratings"][: len(adapted)]]
        replace(stored, regressors=regressors, training_corpora=corpora).save(draft)
    if (form or ("table" if sys.stdout.isatty() else "csv")) == "table":
        _print_table(Table.of("adapted", f"On held-out clips ({claim}):", scores.drop(columns="protocol")))
    else:
        print_rows(_records(scores), list(scores), form, {})
    if unchanged := [name for name in scores["dimension"] if name not in adapted]:
        say(f"affectmap: no gain in {', '.join(unchanged)}, so the model stays as it was there.")
    say(printable(f"affectmap: wrote {out}. Use it with: affectmap predict --model {out} PATH"))
