"""Training and prediction: fit every fold, save the model, and gather the predictions."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from affectmap.corpora.catalogue import SYNTHETIC
from affectmap.errors import say
from affectmap.evaluation.agreement import ratings_table
from affectmap.evaluation.folds import Claim, training_corpora
from affectmap.evaluation.protocols import NORMALISED
from affectmap.evaluation.scores import CLASSES, TARGETS
from affectmap.evaluation.splits import SAVED_COLUMNS
from affectmap.evaluation.tables import RATINGS, write_csv
from affectmap.recipes.embeddings import QUALITY, skipped_table
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.mapping.fits import run_fits
from affectmap.recipes.mapping.layers import LayerChoice
from affectmap.recipes.mapping.trials import CURVE, MAIN, OTHER_REGRESSOR, REPEAT, Design, Trial
from affectmap.regression.classifier import classify_folds
from affectmap.regression.fitting import fit_folds
from affectmap.regression.machine import Regressors, half_width_of
from affectmap.regression.model_folder import ModelFolder
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

LABELS = ["corpus", "utterance", "file", "speaker", "emotion"]
DETAILS = ["start", "end", "sex", "language", "channel", "text", "person"]
INTERVALS = [f"{dimension}_{side}" for dimension in DIMENSIONS for side in ("low", "high")]
COLUMNS = ["train", "protocol", *LABELS, *DIMENSIONS, "fold", *RATINGS, *INTERVALS, *DETAILS]
VARIED = {MAIN: [], OTHER_REGRESSOR: ["regressor"], REPEAT: ["seed"], CURVE: ["speakers", "seed"]}


class Training:
    """Runs every trial of an experiment, or finds it in the store."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.design = experiment, Design(experiment)
        design, self.trials = self.design, self.design.trials()
        self.layers = LayerChoice(design, self.trials)
        batches = defaultdict(list)
        for number, trial in enumerate(self.trials):
            batches[trial.seed, self.layers.chosen[number]].append(number)
        self._files: dict[int, dict[str, str]] = {}
        for (seed, _), numbers in batches.items():
            anchors = {f"anchor_{name}": value for name, value in experiment.settings["anchors"].items()}
            regression = experiment.settings["regression"] | anchors
            name, program, settings = "regression", fit_folds, {"regression": regression, "seed": seed}
            if design.predicts_classes:
                name, program, settings = "classification", classify_folds, {}
            data = design.extra.table, self.layers.embeddings(numbers[0]), design.targets
            trials = [
                trial._replace(fit=design.extra.added_to(trial.fit)) for trial in map(self.trials.__getitem__, numbers)
            ]
            found = run_fits(experiment.jobs, name, program, *data, trials, settings)
            self._files.update(zip(numbers, found, strict=True))

    def _regressors(self, number: int) -> Regressors | None:
        path = self._files[number].get("regressors")
        return Regressors.load(Path(self.experiment.work, path)) if path else None

    def outcome(self, number: int) -> dict[str, Any]:
        """A trial's columns of predictions.csv."""
        fit = self.trials[number].fit
        if regressors := self._regressors(number):
            embeddings = self.layers.embeddings(number)[fit.test]
            half_widths = regressors.half_widths(embeddings, self.design.table[QUALITY].to_numpy(float)[fit.test])
            stored = {"predictions": regressors.predict(embeddings), "half_width": half_widths}
        else:
            with np.load(Path(self.experiment.work, self._files[number]["outcome"])) as arrays:
                stored = dict(arrays)
        if self.design.predicts_classes:
            emotions = self.design.table["emotion"].iloc[fit.test]
            truth = emotions.where(emotions.isin(self.design.classes_of(fit.train_set)), "")
            return dict(zip(TARGETS[CLASSES], (truth.to_numpy(), self.design.classes[stored["classes"]]), strict=True))
        columns: dict[str, np.ndarray] = {}
        for dimension, values, half in zip(DIMENSIONS, stored["predictions"].T, stored["half_width"].T, strict=True):
            low, high = (np.clip(values + side * half, LOWEST, HIGHEST) for side in (-1, 1))
            columns |= {dimension: values, f"{dimension}_low": low, f"{dimension}_high": high}
        return columns

    def main_trials(self, protocol: str) -> list[int]:
        wanted = MAIN, self.experiment.main, protocol
        return [number for number, trial in enumerate(self.trials) if (trial.purpose, *trial.fit[:2]) == wanted]

    def model(self) -> ModelFolder | None:
        """Where the fit gave no interval of its own, the speaker protocol's residuals give one."""
        (whole,) = self.main_trials("cross-corpus")
        if not (regressors := self._regressors(whole)):
            return None
        residuals = [np.empty((0, len(DIMENSIONS)))]
        for number in self.main_trials("speaker"):
            outcome, test = self.outcome(number), self.trials[number].fit.test
            errors = np.column_stack([outcome[dimension] for dimension in DIMENSIONS]) - self.design.targets[test]
            residuals.append(errors)
        from_folds = [half_width_of(column) for column in np.concatenate(residuals).T]
        regressors.half_width = np.where(np.isnan(regressors.half_width), from_folds, regressors.half_width)
        corpora = self.design.main_corpora
        synthetic = any(name in SYNTHETIC for name in corpora)
        return ModelFolder(self.layers.extractor(whole), regressors, self.design.regressor, corpora, synthetic)


