"""The parts of a results section, in CPU seconds beside plain scripts that do the same. The data are random."""

import time
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy.stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import Ridge, RidgeClassifierCV
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.evaluation.compare import compare_systems, system_of
from affectmap.evaluation.layers import PENALTY, probe
from affectmap.evaluation.utterances import utterance_table
from affectmap.prediction.adapt import adapt_regressors
from affectmap.recipes.embeddings import normalised_by_speaker
from affectmap.recipes.settings import load_settings
from affectmap.regression.classifier import PENALTIES, predict_classes
from affectmap.regression.extra import Rows
from affectmap.regression.fitting import fit_fold
from affectmap.regression.model_folder import ModelFolder
from benchmarks.measure import row
from tests.support.simulation import World, predictions_of

random = np.random.default_rng(0)


def race(title: str, ours: Callable[[], object], plain: Callable[[], object]) -> None:
    def seconds(function: Callable[[], object]) -> float:
        started = time.process_time()
        function()
        return time.process_time() - started

    found = [min(seconds(each) for _ in range(2)) for each in (ours, plain)]
    row(title, *found, found[1] / found[0])


def comparing(count: int) -> None:
    speakers, truth, *scores = World().draw(count, random)
    tables = [predictions_of(speakers, truth, each) for each in scores]
    rows_of = [np.flatnonzero(speakers == speaker) for speaker in range(count)]

    def plain_scores(chosen: np.ndarray) -> list[float]:
        rows = np.concatenate([rows_of[speaker] for speaker in chosen])
        pairs = ((truth[rows], each[rows]) for each in scores)
        a, b = (2 * np.cov(x, y, bias=True)[0, 1] / (x.var() + y.var() + (x - y).mean() ** 2) for x, y in pairs)
        return [a, b, b - a]

    race(
        f"compare, {len(truth):,} clips; scipy.stats.bootstrap",
        lambda: compare_systems([system_of(name, each, {}, "c") for name, each in zip("ab", tables, strict=True)]),
        lambda: scipy.stats.bootstrap([np.arange(count)], plain_scores, n_resamples=2000, method="percentile"),
    )


def classifying(count: int) -> None:
    labels = np.arange(count) % 7
    embeddings = random.standard_normal((count, 256)) + np.eye(256)[labels]
    folds = list(LeaveOneGroupOut().split(labels, groups=np.arange(count) % 10))

    def plain_fold(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        fitted = [
            make_pipeline(StandardScaler(with_std=each), RidgeClassifierCV(PENALTIES, class_weight="balanced")).fit(
                embeddings[train], labels[train]
            )
            for each in (False, True)
        ]
        return max(fitted, key=lambda each: each[-1].best_score_).predict(embeddings[test])

    race(
        f"classes, {count:,} clips; a scikit-learn pipeline",
        lambda: [predict_classes(embeddings, labels, *fold) for fold in folds],
        lambda: [plain_fold(*fold) for fold in folds],
    )


def adapting(count: int) -> None:
    regressors = ModelFolder.open("tuned").regressors
    embeddings, speakers = regressors.machines[0][1].support[:count], np.arange(count) % 10
    ratings = 0.7 * regressors.predict(embeddings) + random.normal(1, 0.3, (count, 3))
    utterances = [Utterance(f"/{n}.wav", f"s{speakers[n]}", "", *ratings[n], id=str(n)) for n in range(count)]
    table = utterance_table([Corpus("own", utterances=utterances)])

    def plain() -> None:
        errors, kernel = (
            ratings - regressors.predict(embeddings),
            1.0 + 1.0 * kernels.RBF(30, "fixed") + kernels.WhiteKernel(),
        )
        for train, test in [*LeaveOneGroupOut().split(speakers, groups=speakers), (slice(None), [0])]:
            for column in errors.T:
                GaussianProcessRegressor(kernel).fit(embeddings[train], column[train]).predict(embeddings[test])

    race(
        f"adapt, {count} ratings; GaussianProcessRegressor",
        lambda: adapt_regressors(regressors, table, embeddings),
        plain,
    )


def rated(count: int, size: int) -> Rows:
    embeddings = random.standard_normal((count, size))
    ratings = 3 + 0.5 * embeddings[:, :3] + random.normal(0, 0.3, (count, 3))
    return Rows.plain(embeddings, ratings, np.arange(count) % 18, np.zeros(count, int))


def curve(count: int) -> None:
    """Each point of a learning curve, like each repeat, is one more tuned fit."""
    rows, settings = rated(count, 256), load_settings("open")["regression"]
    test, points = rows.take(rows.groups == 17), [rows.take(rows.groups < speakers) for speakers in (4, 8, 17)]
    grid = {
        "standardscaler": ["passthrough", StandardScaler()],
        "svr__gamma": [factor / 256 for factor in settings["gamma_factors"]],
        "svr__C": settings["costs"],
    }
    search = GridSearchCV(make_pipeline(StandardScaler(), SVR()), grid, cv=GroupKFold(4))
    race(
        f"a fold of a learning curve, {count:,} clips; GridSearchCV",
        lambda: [fit_fold("svr", train, test, settings, 0) for train in points],
        lambda: [
            search.fit(train.embeddings, column, groups=train.groups).predict(test.embeddings)
            for train in points
            for column in train.ratings.T
        ],
    )


def probing(count: int) -> None:
    rows, ridge = rated(count, 768), make_pipeline(StandardScaler(), Ridge(PENALTY * 768))
    race(
        f"probing a layer, {count:,} clips; cross_val_predict",
        lambda: probe(rows.embeddings, rows.ratings, rows.groups, are_classes=False),
        lambda: cross_val_predict(ridge, rows.embeddings, rows.ratings, groups=rows.groups, cv=LeaveOneGroupOut()),
    )


def normalising(count: int) -> None:
    rows = rated(count, 256)
    table = pd.DataFrame({"corpus": "own", "kind": "rated", "speaker": rows.groups})
    race(
        f"normalising speakers, {count:,} clips; pandas",
        lambda: normalised_by_speaker(table, rows.embeddings),
        lambda: pd.DataFrame(rows.embeddings).groupby(rows.groups).transform(lambda x: (x - x.mean()) / x.std(ddof=0)),
    )


JOBS = {
    comparing: (20, 200),
    classifying: (500, 5000),
    adapting: (50, 200),
    curve: (200, 800),
    probing: (300, 1500),
    normalising: (800, 8000),
}
warnings.simplefilter("ignore")
row("job; plain script", "ours", "plain", "ratio")
with threadpool_limits(1):
    for job, sizes in JOBS.items():
        for size in sizes:
            job(size)
