"""The subcommands that take recordings: predict, axes and audit."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from affectmap.cli.output import FORMATS, Row, print_rows, printable, progress_bar
from affectmap.errors import AffectmapError, say
from affectmap.scale import DIMENSIONS

if TYPE_CHECKING:
    from affectmap.audio.listening import Channels
    from affectmap.corpora.corpus import Utterance
    from affectmap.prediction.batch import Result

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
    "--precision", type=click.Choice(["fp32", "fast"]), default="fp32", help="fast uses 8- or 16-bit arithmetic."
)


class Tally:
    """Counts rows by status as they pass, and names each error."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def watch(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.counts[row["status"]] += 1
            if row["status"] == "error":
                say(printable(f"affectmap: {row['file']}: {row['reason']}"))
            yield row

    def finish(self) -> None:
        if self.counts.keys() - {"ok"}:
            say("affectmap: " + ", ".join(f"{count} {status}" for status, count in self.counts.items()))
        if self.counts["error"]:
            sys.exit(1)


def _rows_with_progress(results: "Iterable[Result]", utterances: "Sequence[Utterance]") -> Iterator[Row]:
    from affectmap.prediction.rows import row_of

    with progress_bar(len(utterances)) as advance:
        for result in results:
            advance(result.position)
            yield row_of(result, utterances[result.position])


def _file_width(utterances: "Sequence[Utterance]") -> int:
    return min(max((len(utterance.file) for utterance in utterances), default=4), 40)


def _keeping(rows: Iterable[Row], keep: Callable[[Row], object]) -> Iterator[Row]:
    for row in rows:
        keep(row)
        yield row


