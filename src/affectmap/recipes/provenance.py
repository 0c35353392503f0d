"""The closing sections of every write-up: the data, what was left out, and how the run was made."""

import pandas as pd

from affectmap.files import read_json
from affectmap.recipes.experiment import Experiment
from affectmap.report.document import Document
from affectmap.report.names import with_short_names

MOST_SKIPPED_ROWS = 50


def left_out_facts(experiment: Experiment, skipped: pd.DataFrame) -> dict[str, str]:
    """For a summary: what the scores do not cover."""
    statuses = ", ".join(f"{count:,} {status}" for status, count in skipped["status"].value_counts().items())
    absent = ", ".join(line.partition(":")[0] for line in experiment.left_out)
    return {"Skipped": f"{statuses}. See Data." if statuses else "No utterance.", "Left out": absent and f"{absent}."}


def describe_run(document: Document, experiment: Experiment, skipped: pd.DataFrame | None = None) -> None:
    document.heading("Data")
    if (listing := experiment.folder / "corpora.json").exists():
        corpora = read_json(listing)
        document.table("corpora", "The corpora, found against expected.", pd.DataFrame(corpora["table"]))
        for note in corpora["notes"]:
            document.paragraph(f"{note}.")
    if experiment.left_out:
        document.table("left_out", "Left out of this run.", pd.DataFrame({"corpus": experiment.left_out}))
    if skipped is not None and len(skipped):
        caption = f"{len(skipped)} utterance(s) were skipped. skipped.csv lists them all."
        named = with_short_names(skipped[["corpus", "file", "status", "reason"]])
        document.table("skipped", caption, named.head(MOST_SKIPPED_ROWS))

    document.heading("How the run was made")
    facts = {"recipe": experiment.recipe, "seed": experiment.seed}
    if experiment.extractor_folder:
        facts["extractor"] = (
            f"{experiment.extractor_name} ({experiment.extractor.checksum}), {experiment.engine} engine"
        )
    for table, settings in experiment.settings.items():
        if table not in ("experiment", "sets", "report"):
            facts[table] = ", ".join(f"{name} = {value}" for name, value in settings.items())
    versions = read_json(experiment.folder / "versions.json")
    facts["versions"] = ", ".join(f"{name} {version}" for name, version in versions.items())
    caption = "The experiment's folder has the same in experiment.json and versions.json."
    document.table("settings", caption, pd.DataFrame(facts.items(), columns=["what", "value"]))
