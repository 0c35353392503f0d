"""What 50 ratings gain on other speakers, beside regressors trained on those 50 alone; and how long `adapt` takes."""

import sys

import numpy as np
import pandas as pd

from affectmap.corpora.reading import read_corpus
from affectmap.evaluation.tables import RATINGS
from affectmap.evaluation.utterances import utterance_table
from affectmap.prediction.adapt import adapt_regressors
from affectmap.prediction.embedding import embed_natively
from affectmap.recipes.settings import load_settings
from affectmap.regression.extra import Rows
from affectmap.regression.fitting import fit_fold
from affectmap.regression.model_folder import ModelFolder
from affectmap.scale import DIMENSIONS
from benchmarks.measure import benchmark, row, timed

LABELS, DRAWS = 50, 10
# Invented for this benchmark. They are not anyone's ratings.
TYPICAL = {
    "angry": (4.3, 1.8, 4.2),
    "happy": (3.9, 4.3, 3.4),
    "neutral": (2.6, 3.0, 2.9),
    "sad": (1.8, 1.8, 1.8),
    "bored": (1.7, 2.4, 2.3),
    "fearful": (3.9, 1.9, 1.8),
    "disgusted": (3.2, 1.8, 3.4),
}
SETTINGS = load_settings("open")["regression"]


def trained(name: str, table: pd.DataFrame, embeddings: np.ndarray, ratings: np.ndarray):
    rows = Rows.plain(embeddings, ratings, pd.factorize(table["speaker"])[0], np.zeros(len(table), int))
    return fit_fold(name, rows, rows.take(np.arange(0)), SETTINGS, 0).regressors


def errors(model, table: pd.DataFrame, embeddings: np.ndarray, seed: int) -> list[float]:
    """The labels come from half of the speakers, and the error from the others."""
    random, ratings = np.random.default_rng(seed), table[RATINGS].to_numpy()
    is_own = table["speaker"].isin(random.permutation(table["speaker"].unique())[::2]).to_numpy()
    chosen = np.sort(random.choice(np.flatnonzero(is_own), LABELS, replace=False))
    labelled = table.iloc[chosen].reset_index(drop=True)
    adapted = adapt_regressors(model, labelled, embeddings[chosen]).regressors
    alone = [trained(name, labelled, embeddings[chosen], ratings[chosen]) for name in ("svr", "ridge")]
    return [np.abs(each.predict(embeddings[~is_own]) - ratings[~is_own]).mean() for each in (model, adapted, *alone)]


def measure(title: str, model, table: pd.DataFrame, embeddings: np.ndarray) -> None:
    found = np.array([errors(model, table, embeddings, seed) for seed in range(DRAWS)])
    cuts, wins = 100 * (1 - found[:, 1] / found[:, 0]), (found[:, 1] < found[:, 2:].min(axis=1)).sum()
    row(title, *found.mean(axis=0), cuts.mean(), cuts.min(), f"{wins} of {DRAWS}")


with benchmark() as (corpora, scratch):
    bundled = ModelFolder.open("tuned")
    row("ratings", "MAE before", "adapted", "SVR alone", "ridge alone", "cut %", "least cut %", "beats both")
    for name in ("emodb", "emotale"):
        corpus = read_corpus(name, corpora / name)
        table = utterance_table([corpus])
        embeddings = np.stack(list(embed_natively(corpus.utterances, bundled.extractor, "fast", None)))
        original = table[RATINGS].to_numpy()
        table[RATINGS] = 0.7 * original + 1.4 if corpus.is_rated else [TYPICAL[each] for each in table["emotion"]]
        measure(name, bundled.regressors, table, embeddings)
    is_new = table["speaker"].isin(table["speaker"].unique()[::2]).to_numpy()
    other_half = trained("svr", table[~is_new], embeddings[~is_new], original[~is_new])
    measure("emotale, from a model of its other speakers", other_half, table[is_new], embeddings[is_new])

    listed = table.sample(LABELS, random_state=0)[["file", "speaker", *RATINGS]]
    listed.to_csv(scratch / "own.csv", index=False, header=["file", "speaker", *DIMENSIONS])
    cost = timed(sys.executable, "-m", "affectmap", "adapt", scratch / "own.csv", "--out", scratch / "model")
    row("affectmap adapt: s, CPU s", cost.seconds, cost.cpu_seconds)
