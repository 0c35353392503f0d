"""From data directories and vectors to every table of a paper's results. No audio is involved."""

import sys

import kaldiio
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from affectmap.evaluation.layers import FREE_INTERCEPT, PENALTY, held_out_ridge
from affectmap.evaluation.metrics import ccc
from affectmap.extractors.given.extractor import GivenVectors
from affectmap.recipes.mapping.alone import begin_alone
from affectmap.recipes.mapping.regression import predict
from tests.support.commands import ROOT, affectmap, result, rows_of, run

SPEAKERS, CLIPS = 6, 12
CLASSES = np.array(["angry", "proud", "sad"])


def data_dir(folder, *, rated=True, classes=CLASSES, seed=0):
    """Vectors whose first values give the emotion, and two raters. Odd rows spell their speaker with a zero."""
    random, count = np.random.default_rng(seed), SPEAKERS * CLIPS
    keys, kinds = [f"u{number:03}" for number in range(count)], np.arange(count) % len(classes)
    vectors = random.normal(0, 0.4, (count, 12)) + np.eye(12)[kinds] * 1.5
    ratings = (4 - kinds + random.normal(0, 0.3, (2, count))).clip(1, 5).round(2)
    tables = {
        "utt2spk": [f"{'0' * (n % 2)}{n // CLIPS + 10 * seed}" for n in range(count)],
        "utt2emotion": classes[kinds],
    }
    if rated:
        tables["utt2activation"] = ratings.mean(axis=0)
        tables["utt2raters"] = [f'{{"a": {{"activation": {a}}}, "b": {{"activation": {b}}}}}' for a, b in ratings.T]
    folder.mkdir(parents=True)
    for name, values in tables.items():
        (folder / name).write_text("".join(f"{key} {value}\n" for key, value in zip(keys, values, strict=True)))
    kaldiio.save_ark(f"{folder}.ark", dict(zip(keys, vectors.astype(np.float32), strict=True)), scp=f"{folder}.scp")
    return [folder, f"{folder}.scp"], ratings


def experiment(work, name, settings, *arguments):
    (config := work / f"{name}.toml").write_text(settings)
    python, exp = sys.executable, work / "exp" / name
    said = run([python, ROOT / "local/train_svr.py", "--nj", 1, "--config", config, exp, *arguments]).stderr
    return said + "".join(run([python, ROOT / f"local/{stage}.py", exp]).stderr for stage in ("predict", "score"))


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    work = tmp_path_factory.mktemp("rated")
    pair, ratings = data_dir(work / "mine")
    quick = '[regression]\ntune = false\n[experiment]\nprotocols = ["speaker", "speaker-text", "random"]\n'
    said = experiment(work, "svr", quick + "repeats = 2\nlearning_curve = [1, 3, 50]\n", *pair)
    experiment(work, "tree", quick, *pair, "--regressor", "decision-tree")
    return work, ratings, said


def test_scores_come_with_their_claim_the_raters_ceiling_and_what_was_withheld(rated):
    work, ratings, said = rated
    score = result(work, "svr", "scores").iloc[0]
    assert score[["protocol", "claim", "speakers", "raters"]].tolist() == ["speaker", "no speaker on both sides", 6, 2]
    assert score["rater_ccc"] == pytest.approx(ccc(*ratings))
    assert score["ccc_low"] < score["ccc"] < score["ccc_high"]
    assert "no speaker-text score on mine: it needs the text" in said


def test_a_learning_curve_ends_at_the_main_score_and_only_what_a_seed_changes_is_repeated(rated):
    curve, repeats, scores = (result(rated[0], "svr", name) for name in ("learning_curve", "repeats", "scores"))
    assert curve[["speakers", "seeds"]].to_numpy().tolist() == [[1, 2], [3, 2], [5, 1]]
    assert curve["ccc"][0] < curve["ccc"][2] == scores["ccc"][0]
    assert repeats[["protocol", "seeds"]].to_numpy().tolist() == [["speaker", 1], ["random", 2]]
    assert scores["ccc"][1] in repeats.loc[1, ["lowest", "highest"]].tolist()


