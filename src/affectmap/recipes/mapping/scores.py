"""Every table of numbers, from predictions.csv."""

from pathlib import Path

import pandas as pd

from affectmap.errors import say
from affectmap.evaluation.centroids import centroid_tables, mean_distances
from affectmap.evaluation.scores import PROTOCOLS, score_tables
from affectmap.evaluation.tables import read_csv, write_csv
from affectmap.recipes.experiment import Experiment


def compared_sets(experiment: Experiment) -> list[str]:
    """The training sets whose distances stand side by side."""
    wanted = experiment.settings["experiment"]["compare"]
    named = [name for name in experiment.sets if name in wanted]
    return list(dict.fromkeys([*named, experiment.main])) if named else list(experiment.sets)


def score(experiment: Experiment, out: Path) -> None:
    predictions = read_csv(experiment.results / "predictions.csv")
    tables = score_tables(predictions, experiment.sets, experiment.seed)
    tables |= centroid_tables(predictions, experiment.extractor.training_corpora, experiment.seed)
    distances = tables["distances"]
    tables["mean_distances"] = mean_distances(distances[distances["train"].isin(compared_sets(experiment))])
    if (variants := experiment.results / "regressor_predictions.csv").exists():
        main = {experiment.main: experiment.sets[experiment.main]}
        by_regressor = read_csv(variants).groupby("regressor", sort=False)
        scores = {name: score_tables(rows, main, experiment.seed)["scores"] for name, rows in by_regressor}
        tables["regressors"] = pd.concat(scores, names=["regressor"]).reset_index(level=0)
    for name, table in tables.items():
        write_csv(out / f"{name}.csv", table)

    own = tables["scores"].query("train == @experiment.main and test == @experiment.main")
    for protocol, rows in own.groupby("protocol", sort=False):
        values = ", ".join(f"{row.dimension} {row.ccc:.3f}" for row in rows.itertuples())
        say(f"  CCC on {experiment.main}, {protocol} ({PROTOCOLS[str(protocol)]}): {values}")
    if experiment.is_synthetic:
        say("  The speech is synthetic, so these numbers are not results.")
