"""Every table of numbers in the lui recipe."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from affectmap.evaluation.folds import plan_fits
from affectmap.evaluation.splits import with_splits
from affectmap.evaluation.tables import RATINGS, write_csv
from affectmap.kaldi.ark import read_entries
from affectmap.recipes.embeddings import load_embeddings, skipped_table
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.lui.claims import clip_measures, judge
from affectmap.recipes.lui.classify import PROTOCOLS, Features, Study, standardised
from affectmap.recipes.lui.measuring import lfpc_locations, variants
from affectmap.recipes.lui.valence import AXES, ValenceRule, valence_classes
from affectmap.recipes.mapping.fits import run_fits
from affectmap.recipes.mapping.trials import Trial
from affectmap.recipes.settings import load_settings
from affectmap.regression.fitting import fit_folds
from affectmap.regression.machine import Regressors
from affectmap.scale import DIMENSIONS

LUI_AXES = "lui-axes"


class Material:
    """The clips that have both an embedding and Lui's measures."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.names = experiment, experiment.settings["corpora"]
        table, embeddings = load_embeddings(experiment)
        locations = lfpc_locations(experiment, experiment.settings["features"], only_main=False)
        has_both = np.array([row.utterance in locations[row.corpus] for row in table.itertuples()])
        self.table, self.embeddings = table[has_both].reset_index(drop=True), embeddings[has_both]
        self.measures = self.read(locations, self.table)

    @staticmethod
    def read(locations: dict[str, dict[str, str]], rows: pd.DataFrame) -> np.ndarray:
        return np.stack(list(read_entries(locations[row.corpus][row.utterance] for row in rows.itertuples())))

    def corpus(self, role: str) -> pd.DataFrame:
        return self.table[self.table["corpus"] == self.names[role]]

    def study(self, role: str) -> Study:
        settings, most = self.experiment.settings, self.experiment.settings["clips"]["per_emotion"]
        return Study(
            self.corpus(role),
            settings["clips"][f"{role}_emotions"],
            settings,
            self.experiment.seed,
            most if role == "main" else None,
        )

    def predicted_dimensions(self) -> np.ndarray | None:
        """From the open recipe's regressor, trained on the rated corpus."""
        experiment, rated = self.experiment, self.names["rated"]
        table, ratings = with_splits(self.table, [rated], experiment.seed), self.table[RATINGS].to_numpy(float)
        if not (fits := plan_fits(table, {rated: [rated]}, rated, [], ~np.isnan(ratings).all(axis=1)).fits):
            return None
        settings = {"regression": load_settings("open")["regression"], "seed": experiment.seed}
        trials = [Trial(fits[0], "svr", experiment.seed)]
        (files,) = run_fits(experiment.jobs, "regression", fit_folds, table, self.embeddings, ratings, trials, settings)
        scores = Regressors.load(Path(experiment.work, files["regressors"])).predict(self.embeddings)
        return scores[:, ~np.isnan(scores[0])]


def _classified(study: Study, features: dict[str, Features]) -> tuple[pd.DataFrame, pd.DataFrame]:
    summaries, details = [], []
    for name, values in features.items():
        for protocol in PROTOCOLS:
            for summary, detail in study.classify(values, protocol):
                summaries.append({"features": name} | summary)
                details.append(
                    detail.assign(features=name, **{key: summary[key] for key in ("classifier", "task", "protocol")})
                )
    keys = ["features", "classifier", "task", "protocol"]
    return pd.DataFrame(summaries), pd.concat(details).set_index(keys).reset_index()


def _verdicts(material: Material, study: Study) -> Iterator[pd.DataFrame]:
    experiment = material.experiment
    for name, settings in variants(experiment):
        vectors = material.read(lfpc_locations(experiment, settings, only_main=True), study.rows)
        outcomes = pd.DataFrame(outcome.summary for outcome in study.classify(study.scaled_axes(vectors), "kfold"))
        yield pd.DataFrame(judge(clip_measures(study, vectors), outcomes)).assign(choice=name)


def _against_ratings(material: Material, study: Study) -> pd.DataFrame:
    """Valence comes from the rule of the main corpus, which has heard none of the rated speakers."""
    rated = material.corpus("rated")
    axes = ValenceRule.fit(material.measures[study.positions], study.valences).axes(material.measures[rated.index])
    both = pd.DataFrame(axes, rated.index, list(AXES)).join(rated[RATINGS])
    return both.corr().loc[list(AXES), RATINGS].set_axis(list(DIMENSIONS), axis=1).rename_axis("axis").reset_index()


def write_tables(experiment: Experiment, out: Path) -> None:
    material, tables = Material(experiment), {}
    dimensions = material.predicted_dimensions()
    for role, suffix in (("main", ""), ("repeat", "_repeat")):
        if material.corpus(role).empty and role != "main":
            continue
        study = material.study(role)
        measures = material.measures[study.positions]
        features = {LUI_AXES: study.scaled_axes(measures), "lfpc-statistics": standardised(measures)}
        if dimensions is not None:
            features["predicted-avd"] = standardised(dimensions[study.positions])
        each_column = experiment.extractor.mixes_units
        features[experiment.extractor_name] = standardised(
            material.embeddings[study.positions], each_column=each_column
        )
        tables[f"classification{suffix}"], details = _classified(study, features)
        is_confusion = details["accuracy"].isna()
        tables[f"confusion{suffix}"] = details[is_confusion].dropna(axis=1).convert_dtypes()
        tables[f"one_against_six{suffix}"] = details[~is_confusion].dropna(axis=1)
        places = {name: study.rows[name].to_numpy() for name in ("file", "start", "end", "channel")}
        tables[f"axes{suffix}"] = clip_measures(study, measures).assign(**places)
        if role == "main":
            tables["verdicts"] = pd.concat(_verdicts(material, study))
            if not material.corpus("rated").empty:
                tables["ratings"] = _against_ratings(material, study)
    tables["skipped"] = skipped_table(experiment)
    for name, table in tables.items():
        write_csv(out / "results" / f"{name}.csv", table)

    valences = valence_classes((rated := material.corpus("rated"))["emotion"], experiment.settings["valence"])
    if len(set(valences)) > 1:  # the rule that 'affectmap axes' bundles
        ValenceRule.fit(material.measures[rated.index], valences).save(out / "valence.json")
