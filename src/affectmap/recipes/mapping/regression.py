"""Training and prediction: fit every fold, save the model, and gather the predictions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from affectmap.corpora.catalogue import SYNTHETIC
from affectmap.corpora.corpus import corpora_of
from affectmap.errors import AffectmapError, say
from affectmap.evaluation.folds import Fit, plan_fits
from affectmap.evaluation.splits import draw_splits
from affectmap.evaluation.tables import RATINGS, write_csv
from affectmap.recipes.embeddings import load_embeddings, skipped_table
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.mapping.fits import run_fits
from affectmap.regression.fitting import fit_folds
from affectmap.regression.machine import Regressors, half_width_of
from affectmap.regression.model_folder import ModelFolder
from affectmap.regression.names import COMPARE_ALL, REGRESSORS
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

LABELS = ["corpus", "utterance", "file", "speaker", "emotion"]
DETAILS = ["start", "end", "sex", "language"]


def with_splits(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    return table.join(pd.concat(draw_splits(corpus, seed) for _, corpus in table.groupby("corpus")))


class Regression:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        table, self.embeddings = load_embeddings(experiment)
        self.table = with_splits(table, experiment.seed)
        self.regressor = "svr" if experiment.regressor == COMPARE_ALL else experiment.regressor
        protocols = experiment.settings["experiment"]["protocols"]
        self.fits = plan_fits(self.table, experiment.sets, experiment.main, protocols, self.regressor)
        if not self._main_fits("cross-corpus"):
            raise AffectmapError(
                f"'{experiment.main}' has fewer than two rated utterances that could be used. Add more."
            )
        if experiment.regressor == COMPARE_ALL:
            compared = self._main_fits("speaker") + self._main_fits("random")
            self.fits += [fit._replace(regressor=name) for name in REGRESSORS if name != "svr" for fit in compared]
        settings = {"regression": experiment.settings["regression"], "seed": experiment.seed}
        self.files = run_fits(experiment.jobs, fit_folds, self.table, self.embeddings, self.fits, settings)

    def _main_fits(self, protocol: str) -> list[Fit]:
        return [fit for fit in self.fits if (fit.train_set, fit.protocol) == (self.experiment.main, protocol)]

    def outcomes(self) -> Iterator[tuple[Fit, np.ndarray, np.ndarray, Regressors | None]]:
        """Each fit with its test rows' scores, its interval half widths and, for a whole set, its regressors."""
        for fit, files in zip(self.fits, self.files, strict=True):
            paths = {name: Path(self.experiment.work, path) for name, path in files.items()}
            if "regressors" in paths:
                regressors = Regressors.load(paths["regressors"])
                yield fit, regressors.predict(self.embeddings[fit.test]), regressors.half_width, regressors
            else:
                with np.load(paths["outcome"]) as outcome:
                    yield fit, outcome["predictions"], outcome["half_width"], None

    def main_regressors(self) -> Regressors | None:
        """Where the fit gave no interval of its own, the speaker protocol's residuals give one."""
        regressors, residuals = None, [np.empty((0, len(DIMENSIONS)))]
        for fit, files in zip(self.fits, self.files, strict=True):
            if (fit.train_set, fit.regressor) != (self.experiment.main, self.regressor):
                continue
            if "regressors" in files:
                regressors = Regressors.load(Path(self.experiment.work, files["regressors"]))
            elif fit.protocol == "speaker":
                with np.load(Path(self.experiment.work, files["outcome"])) as outcome:
                    residuals.append(outcome["predictions"] - self.table.loc[fit.test, RATINGS].to_numpy())
        if regressors:
            from_folds = [half_width_of(column) for column in np.concatenate(residuals).T]
            regressors.half_width = np.where(np.isnan(regressors.half_width), from_folds, regressors.half_width)
        return regressors


def train(experiment: Experiment, out: Path) -> None:
    """Write splits/ and model/ in `out`."""
    regression = Regression(experiment)
    columns = ["utterance", "speaker", "random", "kfold", "speaker_fold", "speaker_block", "text_block"]
    for name in corpora_of([part for parts in experiment.sets.values() for part in parts]):
        write_csv(out / "splits" / f"{name}.csv", regression.table.loc[regression.table["corpus"] == name, columns])
    if not experiment.extractor.takes_audio:
        say("  scores but no model folder: no extractor is known that would give these vectors for new audio")
    elif regressors := regression.main_regressors():
        corpora = corpora_of(experiment.sets[experiment.main])
        synthetic = any(name in SYNTHETIC for name in corpora)
        ModelFolder(experiment.extractor, regressors, regression.regressor, corpora, synthetic).save(out / "model")
    else:
        say(f"  {regression.regressor} gives scores but no model folder: only svr and ridge are stored, without pickle")


def predict(experiment: Experiment, out: Path) -> None:
    """Write predictions.csv and skipped.csv in `out`."""
    regression = Regression(experiment)
    parts = []
    for fit, scores, half_width, _ in regression.outcomes():
        columns = {"train": fit.train_set, "protocol": fit.protocol, "fold": fit.fold, "regressor": fit.regressor}
        for dimension, values, half in zip(DIMENSIONS, scores.T, half_width, strict=True):
            low, high = (np.clip(values + side * half, LOWEST, HIGHEST) for side in (-1, 1))
            columns |= {dimension: values, f"{dimension}_low": low, f"{dimension}_high": high}
        parts.append(pd.DataFrame(columns, index=fit.test))
    table = pd.concat(parts).astype({"fold": "Int64"}).join(regression.table[[*LABELS, *RATINGS, *DETAILS]])
    intervals = [f"{dimension}_{side}" for dimension in DIMENSIONS for side in ("low", "high")]
    order = ["train", "protocol", *LABELS, *DIMENSIONS, "fold", *RATINGS, *intervals, *DETAILS]

    write_csv(out / "predictions.csv", table.loc[table["regressor"] == regression.regressor, order])
    write_csv(out / "skipped.csv", skipped := skipped_table(experiment))
    if experiment.regressor == COMPARE_ALL:
        compared = (table["train"] == experiment.main) & table["protocol"].isin(["speaker", "random"])
        write_csv(out / "regressor_predictions.csv", table.loc[compared, ["regressor", *order]])
    reasons = f": see {experiment.results / 'skipped.csv'}" if len(skipped) else ""
    say(f"  {table.index.nunique()} utterances scored, {len(skipped)} skipped{reasons}")
