import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVR

from affectmap.evaluation.metrics import ccc, speaker_interval
from affectmap.evaluation.splits import draw_splits, held_out_folds
from affectmap.recipes.settings import load_settings
from affectmap.regression.fitting import Rows, fit_fold

TUNED = load_settings("open")["regression"]
DEFAULT = TUNED | {"tune": False}


def rows(count, seed, speakers=10):
    random = np.random.default_rng(seed)
    embeddings = random.standard_normal((count, 6)).astype(np.float32)
    ratings = np.clip(3 + np.tanh(embeddings[:, :3] + embeddings[:, 3:]) + random.normal(0, 0.3, (count, 3)), 1, 5)
    return Rows(embeddings, ratings, np.arange(count) % speakers, np.arange(count) % 2)


@given(st.lists(st.tuples(st.integers(10, 50), st.integers(10, 50)), min_size=2, max_size=40))
def test_ccc_equals_the_literal_formula(pairs):
    x, y = np.array(pairs).T / 10
    if np.ptp(x) and np.ptp(y):
        wanted = 2 * np.corrcoef(x, y)[0, 1] * x.std() * y.std() / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
        assert ccc(x, y) == pytest.approx(wanted, abs=1e-9)


def test_intervals_resample_speakers_not_utterances():
    def interval(repeats, speakers=8):
        names = np.repeat(np.arange(speakers), repeats)
        return speaker_interval(np.column_stack([names, names * 0 + 1]), names, lambda sums: sums[:, 0] / sums[:, 1], 0)

    assert interval(1) == pytest.approx(interval(100))
    assert interval(1)[0] < 3.5 < interval(1)[1]
    assert np.isnan(interval(100, speakers=4)).all()


def test_the_shared_kernel_equals_scikit_learn_also_with_missing_ratings():
    train, test = rows(300, 0), rows(50, 1)
    train.ratings[::3, 2] = np.nan
    found = fit_fold("svr", train, test, DEFAULT, 0).predictions
    for dimension, ratings in enumerate(train.ratings.T):
        rated = ~np.isnan(ratings)
        wanted = SVR().fit(train.embeddings[rated], ratings[rated]).predict(test.embeddings)
        np.testing.assert_allclose(found[:, dimension], wanted, atol=1e-6, rtol=0)


def test_landmarks_lose_little():
    train, test = rows(1500, 0), rows(500, 1)
    exact, bounded = (
        fit_fold("svr", train, test, DEFAULT | more, 0) for more in ({}, {"exact_limit": 9, "landmarks": 300})
    )
    assert len(bounded.regressors.machines[0][1].support) == 300
    assert ccc(test.ratings[:, 0], bounded.predictions[:, 0]) > ccc(test.ratings[:, 0], exact.predictions[:, 0]) - 0.01


@pytest.mark.parametrize("settings", [TUNED, TUNED | {"normalise_ratings": True}])
def test_nothing_is_fitted_on_the_test_side(settings):
    train, test = rows(200, 0), rows(40, 1)
    alone = test.take(np.array([0]))._replace(ratings=np.ones((1, 3)))
    together, single = (fit_fold("svr", train, side, settings, 0).predictions for side in (test, alone))
    np.testing.assert_allclose(single[0], together[0], atol=1e-9)


def test_intervals_cover_nine_in_ten_and_shrinkage_is_corrected():
    test = rows(3000, 1)
    outcome = fit_fold("svr", rows(1000, 0), test, TUNED, 0)
    assert (np.abs(outcome.predictions - test.ratings) <= outcome.half_width).mean() == pytest.approx(0.9, abs=0.025)
    np.testing.assert_allclose(outcome.predictions.std(axis=0), test.ratings.std(axis=0), rtol=0.04)


@given(st.integers(2, 30), st.integers(2, 7), st.integers(0, 99), st.sampled_from(["speaker", "speaker-text", "kfold"]))
def test_every_utterance_is_tested_at_most_once_and_apart_from_its_speaker(speakers, texts, seed, protocol):
    table = pd.DataFrame(
        [(f"{s}-{t}", f"s{s}", f"t{t}", "", "") for s in range(speakers) for t in range(texts)],
        columns=["utterance", "speaker", "text", "group", "split"],
    )
    folds = list(held_out_folds(table.join(draw_splits(table, seed)), protocol))
    assert sorted(np.concatenate([test for _, _, test in folds])) == list(table.index)
    if protocol == "speaker":
        assert len(folds) == (speakers if speakers <= 20 else 10)
    for _, train, test in folds:
        for column in {"speaker": ["speaker"], "speaker-text": ["speaker", "text"], "kfold": ["utterance"]}[protocol]:
            assert not set(table[column][train]) & set(table[column][test])
