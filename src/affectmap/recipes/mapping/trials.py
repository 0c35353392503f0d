"""What an experiment will fit: its splits, their folds, and the variations that its settings ask for."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from affectmap.corpora.corpus import corpora_of
from affectmap.corpora.directions import check_directions
from affectmap.errors import AffectmapError
from affectmap.evaluation.folds import (
    FEWEST_TO_TRAIN,
    Fit,
    Plan,
    in_set,
    plan_fits,
    training_corpora,
    with_fewer_speakers,
)
from affectmap.evaluation.splits import redrawn, with_splits
from affectmap.evaluation.tables import RATINGS
from affectmap.recipes.embeddings import load_extra_rows, load_labels, read_vectors
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.mapping.extra import ANCHOR_KINDS, ExtraRows
from affectmap.regression.calibration import MOST_ROWS_FOR_EVERY_FOLD
from affectmap.regression.names import COMPARE_ALL, REGRESSORS
from affectmap.scale import DIMENSIONS

CLASSIFIER = "classifier"  # stands for the regressor where classes are the target
MAIN, OTHER_REGRESSOR, REPEAT, CURVE = "predictions", "regressor_predictions", "repeat_predictions", "curve_predictions"
COMPARED_PROTOCOLS = ("speaker", "group", "own-split", "random")


class Trial(NamedTuple):
    """One fit of one regressor. Its predictions go to the table that `purpose` names."""

    fit: Fit
    regressor: str
    seed: int
    purpose: str = MAIN
    speakers: int | None = None  # how many trained, in a learning curve


def _are_classes_the_target(experiment: Experiment, table: pd.DataFrame) -> bool:
    training = table[table["corpus"].isin(training_corpora(experiment.sets))]
    has = {
        "ratings": training[RATINGS].notna().any(axis=1).groupby(training["corpus"]).any(),
        "classes": (training["emotion"] != "").groupby(training["corpus"]).any(),
    }
    if (target := experiment.settings["experiment"]["target"]) == "auto":
        target = "ratings" if has["ratings"].any() else "classes"
    if not has[target].all():
        advice = ' To train on emotion labels, set target = "classes" under [experiment].' * bool(has["classes"].all())
        raise AffectmapError(f"{has[target].idxmin()} has no {target}, so it cannot train. Put it in --test.{advice}")
    if target == "classes" and training["emotion"][training["emotion"] != ""].nunique() < 2:
        raise AffectmapError(f"{experiment.main} has only one emotion, so there is nothing to learn. Add others.")
    if target == "classes" and "regressor" in experiment.options:
        raise AffectmapError(f"{experiment.main} trains a classifier, so --regressor does not apply. Leave it out.")
    return target == "classes"


class Design:
    """`table` has a row for each utterance with a vector. `embeddings` and `targets` go on with the `extra` rows.

    Splits are drawn before the others are dropped, so that extractors which skip different clips get the same folds.
    """

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, everything = experiment, load_labels(experiment)
        labels = everything[["emotion", *RATINGS]].set_axis(["emotion", *DIMENSIONS], axis=1)
        for name, rows in labels.groupby(everything["corpus"]):  # a data directory may be made or edited by hand
            check_directions(list(rows.itertuples()), Path(experiment.data[str(name)]))
        self._has_vector = (everything["location"] != "").to_numpy()
        self.embeddings = read_vectors(experiment, everything[self._has_vector])
        vectors = None
        if experiment.extractor.takes_audio or (everything["checksum"][self._has_vector] == "").any():
            vectors = np.zeros((len(everything), self.embeddings.shape[1]), self.embeddings.dtype)
            vectors[self._has_vector] = self.embeddings
        self.everything = with_splits(everything, training_corpora(experiment.sets), experiment.seed, vectors)
        self.table = self.everything[self._has_vector].reset_index(drop=True)
        self.predicts_classes = _are_classes_the_target(experiment, self.table)
        codes, self.classes = pd.factorize(self.table["emotion"].replace("", None), sort=True)
        if self.predicts_classes:
            self.regressor, self.targets = CLASSIFIER, np.where(codes < 0, np.nan, codes)[:, None]
        else:
            self.regressor = "svr" if experiment.regressor == COMPARE_ALL else experiment.regressor
            self.targets = self.table[RATINGS].to_numpy(float)
        extra = load_extra_rows(experiment)[: 0 if self.predicts_classes else None]
        self.extra = ExtraRows(self.table, extra, experiment.sets)
        if len(extra):
            self.embeddings = np.vstack([self.embeddings, read_vectors(experiment, extra)])
            is_anchor = extra["kind"].isin(ANCHOR_KINDS).to_numpy()[:, None]
            self.targets = np.vstack([self.targets, np.where(is_anchor, np.nan, extra[RATINGS].to_numpy(float))])
        self.plan = self._planned(self.table)
        for claim in self.plan.claims:
            if claim[:4] == (experiment.main, experiment.main, "cross-corpus", False):
                raise AffectmapError(f"'{experiment.main}' cannot train: {claim.note}. Add more.")

    def _planned(self, table: pd.DataFrame) -> Plan:
        experiment, is_labelled = self.experiment, np.isfinite(self.targets[: len(table)]).sum(axis=1) > 0
        protocols = experiment.settings["experiment"]["protocols"]
        return self.extra.amended(plan_fits(table, experiment.sets, experiment.main, protocols, is_labelled))

    def _main_fits(self, plan: Plan, *protocols: str) -> list[Fit]:
        return [fit for fit in plan.fits if fit.train_set == self.experiment.main and fit.protocol in protocols]

    def classes_of(self, name: str) -> set[str]:
        """Those that a training set can teach."""
        return set(self.table["emotion"][in_set(self.table, self.experiment.sets[name])]) - {""}

    def _draws_lots(self, fit: Fit) -> bool:
        """An SVR does so only with extra rows or in a large set, where it samples rows to tune on, or as landmarks."""
        if len(self.extra.table) > len(self.table):
            return True
        if self.regressor != "svr":
            return self.regressor not in (CLASSIFIER, "ridge", "knn")
        settings = self.experiment.settings["regression"]
        return len(fit.train) > min(settings["exact_limit"], MOST_ROWS_FOR_EVERY_FOLD if settings["tune"] else np.inf)

    def _repeats(self, seed: int) -> Iterator[Trial]:
        """The main set's protocols in which this seed changes the folds or the regressor."""
        table = redrawn(self.everything, training_corpora(self.experiment.sets), seed)
        plan = self._planned(table[self._has_vector].reset_index(drop=True))
        for protocol in dict.fromkeys(fit.protocol for fit in plan.fits):
            first, again = (self._main_fits(each, protocol) for each in (self.plan, plan))
            sides = [{(fit.train.tobytes(), fit.test.tobytes()) for fit in fits} for fits in (first, again)]
            if sides[0] != sides[1] or any(self._draws_lots(fit) for fit in again):
                yield from (Trial(fit, self.regressor, seed, REPEAT) for fit in again)

    def _curve(self, seeds: range) -> Iterator[Trial]:
        fits, speakers = self._main_fits(self.plan, "speaker"), self.table["speaker_id"].to_numpy()
        if not (counts := self.experiment.settings["experiment"]["learning_curve"]) or not fits:
            return
        most = min(len(np.unique(speakers[fit.train])) for fit in fits)
        for count in sorted(count for count in set(counts) if count < most):
            for seed in seeds:
                thinned = list(with_fewer_speakers(self.table, fits, count, seed))
                if all(len(fit.train) >= FEWEST_TO_TRAIN for fit in thinned):
                    yield from (Trial(fit, self.regressor, seed, CURVE, count) for fit in thinned)
        yield from (Trial(fit, self.regressor, seeds[0], CURVE, most) for fit in fits)

    def trials(self) -> list[Trial]:
        experiment = self.experiment
        seeds = range(experiment.seed, experiment.seed + experiment.settings["experiment"]["repeats"])
        trials = [Trial(fit, self.regressor, seeds[0]) for fit in self.plan.fits]
        if experiment.regressor == COMPARE_ALL and not self.predicts_classes:
            compared = self._main_fits(self.plan, *COMPARED_PROTOCOLS)
            trials += [Trial(fit, name, seeds[0], OTHER_REGRESSOR) for name in REGRESSORS for fit in compared]
        return [*trials, *(trial for seed in seeds[1:] for trial in self._repeats(seed)), *self._curve(seeds)]

    @property
    def main_corpora(self) -> list[str]:
        return list(dict.fromkeys([*corpora_of(self.experiment.sets[self.experiment.main]), *self.experiment.anchors]))
