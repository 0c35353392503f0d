"""Adapting a model to a user's own ratings, and measuring on held-out speakers whether that helps."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from affectmap.audio.source import UnusableAudio
from affectmap.corpora.corpus import Corpus
from affectmap.corpora.directions import check_directions
from affectmap.corpora.reading import read_labels, settle
from affectmap.errors import AffectmapError, say
from affectmap.evaluation.metrics import ccc, mae
from affectmap.evaluation.protocols import PROTOCOLS, assert_disjoint
from affectmap.evaluation.splits import held_out_folds, with_splits
from affectmap.evaluation.tables import RATINGS
from affectmap.evaluation.utterances import utterance_table
from affectmap.prediction.embedding import embed_natively
from affectmap.regression.adaptation import Adapter
from affectmap.regression.machine import Machine, Regressors, half_width_of
from affectmap.regression.model_folder import ModelFolder
from affectmap.scale import DIMENSIONS

FEWEST_RATINGS, MOST_RATINGS = 10, 1000
LEAST_GAIN = 0.03  # of the error; less is as likely to be chance
COLUMNS = "dimension n mae_before mae_after ccc_before ccc_after adapted protocol".split()


class Adaptation(NamedTuple):
    regressors: Regressors
    scores: pd.DataFrame
    claim: str


def _folds(table: pd.DataFrame) -> tuple[str, list[tuple[np.ndarray, np.ndarray]]]:
    """The strictest protocol that these rows allow."""
    for protocol in ("speaker", "group", "kfold"):
        if folds := [(train, test) for _, train, test in held_out_folds(table, protocol)]:
            for fold in folds:
                assert_disjoint(table, *fold, protocol)
            return protocol, folds
    raise AffectmapError("the rated segments all overlap, so none can be held out to check the result. Add others.")


def _output(machine: Machine, index: int) -> Machine:
    return replace(machine, weights=machine.weights[:, [index]], intercept=machine.intercept[[index]])


def adapt_regressors(regressors: Regressors, table: pd.DataFrame, embeddings: np.ndarray) -> Adaptation:
    """A dimension is adapted only if that lowers its error on held-out rows."""
    table = with_splits(table, set(table["corpus"]), 0, embeddings)
    (protocol, folds), before = _folds(table), regressors.predict(embeddings)
    machines, half_width, scores = [], regressors.half_width.copy(), []
    for dimensions, machine in regressors.machines:
        for index, dimension in enumerate(dimensions):
            ratings, after = table[RATINGS[dimension]].to_numpy(), np.full(len(table), np.nan)
            trains, new = ~np.isnan(ratings) & table["may_train"].to_numpy(), _output(machine, index)
            if trains.sum() >= FEWEST_RATINGS:
                adapter = Adapter(machine, index, embeddings)
                for train, test in folds:
                    if trains[train].any():
                        after[test] = adapter.predict(train[trains[train]], ratings, test)
            if (tested := ~np.isnan(after + ratings)).any():
                truth, sides = ratings[tested], (before[tested, dimension], after[tested])
                errors = [mae(truth, side) for side in sides]
                if gains := errors[1] < (1 - LEAST_GAIN) * errors[0]:
                    new = adapter.machine(np.flatnonzero(trains), ratings)
                    half_width[dimension] = half_width_of(after - ratings)
                concordances = [ccc(truth, side) for side in sides]
                scores.append((DIMENSIONS[dimension], len(truth), *errors, *concordances, gains, protocol))
            machines.append((np.array([dimension]), new))
    if not scores:
        raise AffectmapError(
            f"adapting takes {FEWEST_RATINGS} usable ratings or more of one dimension. Rate more clips."
        )
    if any(row[-2] for row in scores):
        regressors = replace(regressors, machines=machines, half_width=half_width)
    return Adaptation(regressors, pd.DataFrame(scores, columns=COLUMNS), PROTOCOLS[protocol])


def read_rated(path: Path) -> Corpus:
    corpus = read_labels(path)
    check_directions(corpus.utterances, path)
    settle(corpus)
    for note in (*corpus.notes, *(f"{each.file}: {each.reason}" for each in corpus.skipped)):
        say(f"affectmap: {path}: {note}")
    corpus.utterances = [utterance for utterance in corpus.utterances if utterance.is_rated]
    if not FEWEST_RATINGS <= len(corpus.utterances) <= MOST_RATINGS:
        raise AffectmapError(
            f"{path} has {len(corpus.utterances)} clips with a rating of activation, valence or dominance. Adapting "
            f"takes {FEWEST_RATINGS} to {MOST_RATINGS:,}; with more, train on them: run.sh --recipe open --train NAME."
        )
    return corpus


def adapt_model(model: ModelFolder, corpus: Corpus, jobs: int | None) -> Adaptation:
    usable, embeddings = [], []
    for utterance, vector in zip(
        corpus.utterances, embed_natively(corpus.utterances, model.extractor, "fp32", jobs), strict=True
    ):
        if isinstance(vector, UnusableAudio):
            say(f"affectmap: {utterance.file} is left out: {vector}")
        else:
            usable.append(utterance)
            embeddings.append(vector)
    if len(usable) < FEWEST_RATINGS:
        raise AffectmapError(f"only {len(usable)} clips could be used, and adapting takes {FEWEST_RATINGS}. See above.")
    return adapt_regressors(model.regressors, utterance_table([Corpus("own", utterances=usable)]), np.stack(embeddings))
