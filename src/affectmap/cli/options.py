"""Arguments and options that several subcommands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from affectmap.cli.output import FORMATS

if TYPE_CHECKING:
    from affectmap.audio.listening import Channels

File = click.Path(dir_okay=False, path_type=Path)
paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
model_option = click.option("--model", default="tuned", help="tuned (default), whisper, or a model's folder.")
jobs_option = click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="Cores to use (default: all).")
channel_option = click.option(
    "--channel",
    type=click.IntRange(1),
    metavar="N",
    help="1 is the left, 2 the right (default: the one with most speech).",
)


def _number_or_all(text: str) -> "Channels":
    if text.lower() == "all":
        return "all"
    if not text.isdecimal() or not int(text):
        raise ValueError(f"'{text}' is neither 'all' nor a number from 1.")
    return int(text)


channels_option = click.option(
    "--channel",
    type=_number_or_all,
    metavar="N|all",
    help="1 is the left, 2 the right (default: each voice once, on its own channel).",
)
format_option = click.option(
    "--format", "form", type=click.Choice(FORMATS), help="Default: table on a terminal, csv in a pipe."
)
precision_option = click.option(
    "--precision",
    type=click.Choice(["fp32", "fast"]),
    help="fast uses 8-bit arithmetic. Default: fast for the bundled models, fp32 for a folder.",
)
