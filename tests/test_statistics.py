"""Scores, intervals, verdicts and comparisons, against formulas, other libraries and simulation."""

import krippendorff
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, f1_score

from affectmap.evaluation.agreement import agreement
from affectmap.evaluation.centroids import centroid_tables, mean_distances
from affectmap.evaluation.compare import compare_systems, system_of
from affectmap.evaluation.intervals import holm, over_speakers, share_interval
from affectmap.evaluation.metrics import ccc, class_terms, uar_of_sums
from affectmap.evaluation.scores import class_measures
from affectmap.evaluation.tables import read_csv, write_csv
from affectmap.report.comparison import comparison_table
from tests.support.simulation import World, covers, predictions_of

pytestmark = pytest.mark.quick


@given(st.lists(st.tuples(st.integers(10, 50), st.integers(10, 50)), min_size=2, max_size=40))
def test_ccc_equals_the_literal_formula(pairs):
    x, y = np.array(pairs).T / 10
    if np.ptp(x) and np.ptp(y):
        wanted = 2 * np.corrcoef(x, y)[0, 1] * x.std() * y.std() / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
        assert ccc(x, y) == pytest.approx(wanted, abs=1e-9)


def test_recall_and_f1_equal_scikit_learns():
    truth, answers = np.random.default_rng(0).choice(list("abcd"), (2, 200), p=[0.5, 0.3, 0.15, 0.05])
    found = class_measures(truth, answers)
    assert found["uar"] == pytest.approx(balanced_accuracy_score(truth, answers))
    assert found["f1"] == pytest.approx(f1_score(truth, answers, average="macro"))


@pytest.mark.parametrize("clips", [1, 100])
def test_the_interval_of_a_mean_is_students_over_speakers_however_much_each_says(clips):
    def mean_of(values):
        speakers = np.repeat(np.arange(len(values)), clips)
        terms = np.column_stack([values[speakers], np.ones(len(speakers))])
        return over_speakers(terms, speakers, lambda sums: sums[..., 0] / sums[..., 1])

    values = np.array([0.3, -0.2, 1.4, 0.9, 0.5, 0.1])
    wanted = scipy.stats.ttest_1samp(values, 0)
    assert mean_of(values).interval == pytest.approx(tuple(wanted.confidence_interval()))
    assert mean_of(values).p_value == pytest.approx(wanted.pvalue)
    assert np.isnan(mean_of(values[:4]).interval).all()


@pytest.mark.parametrize("speakers", [5, 10, 18])
def test_intervals_cover_95_in_100(speakers):
    random = np.random.default_rng(speakers)
    coverage = np.mean([covers(World(20, unevenness=0.3), speakers, random) for _ in range(1500)], axis=0)
    assert ((coverage > 0.93) & (coverage < 0.975)).all()


def test_a_perfect_recall_still_has_an_interval():
    truth = np.array(list("ab") * 30)
    low, high = share_interval(class_terms(truth, truth), np.arange(60) // 6, uar_of_sums)
    assert (0.85 < low < 0.95, high) == (True, pytest.approx(1))


def test_holm():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03, 0.9]), [0.09, np.nan, 0.04, 0.09, 0.9])


def test_agreement_equals_the_reference_also_with_gaps():
    random = np.random.default_rng(0)
    ratings = random.normal(3, 1, 60) + random.normal([[0], [0.4], [0]], 0.5, (3, 60))

    def found():
        raters, items = np.nonzero(~np.isnan(ratings))
        return agreement(items, raters, ratings[raters, items])

    against_others = [ccc(ratings[rater], np.delete(ratings, rater, 0).mean(axis=0)) for rater in range(3)]
    assert found()["rater_ccc"] == pytest.approx(np.mean(against_others))
    ratings = np.where(random.random(ratings.shape) < 0.3, np.nan, ratings.round(1))
    assert found()["alpha"] == pytest.approx(krippendorff.alpha(ratings, level_of_measurement="interval"))


