"""Stages 4 and 5: fit every fold, save the model, and gather the predictions."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from affectmap.corpora.catalogue import SYNTHETIC
from affectmap.corpora.corpus import Skipped, Utterance, corpora_of
from affectmap.errors import AffectmapError, say
from affectmap.evaluation.folds import Fit, plan_fits, run_fits
from affectmap.evaluation.splits import draw_splits
from affectmap.evaluation.tables import RATINGS, write_csv
from affectmap.files import atomic_folder, read_json
from affectmap.jobs.worker import read_lines
from affectmap.kaldi.ark import read_entries
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.extraction import load_corpora
from affectmap.regression.machine import Regressors, half_width_of
from affectmap.regression.model_folder import ModelFolder
from affectmap.regression.names import COMPARE_ALL, REGRESSORS
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

LABELS = ["corpus", "utterance", "file", "speaker", "emotion"]
DETAILS = ["start", "end", "sex", "language"]


def load_embeddings(experiment: Experiment) -> tuple[pd.DataFrame, np.ndarray]:
    """A row of labels and a vector for each utterance that has one."""
    rows, locations = [], []
    for corpus in load_corpora(experiment):
        listed = read_lines(experiment.folder / "xvectors" / corpus.name / "xvector.scp")
        utterances = [utterance for utterance in corpus.utterances if utterance.id in listed]
        rows += [vars(utterance) | {"corpus": corpus.name} for utterance in utterances]
        locations += [listed[utterance.id] for utterance in utterances]
    if not rows:
        raise AffectmapError(f"no utterance has an embedding. The reasons are in {experiment.folder}/xvectors.")
    table = pd.DataFrame(rows, columns=["corpus", *vars(Utterance(""))]).astype(
        dict.fromkeys((*DIMENSIONS, "end"), float)
    )
    names = dict(zip(DIMENSIONS, RATINGS, strict=True)) | {"id": "utterance"}
    return table.rename(columns=names), np.stack(list(read_entries(locations)))


def skipped_table(experiment: Experiment) -> pd.DataFrame:
    lists = {name: read_json(experiment.folder / "xvectors" / name / "skipped.json") for name in experiment.corpora}
    rows = [(name, *fields) for name, listed in lists.items() for fields in listed]
    return pd.DataFrame(rows, columns=["corpus", *Skipped._fields])


def with_splits(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    return table.join(pd.concat(draw_splits(corpus, seed) for _, corpus in table.groupby("corpus")))


class Regression:
    def __init__(self, experiment: Experiment, *, run: bool) -> None:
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
        with experiment.needing({"regression": 4}):
            self.files = run_fits(experiment.jobs, self.table, self.embeddings, self.fits, settings, run=run)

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


def train(experiment: Experiment) -> list[Path]:
    regression = Regression(experiment, run=True)
    splits, model = experiment.folder / "splits", experiment.folder / "model"
    training = corpora_of([part for parts in experiment.sets.values() for part in parts])
    with atomic_folder(splits) as draft:
        columns = ["utterance", "speaker", "random", "kfold", "speaker_fold", "speaker_block", "text_block"]
        for name in training:
            write_csv(draft / f"{name}.csv", regression.table.loc[regression.table["corpus"] == name, columns])
    if regressors := regression.main_regressors():
        corpora = corpora_of(experiment.sets[experiment.main])
        synthetic = any(name in SYNTHETIC for name in corpora)
        ModelFolder(experiment.extractor, regressors, regression.regressor, corpora, synthetic).save(model)
    else:
        shutil.rmtree(model, ignore_errors=True)
        say(f"  {regression.regressor} gives scores but no model folder: only svr and ridge are stored, without pickle")
    return [splits, model]


def predict(experiment: Experiment) -> list[Path]:
    regression = Regression(experiment, run=False)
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

    paths = [experiment.results / name for name in ("predictions.csv", "skipped.csv", "regressor_predictions.csv")]
    write_csv(paths[0], table.loc[table["regressor"] == regression.regressor, order])
    skipped = skipped_table(experiment)
    write_csv(paths[1], skipped)
    if experiment.regressor == COMPARE_ALL:
        compared = (table["train"] == experiment.main) & table["protocol"].isin(["speaker", "random"])
        write_csv(paths[2], table.loc[compared, ["regressor", *order]])
    else:
        paths[2].unlink(missing_ok=True)
    say(
        f"  {table.index.nunique()} utterances scored, {len(skipped)} skipped"
        + (f": see {paths[1]}" if len(skipped) else "")
    )
    return paths
