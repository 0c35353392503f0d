"""The staged recipe, through run.sh and real Kaldi."""

import shutil

import kaldi_io
import numpy as np
import pandas as pd
import pytest

from affectmap.scale import DIMENSIONS
from tests.support.commands import affectmap, recipe, result, result_tables, rows_of, work_done
from tests.support.speech import rated_corpus, speech, write

SCORES = list(DIMENSIONS)


@pytest.fixture
def mine(tmp_path):
    """The options of a quick run on a user's own corpus."""
    rated_corpus(tmp_path / "corpora/mine")
    (tmp_path / "quick.toml").write_text('[experiment]\nprotocols = ["speaker"]\n[regression]\ntune = false\n')
    return [
        "--recipe",
        "open",
        "--corpora",
        tmp_path / "corpora",
        "--train",
        "mine",
        "--config",
        tmp_path / "quick.toml",
    ]


def test_the_tables_have_their_fixed_columns(demo):
    heads = {
        "predictions": "train,protocol,corpus,utterance,file,speaker,emotion,activation,valence,dominance",
        "scores": "train,test,protocol,dimension,n,ccc,ccc_low,ccc_high,mae",
        "distances": "train,corpus,dimension,pair,distance,low,high,d_prime,seen",
    }
    for name, head in heads.items():
        assert result_tables(demo, "demo")[f"{name}.csv"].startswith(head)
    predictions = result(demo, "demo", "predictions")
    assert not predictions.duplicated(["train", "protocol", "corpus", "utterance"]).any()
    assert predictions[SCORES].stack().between(1, 5).all()
    for page in ("RESULTS.md", "report.html"):
        assert "synthetic speech" in (demo / "exp/demo/results" / page).read_text()


def test_kaldi_io_reads_what_the_recipe_wrote(demo):
    vectors = dict(kaldi_io.read_vec_flt_scp(str(demo / "exp/demo/xvectors/synthetic-rated/xvector.scp")))
    features = dict(kaldi_io.read_mat_scp(str(demo / "data/synthetic-rated/feats.scp")))
    predictions = result(demo, "demo", "predictions").query("corpus == 'synthetic-rated'")
    assert vectors.keys() == features.keys() == set(predictions["utterance"])
    affectmap("data", "validate", demo / "data/synthetic-rated")
    log = (demo / "exp/demo/log/xvector.1.log").read_text()
    assert "nnet3-xvector-compute --use-gpu=no" in log
    assert "# Ended (code 0)" in log


def test_scores_equal_the_literal_formulas(demo):
    rows = result(demo, "demo", "predictions").query("protocol == 'speaker'")
    scores = result(demo, "demo", "scores").query("protocol == 'speaker'").set_index("dimension")
    for dimension in DIMENSIONS:
        x, y = rows[dimension].to_numpy(), rows[f"rated_{dimension}"].to_numpy()
        ccc = 2 * np.mean((x - x.mean()) * (y - y.mean())) / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
        assert scores.loc[dimension, ["ccc", "mae"]].tolist() == pytest.approx([ccc, np.abs(x - y).mean()], abs=1e-7)
    acted = result(demo, "demo", "predictions").query("corpus == 'synthetic-acted'").groupby("emotion")["activation"]
    row = result(demo, "demo", "distances").query("corpus == 'synthetic-acted' and dimension == 'activation'").iloc[0]
    distance = acted.mean()["angry"] - acted.mean()["sad"]
    pooled = np.sqrt(acted.var()[["angry", "sad"]].mean())
    assert [row["distance"], row["d_prime"]] == pytest.approx([distance, distance / pooled], rel=1e-6)


@pytest.mark.parametrize(("options", "limit"), [(["--nj", "1"], 1e-6), (["--engine", "native"], 5e-3)])
def test_jobs_and_engines_do_not_change_predictions(demo, tmp_path, options, limit):
    recipe(tmp_path, "--stop-stage", "5", *options)
    found, wanted = (result(work, "demo", "predictions") for work in (tmp_path, demo))
    assert found["utterance"].equals(wanted["utterance"])
    np.testing.assert_allclose(found[SCORES], wanted[SCORES], atol=limit, rtol=0)


def test_predict_with_the_model_folder_equals_the_recipe(demo, tmp_path):
    folder = shutil.copytree(demo / "exp/demo/model", tmp_path / "moved")
    wanted = result(demo, "demo", "predictions").query("protocol == 'cross-corpus'")
    found = rows_of(affectmap("predict", "--model", folder, *wanted["file"]))
    np.testing.assert_allclose(found[SCORES], wanted[SCORES], atol=1e-3, rtol=0)
    assert not any(b"voice0" in path.read_bytes() for path in folder.rglob("*.*"))


def test_a_rerun_does_only_what_changed(tmp_path, mine):
    def run(*options):
        return work_done(recipe(tmp_path, *mine, "--stop-stage", "6", *options))

    assert run() == {"audio": 24, "mfcc": 24, "vad": 24, "xvector": 24, "regression": 5}
    assert run("--nj", "3") == {}
    assert run("--stage", "4", "--name", "ridge", "--regressor", "ridge") == {"regression": 5}
    (tmp_path / "corpora/mine/s0/1.wav").touch()
    assert run() == {"audio": 1}
    write(tmp_path / "corpora/mine/s0/0.wav", speech(77))
    assert run() == {"audio": 1, "mfcc": 1, "vad": 1, "xvector": 1, "regression": 5}

    compared = rows_of(affectmap("compare", tmp_path / "exp/open", tmp_path / "exp/ridge"))
    first, second = (
        result(tmp_path, name, "scores").query("protocol == 'speaker'")["ccc"] for name in ("open", "ridge")
    )
    np.testing.assert_allclose(compared["difference"], second - first, atol=1e-5)