def _with_notes(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        yield row | {"note": "unfamiliar audio" if row.get("unfamiliar") else row["status"].replace("ok", "")}


@click.command()
@paths_argument
@model_option
@click.option("--window", type=float, metavar="S", help="Score windows of S seconds, in place of utterances.")
@click.option("--hop", type=float, metavar="S", help="Start a window every S seconds (default: the window).")
@click.option("--turns", type=File, help="Score the turns of an RTTM or Kaldi segments file.")
@channels_option
@click.option("--relative-to", metavar="PATH", help="Also give scores relative to this neutral speech.")
@precision_option
@jobs_option
@format_option
@click.option("--plot", type=File, help="Draw the map, or the timeline, as PNG, PDF or SVG.")
@click.option("--report", type=File, help="Write an interactive HTML page.")
@click.option("--embed-audio", is_flag=True, help="Put the audio inside the page, in place of links to it.")
def predict(
    paths: tuple[str, ...],
    model: str,
    window: float | None,
    hop: float | None,
    turns: Path | None,
    channel: "Channels",
    relative_to: str | None,
    precision: str,
    jobs: int | None,
    form: str | None,
    plot: Path | None,
    report: Path | None,
    embed_audio: bool,
) -> None:
    """Score files, folders, manifests or Kaldi data directories.

    With - as the PATH, score a WAV stream on standard input as it arrives.
    """
    from affectmap.audio.wav import open_wav_stream
    from affectmap.prediction.batch import analyse_all
    from affectmap.prediction.model import load, utterances_of
    from affectmap.prediction.rows import RELATIVE, as_table
    from affectmap.prediction.timeline import timeline_of

    is_live = "-" in paths
    if is_live and (len(paths) > 1 or turns or embed_audio or sys.stdin.isatty()):
        raise AffectmapError("'-' reads WAV from a pipe, and takes no other PATH, --turns or --embed-audio.")
    for output, suffixes in ((plot, (".png", ".pdf", ".svg")), (report, (".html", ".htm"))):
        if output and output.suffix.lower() not in suffixes:
            raise AffectmapError(f"the name {output} must end in one of: {', '.join(suffixes)}.")
    timeline, one_channel = timeline_of(window, hop, channel)
    utterances = [] if is_live else utterances_of(paths, one_channel, turns)
    loaded = load(model, precision=precision)
    if relative_to:
        loaded = loaded.relative_to(relative_to, channel=one_channel)
    if is_live:
        sound = open_wav_stream(sys.stdin.buffer)  # type: ignore[arg-type]
        rows = loaded.stream(sound.sample_rate, window=window, hop=hop, channel=channel).follow(sound)
    else:
        rows = _rows_with_progress(analyse_all(loaded.score, utterances, timeline, jobs), utterances)

    tally = Tally()
    kept: list[Row] = []
    if plot or report:
        rows = _keeping(rows, kept.append)
    speaker = {"speaker": 12} if any(utterance.speaker != "unknown" for utterance in utterances) else {}
    scores = dict.fromkeys(RELATIVE if relative_to else DIMENSIONS, 6)
    widths = {"file": _file_width(utterances), **speaker, "start": 8, "end": 8, "channel": 7, **scores, "note": 0}
    print_rows(_with_notes(tally.watch(rows)), loaded.columns, form, widths)
    if plot or report:
        from affectmap.report.recordings import write_plot, write_report

        table = as_table(kept, loaded.columns)
        if plot:
            write_plot(table, plot)
        if report:
            write_report(table, report, loaded.stored, embed_audio=embed_audio, channel=one_channel)
    tally.finish()


@click.command()
@paths_argument
@channel_option
@jobs_option
@format_option
def axes(paths: tuple[str, ...], channel: int | None, jobs: int | None, form: str | None) -> None:
    """Print Lui's energy, valence and dominance axes, one row for each file.

    They are signal measures, not ratings: egs/lui/RESULTS.md shows how little they say about emotion.
    """
    from affectmap.prediction.batch import analyse_all
    from affectmap.prediction.model import utterances_of
    from affectmap.recipes.lui.axes import COLUMNS, axes_analysis

    utterances, tally = utterances_of(paths, channel), Tally()
    rows = tally.watch(_rows_with_progress(analyse_all(axes_analysis(), utterances, None, jobs), utterances))
    widths = {"file": _file_width(utterances), "energy": 7, "valence": 7, "dominance": 7, "note": 0}
    print_rows(_with_notes(rows), COLUMNS, form, widths, decimals=3)
    tally.finish()


@click.command()
@paths_argument
@model_option
@precision_option
@jobs_option
@format_option
def audit(paths: tuple[str, ...], model: str, precision: str, jobs: int | None, form: str | None) -> None:
    """Test how well a model's scores hold under gain, filters, codecs, noise, pauses, knocks and rooms.

    For a rated corpus or manifest, also give the error by sex and by language.
    """
    from affectmap.corpora.catalogue import CORPORA
    from affectmap.corpora.reading import corpus_name, manifest_in, read_corpus
    from affectmap.prediction import audit as auditing
    from affectmap.prediction.inputs import list_utterances
    from affectmap.prediction.model import load

    loaded, utterances = load(model, precision=precision), []
    for path in map(Path, paths):
        name = corpus_name(path.absolute().name)
        if name in (*loaded.stored.training_corpora, *loaded.stored.extractor.training_corpora):
            say(f"affectmap: this model was trained on {name}, so its error there is far too hopeful.")
        if path.is_dir() and (manifest_in(path) or (name in CORPORA and CORPORA[name].has_ratings)):
            corpus = read_corpus(name, path)
            utterances += corpus.utterances
            for skipped in corpus.skipped:
                say(printable(f"affectmap: left out {skipped.file}: {skipped.reason}"))
        else:
            utterances += list_utterances([path], with_ratings=True)
    with progress_bar(len(utterances)) as advance:
        rows = auditing.audit(loaded, utterances, jobs, advance)
    print_rows(rows, auditing.COLUMNS, form, dict.fromkeys(auditing.COLUMNS, 6) | {"check": 22, "dimension": 10}, 3)