def test_compare_writes_one_table_in_every_form(rated):
    work = rated[0]
    outputs = {"latex": "t.tex", "markdown": "t.md", "plot": "t.png", "csv": "t.csv"}
    folders = [work / "exp" / name for name in ("svr", "tree", "svr")]
    found = rows_of(affectmap("compare", *folders, *(f"--{name}={work / file}" for name, file in outputs.items())))
    first, second = (result(work, name, "scores")["ccc"][0] for name in ("svr", "tree"))
    np.testing.assert_allclose(found["difference"][:2], [second - first, 0], atol=1e-5)
    assert found["verdict"][1] == "no clear difference"
    pd.testing.assert_frame_equal(pd.read_csv(work / "t.csv"), found)
    for file in ("t.tex", "t.md"):
        assert all(text in (work / file).read_text() for text in (f"{second:.3f}", "one rater", "no speaker on both"))
    assert (work / "t.png").read_bytes().startswith(b"\x89PNG")
    assert (
        "also an input" in affectmap("compare", *folders, "--csv", folders[0] / "results/scores.csv", status=1).stderr
    )


def test_a_corpus_with_only_labels_trains_a_classifier(tmp_path):
    mine, _ = data_dir(tmp_path / "mine", rated=False)
    other, _ = data_dir(tmp_path / "other", rated=False, classes=np.array(["angry", "proud", "sad", "calm"]), seed=1)
    settings = '[experiment]\nprotocols = ["speaker"]\nlearning_curve = [2]\nrepeats = 2\n'
    experiment(tmp_path, "classes", settings, *mine, *other, "--train", "mine")
    scores, confusion, rows = (
        result(tmp_path, "classes", name) for name in ("classification", "confusion", "predictions")
    )
    assert scores[["protocol", "n", "classes"]].to_numpy().tolist() == [["speaker", 72, 3], ["cross-corpus", 54, 3]]
    own = rows[rows["protocol"] == "speaker"]
    assert scores["uar"][0] == pytest.approx(balanced_accuracy_score(own["emotion"], own["predicted_emotion"]))
    assert 0.8 < scores["uar_low"][0] < scores["uar"][0]
    assert confusion.query("protocol == 'speaker'").groupby("emotion")["n"].sum().to_dict() == dict.fromkeys(
        CLASSES, 24
    )
    assert result(tmp_path, "classes", "learning_curve")["uar"].min() > 0.8
    assert not (tmp_path / "exp/classes/model").exists()


def test_the_probe_of_layers_equals_refitting_without_each_speaker():
    random = np.random.default_rng(0)
    features, targets, groups = random.standard_normal((40, 5)), random.standard_normal((40, 2)), np.arange(40) % 4
    kernel, found = features @ features.T / 5 + FREE_INTERCEPT, held_out_ridge(features, targets, groups)
    for out in (groups == group for group in range(4)):
        weights = np.linalg.solve(kernel[~out][:, ~out] + PENALTY * np.eye(30), targets[~out])
        np.testing.assert_allclose(found[out], kernel[out][:, ~out] @ weights, atol=1e-8)


def test_a_hand_made_directory_with_a_reversed_scale_does_not_train(tmp_path):
    pair, _ = data_dir(tmp_path / "mine", classes=CLASSES[::-1])
    refused = run([sys.executable, ROOT / "local/train_svr.py", tmp_path / "exp/mine", *pair], status=1)
    assert "angry is rated below sad in activation" in refused.stderr


def test_each_fold_chooses_the_layer_that_carries_the_ratings(tmp_path, monkeypatch):
    pair, _ = data_dir(tmp_path / "mine")
    (tmp_path / "c.toml").write_text('[regression]\ntune = false\n[experiment]\nprotocols = ["speaker"]\n')
    vectors = {key: vector[::-1].copy() for key, vector in kaldiio.load_scp(pair[1]).items()}
    kaldiio.save_ark(f"{tmp_path}/flipped.ark", vectors, scp=f"{tmp_path}/flipped.scp")
    monkeypatch.setattr(GivenVectors, "layer_names", ["0", "1", "2"])
    options = {"config": str(tmp_path / "c.toml"), "nj": "1"}
    begun = begin_alone(tmp_path / "exp/layers", (pair[0], tmp_path / "flipped.scp"), options)
    predict(begun, begun.results)
    rows, layers = (result(tmp_path, "layers", name) for name in ("predictions", "layers"))
    assert (set(rows["layer"]), layers["chosen"].tolist()) == ({2}, [0, 0, SPEAKERS])
    assert (
        layers["ccc"][:2].max() < 0.3 < 0.7 < min(layers["ccc"][2], ccc(rows["rated_activation"], rows["activation"]))
    )