def _say_claims(claims: list[Claim]) -> None:
    """Each note once, with the protocols that it concerns."""
    concerned = defaultdict(list)
    for claim in claims:
        if claim.note:
            concerned[claim.given, claim.train, claim.test, claim.note].append(claim.protocol)
    for (given, train, test, note), protocols in concerned.items():
        cell = f"on {test}" + (f", trained on {train}" if train != test else "")
        say(f"  {'' if given else 'no '}{(', ' if given else ' or ').join(protocols)} score {cell}: {note}")


def train(experiment: Experiment, out: Path) -> None:
    """Write splits/ and model/ in `out`."""
    training = Training(experiment)
    design = training.design
    _say_claims(design.plan.claims)
    if experiment.settings["experiment"]["learning_curve"] and not training.main_trials("speaker"):
        say("  no learning curve: it needs the speaker protocol")
    for name in training_corpora(experiment.sets):
        rows = design.table[design.table["corpus"] == name]
        write_csv(out / "splits" / f"{name}.csv", rows[["utterance", "speaker", *SAVED_COLUMNS]])
    if design.predicts_classes:
        say("  emotion classes are the target, which gives scores but no model folder")
    elif experiment.normalises_speakers:
        say("  scores but no model folder: normalising needs each speaker's other speech")
    elif not experiment.extractor.takes_audio:
        say("  scores but no model folder: no extractor is known that would give these vectors for new audio")
    elif model := training.model():
        model.save(out / "model")
    else:
        say(f"  {design.regressor} gives scores but no model folder: only svr and ridge are stored, without pickle")


def _rows_of(trial: Trial, outcome: dict[str, Any]) -> pd.DataFrame:
    fit, varied = trial.fit, {name: getattr(trial, name) for name in VARIED[trial.purpose]}
    return pd.DataFrame(
        varied | {"train": fit.train_set, "protocol": fit.protocol, "fold": fit.fold} | outcome, fit.test
    )


def predict(experiment: Experiment, out: Path) -> None:
    """Write predictions.csv in `out`, and beside it what scoring needs besides."""
    training = Training(experiment)
    design, parts = training.design, defaultdict(list)
    for number, trial in enumerate(training.trials):
        parts[trial.purpose].append(_rows_of(trial, training.outcome(number) | training.layers.column(number)))
    for purpose, tables in parts.items():
        table = pd.concat(tables).astype({"fold": "Int64"}).join(design.table[[*LABELS, *RATINGS, *DETAILS]])
        order = list(dict.fromkeys([*VARIED[purpose], *COLUMNS, *table]))
        write_csv(out / f"{purpose}.csv", table.reindex(columns=order).astype({"channel": "Int64"}))
    claims = pd.DataFrame(design.plan.claims, columns=Claim._fields)
    if experiment.normalises_speakers:
        claims.loc[claims["given"], "claim"] += NORMALISED
    write_csv(out / "protocols.csv", claims)
    write_csv(out / "ratings.csv", ratings_table(design.table))
    write_csv(out / "skipped.csv", skipped := skipped_table(experiment))
    if training.layers.names:
        (whole,) = training.main_trials("cross-corpus")
        write_csv(out / "layers.csv", training.layers.table(whole, training.main_trials("speaker")))
    reasons = f": see {experiment.results / 'skipped.csv'}" if len(skipped) else ""
    scored = len(np.unique(np.concatenate([fit.test for fit in design.plan.fits])))
    say(f"  {scored} utterances scored, {len(skipped)} skipped{reasons}")
