"""The subcommand that prints where the speech is."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from affectmap.cli.options import channels_option, jobs_option, paths_argument
from affectmap.cli.output import FORMATS, Row, print_rows, printable
from affectmap.errors import say

if TYPE_CHECKING:
    from affectmap.audio.listening import Channels

COLUMNS = ["file", "start", "end", "channel"]
Seconds = click.FloatRange(0, 3600)


def _rttm_lines(rows: Iterable[Row]) -> Iterator[str]:
    for row in rows:
        times = f"{row['start']:.3f} {row['end'] - row['start']:.3f}"
        yield f"SPEAKER {row['recording']} {row['channel']} {times} <NA> <NA> channel{row['channel']} <NA> <NA>"


def _segments_lines(rows: Iterable[Row]) -> list[str]:
    """Sorted, as Kaldi needs. Its fifth field counts channels from 0, and stands only where one is not the first."""
    listed = list(rows)
    several = {row["recording"] for row in listed if row["channel"] > 1}
    lines = []
    for row in listed:
        name, start, end, channel = (row[field] for field in ("recording", "start", "end", "channel"))
        side, field = (f"_{channel}", f" {channel - 1}") if name in several else ("", "")
        lines.append(
            f"{name}{side}-{round(start * 1000):08d}-{round(end * 1000):08d} {name} {start:.3f} {end:.3f}{field}"
        )
    return sorted(lines)


@click.command()
@paths_argument
@channels_option
@click.option("--min-pause", type=Seconds, default=0, metavar="S", help="Bridge pauses of up to S seconds.")
@click.option("--pad", type=Seconds, default=0, metavar="S", help="Add S seconds on each side of every stretch.")
@click.option(
    "--format",
    "form",
    type=click.Choice([*FORMATS, "rttm", "segments"]),
    help="Default: table on a terminal, csv in a pipe.",
)
@jobs_option
def speech(
    paths: tuple[str, ...], channel: "Channels", min_pause: float, pad: float, form: str | None, jobs: int | None
) -> None:
    """Print each stretch of speech, with its channel. A pause of 0.2 s ends a stretch."""
    from affectmap.audio.source import UnusableAudio
    from affectmap.prediction.inputs import list_utterances
    from affectmap.prediction.stretches import find_stretches, recording_names

    utterances, faults = list_utterances(paths), []

    def rows() -> Iterator[Row]:
        found = find_stretches(utterances, channel, jobs, shortest_pause=min_pause, padding=pad)
        for utterance, name, stretches in zip(utterances, recording_names(utterances), found, strict=True):
            if isinstance(stretches, UnusableAudio):
                faults.append(stretches)
            if isinstance(stretches, UnusableAudio) or not stretches:
                say(printable(f"affectmap: {utterance.file}: {stretches or 'it holds no speech'}"))
            else:
                yield from ({"file": utterance.file, "recording": name, **each._asdict()} for each in stretches)

    if form in ("rttm", "segments"):
        for line in (_rttm_lines if form == "rttm" else _segments_lines)(rows()):
            print(line)
    else:
        print_rows(rows(), COLUMNS, form, {"file": 40, "start": 8, "end": 8, "channel": 7})
    if faults:
        sys.exit(1)
