import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

from affectmap.errors import AffectmapError
from affectmap.evaluation.metrics import ccc
from affectmap.recipes.settings import load_settings
from affectmap.regression.calibration import inner_folds
from affectmap.regression.extra import Kind, Rows, weights_of, with_weak_targets
from affectmap.regression.fitting import fit_fold
from affectmap.regression.landmarks import Landmarks
from affectmap.regression.machine import Regressors
from affectmap.regression.names import REGRESSORS
from affectmap.regression.svr import Shape
from tests.support.commands import ROOT

TUNED = load_settings("open")["regression"]
DEFAULT = TUNED | {"tune": False}


def rows(count, seed, speakers=10):
    random = np.random.default_rng(seed)
    embeddings = random.standard_normal((count, 6)).astype(np.float32)
    ratings = np.clip(3 + np.tanh(embeddings[:, :3] + embeddings[:, 3:]) + random.normal(0, 0.3, (count, 3)), 1, 5)
    return Rows.plain(embeddings, ratings, np.arange(count) % speakers, np.arange(count) % 2)


def test_the_shared_kernel_equals_scikit_learn_also_with_missing_ratings():
    train, test = rows(300, 0), rows(50, 1)
    train.ratings[::3, 2] = np.nan
    found = fit_fold("svr", train, test, DEFAULT, 0).predictions
    for dimension, ratings in enumerate(train.ratings.T):
        rated = ~np.isnan(ratings)
        wanted = SVR().fit(train.embeddings[rated], ratings[rated]).predict(test.embeddings)
        np.testing.assert_allclose(found[:, dimension], wanted, atol=1e-6, rtol=0)


def test_only_the_dimensions_with_anchors_take_the_anchors_kernel():
    train = rows(120, 0)._replace(emotions=np.zeros(120, int))
    train.kinds[100:], train.ratings[100:] = Kind.ANCHOR, np.nan
    settings = TUNED | {"scalings": ["none"], "gamma_factors": [0.1], "anchor_dimensions": ["valence"]}
    machines = fit_fold("svr", train, rows(5, 1), settings | {"anchor_gamma_factors": [0.7]}, 0).regressors.machines
    factors = {tuple(dimensions): each.gamma * 6 * train.embeddings[:100].var() for dimensions, each in machines}
    assert factors == pytest.approx({(0, 2): 0.1, (1,): 0.7}, rel=1e-4)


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
    assert (np.abs(scores - truth) <= tuned.half_width[:, 0]).mean() == pytest.approx(0.9, abs=0.06)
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


def with_copies(plain, seed, shift=0.0, fragments=False):
    """Each row again as a noisy copy, whose embedding is moved along one direction, and perhaps as a fragment."""
    random, count = np.random.default_rng(seed), len(plain.kinds)
    plain = plain._replace(quality=np.tile([3.0, 30.0], (count, 1)))
    parts = [plain]
    for kind, spread, quality in [(Kind.COPY, 0.5, [3, 10]), (Kind.FRAGMENT, 1.0, [0.5, 30])][: 1 + fragments]:
        moved = plain.embeddings + spread * plain.embeddings.std() * random.standard_normal(plain.embeddings.shape)
        columns = {"kinds": np.full(count, kind), "quality": np.tile(quality, (count, 1))}
        parts.append(plain._replace(embeddings=(moved + shift).astype(plain.embeddings.dtype), **columns))
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def test_weighted_landmarks_equal_scikit_learn_s_kernel_ridge():
    train, test = rows(80, 0), rows(30, 1)
    weights = np.random.default_rng(0).uniform(0.1, 1, 80)
    machine = Landmarks(train, Shape(), 80, 0).fit(train, weights, [2.0] * 3)
    # A large constant in the kernel stands for an intercept that is not penalised.
    kernels = (
        1e5 + rbf_kernel(each.embeddings.astype(float), train.embeddings.astype(float), gamma=machine.gamma)
        for each in (train, test)
    )
    reference = KernelRidge(alpha=1 / 4, kernel="precomputed").fit(next(kernels), train.ratings, weights)
    np.testing.assert_allclose(machine.predict(test.embeddings), reference.predict(next(kernels)), atol=1e-3)


def test_no_inner_fold_parts_a_copy_from_its_original_or_tests_an_anchor():
    train = with_copies(rows(60, 0, speakers=1), 0, fragments=True)
    train.kinds[train.sources >= 50] = Kind.ANCHOR
    folds = list(inner_folds(train))
    assert sorted(np.concatenate([test for _, test in folds])) == np.flatnonzero(~train.is_anchor).tolist()
    assert not any(set(train.sources[inside]) & set(train.sources[test]) for inside, test in folds)


@pytest.mark.parametrize("name", ["svr", "ridge"])
def test_copies_teach_a_regressor_to_pass_over_damage(name):
    test = with_copies(rows(200, 1), 1, shift=1.5).take(np.arange(200, 400))
    trains = rows(300, 0), with_copies(rows(300, 0), 0, shift=1.5)
    without, taught = (
        np.abs(fit_fold(name, train, test, TUNED, 0).predictions - test.ratings).mean() for train in trains
    )
    assert taught < 0.9 * without


def test_an_anchor_gets_its_emotion_s_mean_rating_in_the_fold_at_a_low_weight():
    ratings = np.array([[1.0] * 3, [2] * 3, [5] * 3, [1] * 3, *[[np.nan] * 3] * 3])
    kinds = np.array([Kind.RATED] * 3 + [Kind.COPY, Kind.ANCHOR, Kind.ANCHOR_COPY, Kind.ANCHOR])
    sources, emotions = np.array([0, 1, 2, 0, 3, 3, 4]), np.array([0, 0, 1, 0, 0, 0, 2])
    given = Rows.plain(np.zeros((7, 2)), ratings, sources, sources)._replace(
        kinds=kinds, sources=sources, emotions=emotions
    )
    np.testing.assert_array_equal(with_weak_targets(given).ratings[:, 0], [1, 2, 5, 1, 1.5, 1.5, np.nan])
    np.testing.assert_array_equal(with_weak_targets(given, ["valence"]).ratings[4], [np.nan, 1.5, np.nan])
    np.testing.assert_allclose(weights_of(given, 0.2), [0.5, 1, 1, 0.5, 0.1, 0.1, 0.2])


def test_intervals_widen_with_noise_little_speech_and_strangeness_and_keep_their_coverage(tmp_path):
    train, test = (with_copies(rows(500, seed), seed, fragments=True) for seed in (0, 1))
    outcome = fit_fold("svr", train, test, TUNED, 0)
    inside = np.abs(outcome.predictions - test.ratings) <= outcome.half_width
    for kind in (Kind.RATED, Kind.COPY, Kind.FRAGMENT):
        assert inside[test.kinds == kind].mean() == pytest.approx(0.9, abs=0.04)
    clean, noisy, short = (outcome.half_width[test.kinds == kind].mean() for kind in range(3))
    assert clean < noisy < short
    outcome.regressors.save(tmp_path / "saved.npz")
    loaded = Regressors.load(tmp_path / "saved.npz")
    np.testing.assert_array_equal(loaded.half_widths(test.embeddings, test.quality), outcome.half_width)
    assert loaded.half_widths(test.embeddings[:9] + 50, test.quality[:9]).min() > 2 * clean