@pytest.mark.parametrize(
    ("gaps", "verdict"),
    [
        ([1, 1.2, 0.8, 1, 0.9], "holds"),
        ([-1, -1.2, -0.8, -1, -0.9], "fails"),
        ([1, -1, 0.5, -0.4, 0.1], "inconclusive"),
        ([1, -1, 0.5, -0.4, -0.11], "inconclusive"),
        ([1, 1.2, 0.8, 1], "inconclusive"),
    ],
)
def test_a_verdict_follows_its_interval(gaps, verdict):
    speakers, scores = np.repeat(np.arange(len(gaps)), 2), np.ravel([(3 + gap, 3) for gap in gaps])
    rows = predictions_of(speakers, scores, scores, protocol="cross-corpus", emotion=["angry", "sad"] * len(gaps))
    tables = centroid_tables(rows, (), ["c"])
    verdicts = tables["hypothesis"].set_index("rule")["verdict"]
    assert (verdicts.pop("sad below angry in activation"), set(verdicts)) == (verdict, {"not testable"})
    (distance,) = tables["distances"].itertuples()
    assert (distance.distance, distance.seen, distance.development) == (pytest.approx(np.mean(gaps)), False, True)
    assert len(tables["speaker_distances"]) == 4 * (len(gaps) == 4)


def test_wins_and_means_cover_only_unseen_corpora_that_every_set_has():
    cases = {"won": (2, 1), "tied": (1.001, 1.002), "lost": (0, 3), "seen": (9, 0), "partial": (9,)}
    rows = [
        (train, corpus, "valence", "happy-angry", distance, 1.0, corpus == "seen" and train == "b")
        for corpus, distances in cases.items()
        for train, distance in zip("ab", distances, strict=False)
    ]
    means = mean_distances(pd.DataFrame(rows, columns="train corpus dimension pair distance d_prime seen".split()))
    assert means[["corpora", "wins"]].to_numpy().tolist() == [[3, 1], [3, 1]]
    np.testing.assert_allclose(means["distance"], [3.001 / 3, 5.002 / 3])


def compared(*predictions):
    return compare_systems(
        [system_of(name, rows, {"c": ["c"]}, "c") for name, rows in zip("abcd", predictions, strict=False)]
    )


def test_each_system_is_tested_against_the_first_on_the_clips_that_all_scored():
    speakers, truth, first, equal = World().draw(12, np.random.default_rng(1))
    better, worse = (first + truth) / 2, 2 * first - truth
    rows = [predictions_of(speakers, truth, scores) for scores in (first, equal, better, worse)]
    table = compared(*rows[:3], rows[3][5:]).table
    assert table["verdict"].tolist() == ["no clear difference", "better", "worse"]
    wanted = [ccc(truth[5:], scores[5:]) - ccc(truth[5:], first[5:]) for scores in (equal, better, worse)]
    np.testing.assert_allclose(table["difference"], wanted)
    np.testing.assert_allclose(table["p_corrected"], holm(table["p"]))
    printed = comparison_table(table)
    assert [row[0] for row in printed.rows] == list("abcd")
    assert printed.rows[2][2:] == [f"{wanted[1]:+.3f}", "<0.001"]
    assert "5 utterances are left out" in printed.caption


def test_other_folds_are_no_difference_and_no_row_goes_without_a_word():
    speakers, truth, scores, _ = World().draw(24, np.random.default_rng(0))

    def run(seed, protocols):
        nudged, order = scores + 0.02 * seed * (truth - scores), np.random.default_rng(seed).permutation(24)
        rows = predictions_of(speakers, truth, nudged, fold=order[speakers] % 10)
        tenth = rows.sample(frac=0.1, random_state=seed).assign(fold=np.nan)
        return pd.concat([rows, *(tenth.assign(protocol=protocol) for protocol in protocols)])

    table, notes = compared(run(0, ["random"]), run(1, ["random", "kfold"]))
    assert table[["protocol", "verdict"]].to_numpy().tolist() == [
        [name, "no clear difference"] for name in ("speaker", "random")
    ]
    assert table["note"].str.contains("other folds").all()
    assert notes == ["of a and b, only b has: kfold on c"]


def test_users_text_survives_a_table_of_results(tmp_path):
    table = pd.DataFrame({"speaker": ["", "NA", "007", "=1"], "emotion": "", "valence": [1.5, np.nan, 2, 3]})
    write_csv(tmp_path / "rows.csv", table)
    pd.testing.assert_frame_equal(read_csv(tmp_path / "rows.csv"), table, check_dtype=False)
