"""Fitting any regressor on one fold. Nothing here sees a test row's rating."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from affectmap.files import read_json
from affectmap.regression.calibration import (
    FEWEST_ROWS_TO_HOLD_OUT,
    Calibration,
    Predictor,
    calibrate,
    hold_out,
    uncalibrated,
)
from affectmap.regression.extra import Kind, Rows, weights_of, with_weak_targets
from affectmap.regression.landmarks import Landmarks
from affectmap.regression.learners import OneForEachDimension, fit_ridge
from affectmap.regression.machine import Familiarity, Machine, Regressors
from affectmap.regression.names import STORABLE
from affectmap.regression.svr import Shape, fit_exactly, scaler
from affectmap.regression.tuning import Choice, choose_svr
from affectmap.scale import DIMENSIONS, HIGHEST, LOWEST

FAMILIAR_MARGIN = 1.25  # beyond the 99th percentile of the training speech itself


class Fitted(NamedTuple):
    predictor: Predictor
    calibration: Calibration

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        return self.predictor.predict(embeddings) * self.calibration.stretch + self.calibration.offset

    def as_machine(self) -> Machine | None:
        """The same function as plain arrays, where it can be stored."""
        if not isinstance(self.predictor, Machine):
            return None
        return self.predictor.then(self.calibration.stretch, self.calibration.offset)


class Outcome(NamedTuple):
    predictions: np.ndarray
    half_width: np.ndarray  # for each test row and dimension
    regressors: Regressors | None


def fit_regressor(name: str, rows: Rows, familiarity: Familiarity, settings: dict[str, Any], seed: int) -> Fitted:
    """With the setting `tune`, speakers held out of these rows in turn choose the SVR, and calibrate any regressor."""
    weights, dimensions = weights_of(rows, settings.get("anchor_weight", 0)), rows.ratings.shape[1]
    is_tuned = settings["tune"] and np.count_nonzero(rows.kinds == Kind.RATED) >= FEWEST_ROWS_TO_HOLD_OUT
    choice, held_out = Choice(Shape(), [1.0] * dimensions), None
    if is_tuned and name == "svr":
        own = {key: settings.get(f"anchor_{key}", settings[key]) for key in ("gamma_factors", "costs")}
        choice, held_out = choose_svr(rows, weights, settings | own if rows.is_anchor.any() else settings, seed)

    def learn(indices: np.ndarray) -> Predictor:
        if name != "svr":  # not all of them take weights, so a row's weight is its chance of being used
            used = rows.take(indices[np.random.default_rng(seed).random(len(indices)) < weights[indices]])
            if name == "ridge":
                return fit_ridge(used.embeddings, used.ratings)
            return OneForEachDimension(name, used.embeddings, used.ratings, seed)
        used = rows.take(indices)
        if len(weights) <= settings["exact_limit"] and not rows.kinds.any():
            return fit_exactly(used.embeddings, used.ratings, *choice)
        return Landmarks(used, choice.shape, settings["landmarks"], seed).fit(used, weights[indices], choice.costs)

    calibration = (
        calibrate(rows, held_out or hold_out(learn, rows), familiarity) if is_tuned else uncalibrated(dimensions)
    )
    return Fitted(learn(np.arange(len(weights))), calibration)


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
    ratings, corpora = (
        np.ma.masked_invalid(train.ratings[train.kinds == Kind.RATED]),
        train.corpora[train.kinds == Kind.RATED],
    )
    maps = {}
    for corpus in np.unique(corpora):
        own = ratings[corpora == corpus]
        factor = (ratings.std(axis=0) / own.std(axis=0)).filled(1)
        maps[corpus] = factor, (ratings.mean(axis=0) - factor * own.mean(axis=0)).filled(0)
    return maps


def fit_fold(name: str, train: Rows, test: Rows, settings: dict[str, Any], seed: int) -> Outcome:
    maps = _common_scale(train) if settings["normalise_ratings"] else {}
    train = train._replace(ratings=train.ratings.copy())
    for corpus, (factor, offset) in maps.items():
        train.ratings[train.corpora == corpus] = train.ratings[train.corpora == corpus] * factor + offset

    train = with_weak_targets(train, settings.get("anchor_dimensions", DIMENSIONS))
    _, _, half_width, widening = uncalibrated(len(DIMENSIONS))
    regressors = Regressors([], half_width, _familiarity(train.embeddings[train.kinds != Kind.FRAGMENT]), widening)
    predictions = np.full((len(test.embeddings), len(DIMENSIONS)), np.nan)
    for dimensions, rated in _rated_subsets(train.ratings) if name in STORABLE or len(predictions) else ():
        rows = train._replace(ratings=train.ratings[:, dimensions]).take(rated)
        fitted = fit_regressor(name, rows, regressors.familiarity, settings, seed)
        predictions[:, dimensions] = fitted.predict(test.embeddings).clip(LOWEST, HIGHEST)
        half_width[dimensions], widening[dimensions] = fitted.calibration.half_width, fitted.calibration.widening
        if machine := fitted.as_machine():
            regressors.machines.append((dimensions, machine))

    for corpus, (factor, offset) in maps.items():  # a training corpus's own test rows go back to its scale
        predictions[test.corpora == corpus] = (predictions[test.corpora == corpus] - offset) / factor
    half_widths = regressors.half_widths(test.embeddings, test.quality)
    return Outcome(predictions.clip(LOWEST, HIGHEST), half_widths, regressors if name in STORABLE else None)


def fit_folds(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """The inside of a job: see `recipes.mapping.fits.run_fits`."""
    settings = read_json(conf / "settings.json")
    columns = {path.stem: np.load(path, mmap_mode="r") for path in conf.glob("*.npy") if path.stem in Rows._fields}
    rows = Rows.plain(*(columns[name] for name in Rows._fields[:4]))._replace(**columns)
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
