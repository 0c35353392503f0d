"""The tables and the write-up of the voxceleb recipe."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from affectmap.errors import say
from affectmap.evaluation.tables import write_csv
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.provenance import describe_run, left_out_facts
from affectmap.recipes.voxceleb.sources import Sources
from affectmap.recipes.voxceleb.trials import error_rates, read_scores
from affectmap.report.blocks import Headline
from affectmap.report.document import Document
from affectmap.report.figures import panels


def _drawn(curves: pd.DataFrame) -> Figure:
    figure, all_axes = panels(2, size=(4.2, 3.3), legend_width=0)
    for axes, measure in zip(all_axes, ("log_likelihood", "accuracy"), strict=True):
        for side in ("training", "held_out"):
            axes.plot(curves["iteration"], curves[f"{side}_{measure}"], marker=".", label=side.replace("_", "-"))
        axes.set(xlabel="iteration", ylabel=measure.replace("_", "-"))
    all_axes[-1].legend(frameon=False)
    return figure


def write_report(
    experiment: Experiment, sources: Sources, scored: Path, curves: list[dict[str, float]], out: Path
) -> None:
    same_speaker, scores = read_scores(scored, sources.trials)
    rates = error_rates(same_speaker, scores)
    counts = {"speakers": len({each.speaker for each in sources.test}), "trials": len(scores)}
    skipped = pd.DataFrame(sources.skipped, columns=["file", "reason"])
    tables = {
        "verification": pd.DataFrame([counts | rates]),
        "curves": pd.DataFrame(curves),
        "skipped": skipped.assign(corpus="", status="error")[["corpus", "file", "status", "reason"]],
    }
    for name, table in tables.items():
        write_csv(out / f"{name}.csv", table)

    document = Document(f"An x-vector extractor: {experiment.name}")
    origin = f"The trials of {sources.trial_list}" if sources.trial_list else "Trials drawn at random from test/"
    headline = Headline(
        "equal error rate", f"{rates['eer']:.2%}", f"on {len(scores):,} trials of {counts['speakers']:,} speakers"
    )
    document.summary("Speaker verification.", [headline], left_out_facts(experiment, tables["skipped"]))
    document.table(
        "verification", f"{origin}, scored with LDA and PLDA. Rates are fractions.", tables["verification"], 4
    )
    if lost := len(sources.trials) - len(scores):
        document.paragraph(f"{lost} trial(s) name a skipped clip, and are not counted.", is_warning=True)
    caption = "The fit after each iteration. The held-out utterances are by training speakers."
    document.picture("curves", caption, _drawn(tables["curves"]))
    describe_run(document, experiment, tables["skipped"])
    document.save(out)
    say(f"  EER {rates['eer']:.2%} on {len(scores):,} trials")
