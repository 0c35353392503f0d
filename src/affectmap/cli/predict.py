"""The subcommand that scores recordings."""

import shutil
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from affectmap.audio.source import MOST_CHANNELS, RAW_ENCODINGS, UnusableAudio
from affectmap.cli.options import (
    File,
    channels_option,
    format_option,
    jobs_option,
    model_option,
    paths_argument,
    precision_option,
)
from affectmap.cli.output import Row, Tally, file_width, print_rows, with_progress
from affectmap.errors import AffectmapError
from affectmap.outputs import refuse_overwriting
from affectmap.scale import DIMENSIONS

if TYPE_CHECKING:
    from affectmap.audio.listening import Channels
    from affectmap.audio.source import Sound
    from affectmap.prediction.inputs import Input
    from affectmap.prediction.model import Model
    from affectmap.prediction.results.destination import Destination
    from affectmap.prediction.results.layout import Layout
    from affectmap.prediction.resuming import Outcomes
    from affectmap.prediction.rows import Outcome
    from affectmap.prediction.timeline import Timeline

CLUSTER_JOBS = 20


@dataclass
class Options:
    paths: tuple[str, ...]
    model: str
    window: float | None
    hop: float | None
    turns: Path | None
    tier: tuple[str, ...]
    channel: "Channels"
    relative_to: str | None
    summary: str | None
    out: Path | None
    form: str | None
    plot: Path | None
    report: Path | None
    embed_audio: bool
    precision: str | None
    jobs: int | None
    cmd: str | None
    nj: int | None
    rate: int | None
    channels: int | None
    encoding: str | None

    def __post_init__(self) -> None:
        refusals = {
            "'-' reads audio from a pipe, and takes no other PATH, --turns, --cmd or --embed-audio.": self.is_live
            and (len(self.paths) > 1 or self.turns or self.cmd or self.embed_audio or sys.stdin.isatty()),
            "--rate describes raw PCM on standard input, so the PATH must be '-'.": self.rate and not self.is_live,
            "--channels and --encoding describe raw PCM, and need its --rate. To pick a channel, use --channel.": (
                (self.channels or self.encoding) and not self.rate
            ),
            "--format is for standard output. The suffix of --out chooses its format.": self.form and self.out,
            "--cmd needs --out, beside which its jobs keep their results.": self.cmd and not self.out,
            "--nj counts the jobs of --cmd. On one machine, --jobs sets the cores.": self.nj and not self.cmd,
        }
        for message, applies in refusals.items():
            if applies:
                raise AffectmapError(message)
        for output, suffixes in ((self.plot, (".png", ".pdf", ".svg")), (self.report, (".html", ".htm"))):
            if output and output.suffix.lower() not in suffixes:
                raise AffectmapError(f"the name {output} must end in one of: {', '.join(suffixes)}.")

    @property
    def is_live(self) -> bool:
        return "-" in self.paths


def _checked_destination(options: Options, inputs: "Sequence[Input]") -> "Destination | None":
    """Refuse, before any work, an output that would replace an input."""
    if not (options.out or options.plot or options.report):
        return None
    from affectmap.prediction.results.destination import Destination

    read = {file for each in inputs for file in (each.file, each.turns_file)}
    sources = [*options.paths, options.relative_to, options.turns, *read]
    for picture in filter(None, (options.plot, options.report)):
        refuse_overwriting(picture, sources)
    if not options.out:
        return None
    destination = Destination(options.out, inputs, is_summary=bool(options.summary))
    destination.require_free(sources)
    return destination


def _standard_input(options: Options) -> "Sound":
    from affectmap.audio.live import open_raw_stream, open_wav_stream

    stream: Any = sys.stdin.buffer
    try:
        if options.rate:
            return open_raw_stream(stream, options.rate, options.channels or 1, options.encoding or "s16le")
        return open_wav_stream(stream)
    except UnusableAudio as fault:
        raise AffectmapError(f"standard input: {fault}.") from None


def _resumed(
    options: Options, model: "Model", inputs: "Sequence[Input]", timeline: "Timeline", work: Path, held: ExitStack
) -> "Outcomes":
    from affectmap.prediction.resuming import by_input, resumed, settings_of

    def score_here(missing: "Sequence[Input]") -> "Iterable[list[Outcome]]":
        return by_input(with_progress(model.outcomes(missing, timeline, options.jobs), len(missing)))

    def score_by_launcher(missing: "Sequence[Input]") -> "Iterator[list[Outcome]]":
        from affectmap.jobs.launcher import resolve_launcher
        from affectmap.jobs.runner import Jobs
        from affectmap.prediction.cluster import score_in_jobs

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the queue's jobs are cancelled
        jobs = Jobs(work.absolute() / "jobs", resolve_launcher(options.cmd or ""), options.nj or CLUSTER_JOBS)
        yield from score_in_jobs(model, timeline, jobs, missing)
        shutil.rmtree(jobs.work, ignore_errors=True)

    score = score_by_launcher if options.cmd else score_here
    return held.enter_context(resumed(work, inputs, settings_of(model, timeline), score))


def _table_widths(options: Options, layout: "Layout") -> dict[str, int]:
    scores = [f"relative_{name}" for name in DIMENSIONS] if options.relative_to else DIMENSIONS
    speakers = {each.speaker for each in layout.inputs} - {"unknown"}
    widths = {"file": file_width(layout.inputs)} | ({"speaker": min(max(map(len, speakers)), 20)} if speakers else {})
    if options.summary:
        return widths | dict.fromkeys(["channel", *scores, "talk_seconds", "scored_rows"], 6) | {"note": 0}
    return widths | {"start": 8, "end": 8, "channel": 7, **dict.fromkeys(scores, 6), "note": 0}


