import numpy as np
import pytest
from sklearn.svm import SVR

from affectmap.errors import AffectmapError
from affectmap.evaluation.metrics import ccc
from affectmap.recipes.settings import load_settings
from affectmap.regression.fitting import Rows, fit_fold
from affectmap.regression.machine import Regressors
from affectmap.regression.names import REGRESSORS
from tests.support.commands import ROOT

TUNED = load_settings("open")["regression"]
DEFAULT = TUNED | {"tune": False}


def rows(count, seed, speakers=10):
    random = np.random.default_rng(seed)
    embeddings = random.standard_normal((count, 6)).astype(np.float32)
    ratings = np.clip(3 + np.tanh(embeddings[:, :3] + embeddings[:, 3:]) + random.normal(0, 0.3, (count, 3)), 1, 5)
    return Rows(embeddings, ratings, np.arange(count) % speakers, np.arange(count) % 2)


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


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", REGRESSORS)
def test_every_regressor_learns_and_is_calibrated(name):
    train, test = rows(320, 0), rows(1000, 1)
    train.ratings[:, 1:] = np.nan
    plain, tuned = (fit_fold(name, train, test, settings, 0) for settings in (DEFAULT, TUNED))
    truth, scores = test.ratings[:, 0], tuned.predictions[:, 0]
    assert ccc(truth, plain.predictions[:, 0]) > 0.6
    assert ccc(truth, scores) > ccc(truth, plain.predictions[:, 0]) - 0.01
    assert scores.std() == pytest.approx(truth.std(), rel=0.08)
    assert (np.abs(scores - truth) <= tuned.half_width[0]).mean() == pytest.approx(0.9, abs=0.06)
    assert np.isnan(plain.half_width).all()


def test_normalised_ratings_learn_one_scale_and_give_each_corpus_its_own_back():
    train, test = rows(600, 0), rows(400, 1)
    for side in (train, test):
        side.ratings[side.corpora == 1] = 0.5 * side.ratings[side.corpora == 1] + 2.4
    test.corpora[:100] = 2
    found = fit_fold("ridge", train, test, DEFAULT | {"normalise_ratings": True}, 0).predictions

    mean, spread = train.ratings.mean(axis=0), train.ratings.std(axis=0)
    own = {corpus: train.ratings[train.corpora == corpus] for corpus in (0, 1)}
    common = train.ratings.copy()
    for corpus, ratings in own.items():
        common[train.corpora == corpus] = (ratings - ratings.mean(axis=0)) / ratings.std(axis=0) * spread + mean
    wanted = fit_fold("ridge", train._replace(ratings=common), test, DEFAULT, 0).predictions
    for corpus, ratings in own.items():
        inside = test.corpora == corpus
        wanted[inside] = (wanted[inside] - mean) / spread * ratings.std(axis=0) + ratings.mean(axis=0)
    np.testing.assert_allclose(found, wanted.clip(1, 5), atol=1e-5)


def test_stored_arrays_keep_the_names_of_format_1_and_are_checked(tmp_path):
    original = ROOT / "tests/fixtures/model-format-1/model/regressors.npz"
    Regressors.load(original).save(tmp_path / "again.npz")
    arrays = dict(np.load(original))
    np.testing.assert_equal(dict(np.load(tmp_path / "again.npz")), arrays)
    for damage in ({"0.weights": arrays["0.weights"][1:]}, {"0.dimensions": arrays["0.dimensions"] + 1}, {"centre": 0}):
        np.savez(tmp_path / "damaged.npz", **arrays | damage)
        with pytest.raises(AffectmapError, match="is damaged"):
            Regressors.load(tmp_path / "damaged.npz")
