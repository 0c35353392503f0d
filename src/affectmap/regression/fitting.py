"""Fitting any regressor on one fold. Nothing here sees a test row's rating."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from affectmap.files import read_json
from affectmap.regression.learners import fit_regressor
from affectmap.regression.machine import Familiarity, Regressors
from affectmap.regression.names import STORABLE
from affectmap.regression.svr import scaler
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

FAMILIAR_MARGIN = 1.25  # beyond the 99th percentile of the training speech itself


class Rows(NamedTuple):
    embeddings: np.ndarray
    ratings: np.ndarray  # NaN where there is none
    groups: np.ndarray  # rows that share a speaker or a dialogue share a number
    corpora: np.ndarray

    def take(self, indices: np.ndarray) -> "Rows":
        return Rows(*(column[indices] for column in self))


class Outcome(NamedTuple):
    predictions: np.ndarray
    half_width: np.ndarray
    regressors: Regressors | None


def _rated_subsets(ratings: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Dimensions that are rated on the same rows, with those rows."""
    dimensions_of = defaultdict(list)
    for dimension, rated in enumerate(~np.isnan(ratings.T)):
        if rated.sum() >= 2:
            dimensions_of[rated.tobytes()].append(dimension)
    return ((np.array(dimensions), np.frombuffer(rated, bool)) for rated, dimensions in dimensions_of.items())


def _familiarity(embeddings: np.ndarray) -> Familiarity:
    centre, spread = scaler(embeddings, "standard")
    edge = np.percentile(Familiarity(centre, 1 / spread).distance(embeddings), 99) * FAMILIAR_MARGIN
    return Familiarity(centre, 1 / (spread * (edge or 1)))


def _common_scale(train: Rows) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each corpus, the factor and offset that give its ratings the mean and spread of all of them."""
    ratings = np.ma.masked_invalid(train.ratings)
    maps = {}
    for corpus in np.unique(train.corpora):
        own = ratings[train.corpora == corpus]
        factor = (ratings.std(axis=0) / own.std(axis=0)).filled(1)
        maps[corpus] = factor, (ratings.mean(axis=0) - factor * own.mean(axis=0)).filled(0)
    return maps


def fit_fold(name: str, train: Rows, test: Rows, settings: dict[str, Any], seed: int) -> Outcome:
    maps = _common_scale(train) if settings["normalise_ratings"] else {}
    train = train._replace(ratings=train.ratings.copy())
    for corpus, (factor, offset) in maps.items():
        train.ratings[train.corpora == corpus] = train.ratings[train.corpora == corpus] * factor + offset

    half_width, machines = np.full(len(DIMENSIONS), np.nan), []
    predictions = np.full((len(test.embeddings), len(DIMENSIONS)), np.nan)
    for dimensions, rated in _rated_subsets(train.ratings) if name in STORABLE or len(predictions) else ():
        targets = train.ratings[rated][:, dimensions]
        fitted = fit_regressor(name, train.embeddings[rated], targets, train.groups[rated], settings, seed)
        predictions[:, dimensions] = fitted.predict(test.embeddings).clip(LOWEST, HIGHEST)
        half_width[dimensions] = fitted.calibration.half_width
        if machine := fitted.as_machine():
            machines.append((dimensions, machine))
    regressors = Regressors(machines, half_width, _familiarity(train.embeddings)) if name in STORABLE else None

    for corpus, (factor, offset) in maps.items():  # a training corpus's own test rows go back to its scale
        predictions[test.corpora == corpus] = (predictions[test.corpora == corpus] - offset) / factor
    return Outcome(predictions.clip(LOWEST, HIGHEST), half_width, regressors)


def fit_folds(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """The inside of a job: see `evaluation.folds.run_fits`."""
    settings = read_json(conf / "settings.json")
    rows = Rows(*(np.load(conf / f"{column}.npy", mmap_mode="r") for column in Rows._fields))
    for key in read_json(job / "items.json"):
        with np.load(job / f"{key}.rows.npz") as fit:
            train, test, keep = rows.take(fit["train"]), rows.take(fit["test"]), bool(fit["keep"])
            outcome = fit_fold(str(fit["regressor"]), train, test, settings["regression"], settings["seed"])
        paths = {"outcome": job / f"{key}.outcome.npz"}
        np.savez(paths["outcome"], predictions=outcome.predictions, half_width=outcome.half_width)
        if keep and outcome.regressors:
            paths["regressors"] = job / f"{key}.regressors.npz"
            outcome.regressors.save(paths["regressors"])
        yield key, {name: str(path) for name, path in paths.items()}
