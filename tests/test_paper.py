"""The paper recipe, on trees in each publisher's layout."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from kaldiio import load_scp
from sklearn.svm import SVR

from affectmap.corpora.reading import read_corpus
from affectmap.recipes.settings import load_settings
from tests.support import trees
from tests.support.commands import recipe, result

SETS = {"iemocap": ["iemocap"], "msp-improv": ["msp-improv"], "vam": ["vam"], "mix2": ["iemocap", "msp-improv"]}
SETS["mix3"] = [*SETS["mix2"], "vam"]
TESTS = load_settings("paper")["experiment"]["test"]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("paper")
    for name in (*SETS["mix3"], *TESTS):
        trees.build(work / "corpora", name)
    recipe(work, "--recipe", "paper", "--extractor", "tuned", "--corpora", work / "corpora")
    return work


def test_every_table_and_figure_is_written(work):
    cells = result(work, "paper", "scores").query("protocol == 'random' and dimension == 'valence'")
    assert sorted(zip(cells["train"], cells["test"], strict=True)) == sorted(product(SETS, SETS))
    assert result(work, "paper", "folds")["fold"].nunique() == 10
    distances = result(work, "paper", "distances").query("train in ('mix2', 'mix3') and corpus in @TESTS")
    assert len(distances) == 2 * 10 * 2
    assert set(distances.query("seen")["corpus"]) == {"crema-d"}
    assert set(result(work, "paper", "mean_distances")["corpora"]) == {9}
    folder = work / "exp/paper/results"
    for name in (
        "figures/figure3_ratings",
        "figures/figure4_test_set",
        "figures/figure5_unseen",
        "figures/figure6_centroids",
    ):
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    for number in (2, 3, 4):
        assert r"\begin{tabular}" in (folder / f"tables/table{number}.tex").read_text()


def test_rules_without_their_class_are_not_testable(work):
    rules = result(work, "paper", "hypothesis").query("train == 'mix2' and corpus == 'enterface'")
    assert (rules["verdict"] == "not testable").tolist() == ["neutral" in rule for rule in rules["rule"]]
    assert len(rules) == 6


@pytest.mark.parametrize("train", SETS)
def test_each_cell_is_the_default_svr_of_a_training_side_without_its_test_utterances(work, train):
    exp, predictions = work / "exp/paper", result(work, "paper", "predictions")
    vectors = {
        key: value
        for name in SETS["mix3"]
        for key, value in load_scp(str(exp / f"xvectors/{name}/xvector.scp")).items()
    }
    splits = pd.concat(pd.read_csv(exp / f"splits/{name}.csv") for name in SETS[train])
    trained = splits.query("random == 'train'")["utterance"]
    tested = predictions.query("train == @train and protocol == 'random'")
    assert set(tested["corpus"]) == set(SETS["mix3"])
    assert not set(trained) & set(tested["utterance"])
    listed = (each for name in SETS[train] for each in read_corpus(name, work / "corpora" / name).utterances)
    ratings = pd.Series({each.id: each.valence for each in listed})
    svr = SVR().fit([vectors[key].astype(float) for key in trained], ratings[trained])
    wanted = svr.predict([vectors[key].astype(float) for key in tested["utterance"]]).clip(1, 5)
    np.testing.assert_allclose(tested["valence"], wanted, atol=1e-6, rtol=0)


def test_dialogue_partners_share_a_fold(work):
    rows = result(work, "paper", "predictions").query("train == 'iemocap' and protocol == 'speaker'")
    assert rows.groupby("fold")["speaker"].unique().map(sorted).tolist() == [
        [f"Ses0{n}F", f"Ses0{n}M"] for n in range(1, 6)
    ]


def test_partial_holdings_run_and_say_what_is_left_out(work):
    (work / "few").mkdir()
    for name in ("iemocap", "emodb", "ravdess"):
        (work / "few" / name).symlink_to(work / "corpora" / name)
    done = recipe(work, "--recipe", "paper", "--extractor", "tuned", "--corpora", work / "few", "--name", "few")
    assert "Left out: msp-improv: expected in" in done.stderr
    assert "lab-msp.com" in (work / "exp/few/results/RESULTS.md").read_text()
    assert set(result(work, "few", "distances").query("not seen")["corpus"]) == {"emodb", "ravdess"}
