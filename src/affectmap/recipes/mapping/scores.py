"""Every table of numbers, from predictions.csv."""

from pathlib import Path

import pandas as pd

from affectmap.corpora.catalogue import DEVELOPMENT_CORPORA
from affectmap.errors import say
from affectmap.evaluation.agreement import Panel
from affectmap.evaluation.centroids import centroid_tables, mean_distances
from affectmap.evaluation.scores import CELL, CLASSES, TARGETS, class_tables, score_tables
from affectmap.evaluation.tables import read_csv, write_csv
from affectmap.evaluation.variations import learning_curve, repeats_table
from affectmap.places import BUNDLED_MODELS
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.mapping.extra import ANCHORED
from affectmap.recipes.mapping.trials import CURVE, OTHER_REGRESSOR, REPEAT
from affectmap.regression.model_folder import BUNDLED


def compared_sets(experiment: Experiment) -> list[str]:
    """The training sets whose distances stand side by side."""
    wanted = experiment.settings["experiment"]["compare"]
    named = [name for name in experiment.sets if name in wanted]
    return list(dict.fromkeys([*named, experiment.main])) if named else list(experiment.sets)


def development_corpora(experiment: Experiment) -> tuple[str, ...]:
    """Those whose scores guided the design of this experiment's extractor."""
    is_bundled = any(experiment.extractor.folder.is_relative_to(BUNDLED_MODELS / name) for name in BUNDLED)
    return DEVELOPMENT_CORPORA if is_bundled else ()


def _variations(experiment: Experiment, predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The main set's scores by regressor, by seed and by the number of training speakers, where those were varied."""
    paths = {name: experiment.results / f"{name}.csv" for name in (OTHER_REGRESSOR, REPEAT, CURVE)}
    varied = {name: read_csv(path) for name, path in paths.items() if path.exists()}
    main, tables = {experiment.main: experiment.sets[experiment.main]}, {}
    if OTHER_REGRESSOR in varied:
        by_regressor = varied[OTHER_REGRESSOR].groupby("regressor", sort=False)
        scores = {name: score_tables(rows, main)["scores"] for name, rows in by_regressor}
        tables["regressors"] = pd.concat(scores, names=["regressor"]).reset_index(level=0)
    if experiment.settings["experiment"]["repeats"] > 1:
        first = predictions[predictions["train"] == experiment.main].assign(seed=experiment.seed)
        tables["repeats"] = repeats_table(pd.concat([first, varied.get(REPEAT)], ignore_index=True), main)
    if CURVE in varied:
        tables["learning_curve"] = learning_curve(varied[CURVE], main)
    return tables


def _say_scores(experiment: Experiment, tables: dict[str, pd.DataFrame]) -> None:
    def own(name: str) -> pd.DataFrame:
        return tables[name][(tables[name]["train"] == experiment.main) & (tables[name]["test"] == experiment.main)]

    def listed(rows: pd.DataFrame, column: str) -> str:
        return ", ".join(f"{name} {value:.3f}" for name, value in zip(rows["dimension"], rows[column], strict=True))

    for (protocol, claim), rows in own("scores").groupby(["protocol", "claim"], sort=False):
        say(f"  CCC on {experiment.main}, {protocol} ({claim}): {listed(rows, 'ccc')}")
    for corpus, rows in tables["raters"].groupby("corpus", sort=False):
        say(f"  One rater of {corpus} against the others (CCC): {listed(rows, 'ccc')}")
    for row in own("classification").itertuples() if "classification" in tables else ():
        say(f"  {row.classes} classes of {row.test}, {row.protocol} ({row.claim}): UAR {row.uar:.3f}, F1 {row.f1:.3f}")
    if experiment.is_synthetic:
        say("  The speech is synthetic, so these numbers are not results.")


def score(experiment: Experiment, out: Path) -> None:
    predictions, claims, ratings = (
        read_csv(experiment.results / f"{name}.csv") for name in ("predictions", "protocols", "ratings")
    )
    panel, extractor = Panel(ratings), experiment.extractor
    tables = score_tables(predictions, experiment.sets, panel) | {"raters": panel.by_corpus()}
    if TARGETS[CLASSES][1] in predictions:
        tables |= class_tables(predictions, experiment.sets)
    tables |= centroid_tables(
        predictions,
        {*extractor.training_corpora, *claims["test"][claims["claim"].str.startswith(ANCHORED)]},
        development_corpora(experiment),
    )
    distances = tables["distances"]
    tables["mean_distances"] = mean_distances(distances[distances["train"].isin(compared_sets(experiment))])
    tables |= _variations(experiment, predictions)
    for name in tables.keys() & {"scores", "classification", "regressors", "repeats"}:
        tables[name] = tables[name].merge(claims[[*CELL[:-1], "claim"]], "left", CELL[:-1])
    for name, table in tables.items():
        write_csv(out / f"{name}.csv", table)
    _say_scores(experiment, tables)
