"""The command and its subcommands."""

import os
import sys

import click

from affectmap import __version__
from affectmap.cli import data, embed, experiments, predict, scoring, setup, speech
from affectmap.errors import reported

COMMANDS = [
    predict.predict,
    speech.speech,
    embed.embed,
    scoring.axes,
    scoring.audit,
    experiments.run,
    experiments.compare,
    experiments.adapt,
    setup.fetch,
    setup.doctor,
    data.data,
    data.clean,
]


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        with reported():  # or click would give Ctrl-C and a closed pipe the exit status of an error
            return super().invoke(ctx)


@click.group(cls=_Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="affectmap")
def affectmap() -> None:
    """Place speech in emotional space: activation, valence and dominance, each from 1 to 5."""


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    # Work is spread over clips, so a BLAS thread pool would only take time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with reported():
        affectmap(prog_name="affectmap")
