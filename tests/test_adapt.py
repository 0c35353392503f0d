"""Adapting a model to a user's ratings."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.metrics.pairwise import rbf_kernel

from affectmap import load
from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.corpora.synthetic import write_synthetic_corpus
from affectmap.evaluation.utterances import utterance_table
from affectmap.prediction.adapt import adapt_regressors
from affectmap.regression.adaptation import CORRECTION_VARIANCES, NOISE_VARIANCES, Adapter
from affectmap.regression.learners import fit_ridge
from affectmap.regression.machine import Familiarity, Regressors
from affectmap.regression.svr import Shape, fit_exactly
from tests.support.commands import affectmap, rows_of

random = np.random.default_rng(0)
EMBEDDINGS = random.standard_normal((900, 6))
RATINGS = 3 + np.tanh(EMBEDDINGS[:, :3]) + random.normal(0, 0.2, (900, 3))
MACHINES = {
    "svr": fit_exactly(EMBEDDINGS[500:], RATINGS[500:], Shape("standard", 0.25), [3.0] * 3),
    "ridge": fit_ridge(EMBEDDINGS[500:], RATINGS[500:]),
}


@pytest.mark.parametrize("name", MACHINES)
def test_the_stored_machine_is_the_function_that_was_cross_validated(name):
    own = 0.5 * RATINGS[:100, 1] + 1 + 0.6 * np.tanh(EMBEDDINGS[:100, 4])
    adapter, train, test = Adapter(MACHINES[name], 1, EMBEDDINGS[:100]), np.arange(50), np.arange(50, 100)
    found = adapter.machine(train, own).predict(EMBEDDINGS[test])[:, 0]
    np.testing.assert_allclose(found, adapter.predict(train, own, test), atol=1e-8)
    assert np.abs(found - own[test]).mean() < 0.22  # a shift and a stretch alone leave 0.35


@pytest.mark.parametrize("bend", [0, 0.6])
def test_the_adapter_is_the_likeliest_gaussian_process(bend):
    machine, points = MACHINES["svr"], EMBEDDINGS[:100]
    own, before = 0.5 * RATINGS[:100, 1] + 1 + bend * np.tanh(points[:, 4]), machine.predict(points)
    affine = 1 + (before - 3) @ np.diag([0.02, 0.25, 0.02]) @ (before - 3).T
    kernel, errors = rbf_kernel((points - machine.mean) / machine.scale, gamma=machine.gamma), (own - before[:, 1])[:50]
    prior, noise = max(
        ((affine + size * kernel, noise * np.eye(50)) for size in CORRECTION_VARIANCES for noise in NOISE_VARIANCES),
        key=lambda each: multivariate_normal.logpdf(errors, cov=each[0][:50, :50] + each[1]),
    )
    wanted = before[50:, 1] + prior[50:, :50] @ np.linalg.solve(prior[:50, :50] + noise, errors)
    np.testing.assert_allclose(Adapter(machine, 1, points).predict(np.arange(50), own, np.arange(50, 100)), wanted)


def test_only_a_dimension_that_gains_is_changed():
    old = Regressors([(np.arange(3), MACHINES["svr"])], np.full(3, 0.9), Familiarity(np.zeros(6), np.ones(6)))
    shifted = 0.6 * RATINGS[:, 0] + 2
    utterances = [Utterance(f"/{n}.wav", f"s{n % 5}", "", shifted[n], RATINGS[n, 1], id=str(n)) for n in range(50)]
    new, scores, claim = adapt_regressors(old, utterance_table([Corpus("own", utterances=utterances)]), EMBEDDINGS[:50])
    assert (scores["adapted"].tolist(), claim) == ([True, False], "no speaker on both sides")
    before, after = (each.predict(EMBEDDINGS[50:500]) for each in (old, new))
    np.testing.assert_allclose(after[:, 1:], before[:, 1:], atol=1e-12)
    errors = np.abs(after[:, 0] - shifted[50:500])
    assert errors.mean() == pytest.approx(scores["mae_after"][0], rel=0.25)
    assert errors.mean() < 0.3 * np.abs(before[:, 0] - shifted[50:500]).mean()
    assert (errors <= new.half_width[0]).mean() == pytest.approx(0.9, abs=0.08)


def test_the_command_writes_a_model_and_spares_its_input(tmp_path):
    write_synthetic_corpus(tmp_path / "mine", rated=True)
    listed = pd.read_csv(manifest := tmp_path / "mine/manifest.csv")[::3]
    listed.assign(activation=1 + listed["activation"] / 4).drop(columns="emotion").to_csv(manifest, index=False)
    scores = rows_of(affectmap("adapt", manifest, "--jobs", 1, "--out", tmp_path / "model"))
    assert scores["mae_after"][0] < scores["mae_before"][0] / 2
    assert 1 < load(tmp_path / "model").predict(tmp_path / "mine" / listed["file"][0])["activation"][0] < 2.6
    refused = affectmap("adapt", manifest, "--model", tmp_path / "model", "--out", tmp_path / "model", status=1)
    assert "also an input" in refused.stderr