def _keeping(rows: Iterable[Row], kept: list[Row]) -> Iterator[Row]:
    for row in rows:
        kept.append(row)
        yield row


def _sparing_earlier_results(rows: Iterable[Row], out: Path) -> Iterator[Row]:
    """A run in which nothing could be read, as when a disk is not mounted, must not replace a good table."""
    is_all_errors = True
    for row in rows:
        is_all_errors &= row["status"] == "error"
        yield row
    if is_all_errors and out.exists():
        raise AffectmapError(f"every row is an error, so the earlier {out} is kept.")


def _until_interrupted(outcomes: "Iterable[Outcome]") -> "Iterator[Outcome]":
    """Ctrl-C is how live audio usually ends, and what was scored by then is still to be written."""
    with suppress(KeyboardInterrupt):
        yield from outcomes


def _draw(options: Options, model: "Model", rows: list[Row], columns: Sequence[str]) -> None:
    from affectmap.prediction.rows import as_table

    table = as_table(rows, columns)
    if options.plot:
        from affectmap.report.recording_figures import write_plot

        write_plot(table, options.plot)
    if options.report:
        from affectmap.report.recordings import write_report

        write_report(table, options.report, model.stored, embed_audio=options.embed_audio)


@click.command()
@paths_argument
@model_option
@click.option("--window", type=float, metavar="S", help="Score windows of S seconds, in place of utterances.")
@click.option("--hop", type=float, metavar="S", help="Start a window every S seconds (default: the window).")
@click.option(
    "--turns",
    type=click.Path(path_type=Path),
    help="Score the turns in a file, or a folder of them: TextGrid, ELAN, SRT, WebVTT, Whisper's JSON, "
    "Audacity's labels, a table, RTTM or Kaldi's segments.",
)
@click.option("--tier", multiple=True, metavar="NAME", help="Read only this tier of the turns. It can be repeated.")
@channels_option
@click.option(
    "--relative-to", metavar="PATH|speaker", help="Also give scores relative to neutral speech, or each speaker's mean."
)
@click.option("--summary", type=click.Choice(["speaker", "file"]), help="One row for each, with means and talk time.")
@click.option(
    "--out",
    type=File,
    help="Write .csv, .jsonl, .xlsx, .TextGrid or .eaf, and skip what an earlier run did. "
    "{name} in it gives a file for each recording.",
)
@format_option
@click.option("--plot", type=File, help="Draw the map, or the timeline, as PNG, PDF or SVG.")
@click.option("--report", type=File, help="Write an interactive HTML page.")
@click.option("--embed-audio", is_flag=True, help="Put the audio inside the page, in place of links to it.")
@precision_option
@jobs_option
@click.option("--cmd", metavar="LAUNCHER", help="Spread the work through slurm, sge, local or a program like run.pl.")
@click.option("--nj", type=click.IntRange(1, 10_000), metavar="N", help=f"Its jobs at once (default: {CLUSTER_JOBS}).")
@click.option("--rate", type=click.IntRange(1), metavar="HZ", help="Standard input is raw PCM at this rate.")
@click.option("--channels", type=click.IntRange(1, MOST_CHANNELS), metavar="N", help="Of raw PCM (default: 1).")
@click.option("--encoding", type=click.Choice(list(RAW_ENCODINGS)), help="Of raw PCM (default: s16le).")
def predict(**given: Any) -> None:
    """Score files, folders, manifests or Kaldi data directories.

    With - as the PATH, score WAV or raw PCM on standard input as it arrives.
    """
    from affectmap.prediction.inputs import Input
    from affectmap.prediction.model import inputs_of, load
    from affectmap.prediction.timeline import timeline_of

    options = Options(**given)
    timeline, channel = timeline_of(options.window, options.hop, options.channel)
    inputs = [Input("-")] if options.is_live else inputs_of(options.paths, None, channel, options.turns, options.tier)
    destination = _checked_destination(options, inputs)
    model = plain = load(options.model, precision=options.precision)
    if options.relative_to:
        model = plain.relative_to(options.relative_to, channel=channel)
    layout, tally, kept = model.layout(inputs, timeline, options.summary), Tally(), list[Row]()
    with ExitStack() as held:
        if options.is_live:
            sound = _standard_input(options)
            stream = plain.stream(sound.sample_rate, window=options.window, hop=options.hop, channel=options.channel)
            is_deferred = destination or options.summary or options.plot or options.report
            live = _until_interrupted(stream.follow(sound)) if is_deferred else stream.follow(sound)
            outcomes: Outcomes = ((0, outcome) for outcome in live)
        elif destination:
            outcomes = _resumed(options, model, inputs, timeline, destination.work, held)
        else:
            outcomes = with_progress(model.outcomes(inputs, timeline, options.jobs), len(inputs))
        rows = tally.watch(layout.rows(outcomes))
        final = layout.summarised(_keeping(rows, kept) if options.plot or options.report else rows)
        if destination:
            destination.write(_sparing_earlier_results(final, destination.path), layout.final_columns)
        else:
            print_rows(final, layout.final_columns, options.form, _table_widths(options, layout))
    if options.plot or options.report:
        _draw(options, model, kept, layout.columns)
    tally.finish()
