"""Comparing, classifying and adapting, in CPU seconds beside plain scripts that do the same. The data are random."""

import time
import warnings
from collections.abc import Callable

import numpy as np
import scipy.stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.evaluation.compare import compare_systems, system_of
from affectmap.evaluation.utterances import utterance_table
from affectmap.prediction.adapt import adapt_regressors
from affectmap.regression.classifier import PENALTIES, predict_classes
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


warnings.simplefilter("ignore")
row("job; plain script", "ours", "plain", "ratio")
with threadpool_limits(1):
    for job, sizes in ((comparing, (20, 200)), (classifying, (500, 5000)), (adapting, (50, 200))):
        for size in sizes:
            job(size)
