"""The subcommands that measure recordings in other ways than predict does: axes and audit."""

from pathlib import Path

import click

from affectmap.cli.options import (
    channel_option,
    format_option,
    jobs_option,
    model_option,
    paths_argument,
    precision_option,
)
from affectmap.cli.output import Tally, file_width, print_rows, printable, with_progress
from affectmap.errors import say
from affectmap.progress import progress_bar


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
    from affectmap.prediction.inputs import list_inputs
    from affectmap.prediction.rows import labels_of, outcome_of
    from affectmap.recipes.lui.axes import COLUMNS, axes_analysis

    utterances, tally = list_inputs(paths, channel=channel), Tally()
    results = analyse_all(axes_analysis(), utterances, None, jobs)
    outcomes = with_progress(((result.position, outcome_of(result)) for result in results), len(utterances))
    rows = tally.watch(labels_of(utterances[position]) | outcome for position, outcome in outcomes)
    widths = {"file": file_width(utterances), "energy": 7, "valence": 7, "dominance": 7, "note": 0}
    print_rows(rows, COLUMNS, form, widths, decimals=3)
    tally.finish()


@click.command()
@paths_argument
@model_option
@precision_option
@jobs_option
@format_option
def audit(paths: tuple[str, ...], model: str, precision: str | None, jobs: int | None, form: str | None) -> None:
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
