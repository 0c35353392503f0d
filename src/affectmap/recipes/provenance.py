"""The closing sections of every write-up: the data, what was left out, and how the run was made."""

import pandas as pd

from affectmap.files import read_json
from affectmap.recipes.experiment import Experiment
from affectmap.report.document import Document

MOST_SKIPPED_ROWS = 50


def describe_run(document: Document, experiment: Experiment, skipped: pd.DataFrame | None = None) -> None:
    if (listing := experiment.folder / "corpora.json").exists():
        document.heading("Data")
        corpora = read_json(listing)
        document.table("corpora", "The corpora, found against expected.", pd.DataFrame(corpora["table"]))
        for note in corpora["notes"]:
            document.paragraph(f"{note}.")
    if experiment.left_out:
        document.table("left_out", "Left out of this run.", pd.DataFrame({"corpus": experiment.left_out}))
    if skipped is not None and len(skipped):
        caption = f"{len(skipped)} utterance(s) were skipped. skipped.csv lists them all."
        document.table("skipped", caption, skipped[["corpus", "file", "status", "reason"]].head(MOST_SKIPPED_ROWS))
    elif skipped is not None:
        document.paragraph("No utterance was skipped.")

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