def test_bad_files_are_listed_and_the_run_goes_on(tmp_path, mine):
    corpus = tmp_path / "corpora/mine"
    (corpus / "s0/0.wav").write_text("not audio")
    (corpus / "s0/1.wav").write_text("")
    write(corpus / "s0/2.wav", np.zeros(16000))
    (corpus / "s0/3.wav").unlink()
    manifest = (corpus / "manifest.csv").read_text()
    (corpus / "manifest.csv").write_text("My corpus\n" + manifest.replace(",", ";").replace("s1;", "=1+1;"))
    recipe(tmp_path, *mine, "--stop-stage", "0")
    recipe(tmp_path, *mine, "--nj", "64", "--stop-stage", "3")  # more jobs than utterances
    recipe(tmp_path, *mine, "--stop-stage", "5")
    skipped = result(tmp_path, "open", "skipped").set_index("utterance")
    assert skipped["status"].to_dict() == {"s0-0": "error", "s0-1": "error", "s0-2": "no_speech", "s0-3": "error"}
    predictions = result(tmp_path, "open", "predictions")
    assert len(predictions) == 20
    assert "'=1+1" in set(predictions["speaker"])


def test_a_kaldi_data_directory_with_segments_and_pipes_is_a_corpus(tmp_path, mine, model):
    data, clip = tmp_path / "corpora/kaldi", write(tmp_path / "long call.wav", speech(5, syllables=20))
    data.mkdir()
    (data / "wav.scp").write_text(f"bad echo no such codec >&2; exit 3 |\ncall cat '{clip}' |\n")
    (data / "segments").write_text("a-1 call 0 2\na-2 call 2 4\nb-1 bad 0 1\n")
    (data / "utt2spk").write_text("a-1 a\na-2 a\nb-1 b\n")
    recipe(tmp_path, *mine, "--stop-stage", "5")
    assert result(tmp_path, "open", "predictions").query("corpus == 'kaldi'")["utterance"].tolist() == ["a-1", "a-2"]
    assert "status 3: no such codec" in result(tmp_path, "open", "skipped")["reason"][0]
    assert model.predict(data)["status"].tolist() == ["ok", "ok", "error"]


def test_all_regressors_are_compared_on_the_same_folds(tmp_path, mine):
    recipe(tmp_path, *mine, "--regressor", "all", "--extractor", "lfpc")
    assert result(tmp_path, "open", "regressors").groupby("regressor")["n"].sum().tolist() == [3 * 24] * 9
    assert (
        "no model folder" in recipe(tmp_path, *mine, "--stage", "4", "--stop-stage", "4", "--regressor", "knn").stderr
    )
    assert not (tmp_path / "exp/open/model").exists()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--stage", "3"], 1, "Run stage 0 first"),
        (["--stgae", "3"], 2, "unknown option '--stgae'"),
        (["--nj", "0"], 1, "--nj takes a whole number"),
        (["--recipe", "opne"], 1, "Did you mean 'open'?"),
        (["--recipe", "paper"], 1, "iemocap: expected in"),
        (["--recipe", "voxceleb"], 1, "voxceleb1: expected in DIR/voxceleb1; get it from https://"),
        (["--extractor", "nowhere"], 1, "neither a folder nor"),
        (["--config", "bad.toml"], 1, "unknown setting 'regression.tuen'"),
        (["--cmd", "lsf"], 1, "unknown launcher"),
    ],
)
def test_a_wrong_call_is_one_error_before_any_work(tmp_path, options, status, message):
    (tmp_path / "bad.toml").write_text("[regression]\ntuen = true\n")
    assert message in recipe(tmp_path, *options, status=status, cwd=tmp_path).stderr
    assert not (tmp_path / "data").exists()


def test_a_stage_names_the_one_that_it_lacks(tmp_path, mine):
    recipe(tmp_path, *mine, "--stop-stage", "1")
    assert "Run stage 2 first" in recipe(tmp_path, *mine, "--stage", "3", status=1).stderr


def test_open_keeps_its_accuracy_on_real_speech_and_its_model_gives_the_same_scores(shared, tmp_path):
    (tmp_path / "quick.toml").write_text('[experiment]\ntrain = ["emotale"]\nprotocols = ["speaker"]\n')
    recipe(
        tmp_path,
        "--recipe",
        "open",
        "--corpora",
        shared / "corpora",
        "--config",
        tmp_path / "quick.toml",
        "--stop-stage",
        "6",
    )
    scores = result(tmp_path, "open", "scores").set_index("dimension")
    assert (scores["ccc"] >= pd.Series([0.86, 0.67, 0.79], SCORES)).all()
    assert scores["coverage"].between(0.87, 0.93).all()
    unseen = result(tmp_path, "open", "distances").query("not seen").groupby("dimension")["d_prime"].min()
    assert (unseen >= pd.Series({"activation": 1.5, "valence": 1.2})).all()
    assert len(result(tmp_path, "open", "skipped")) <= 2
    wanted = result(tmp_path, "open", "predictions").query("protocol == 'cross-corpus'")[::20]
    found = rows_of(affectmap("predict", "--model", tmp_path / "exp/open/model", *wanted["file"]))
    np.testing.assert_allclose(found[SCORES], wanted[SCORES], atol=0.01, rtol=0)
