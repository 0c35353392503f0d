"""A user's edits count, and nothing of theirs is lost, in a recipe's work folder."""

import json
import shutil

import kaldiio
import numpy as np
import pytest

from affectmap.corpora.datadir_tools import fix
from affectmap.kaldi.tables import read_table
from tests.support.commands import affectmap, recipe, result, work_done
from tests.support.speech import rated_corpus, speech, write

QUICK = '[experiment]\nprotocols = ["speaker"]\n[regression]\ntune = false\n'
THEIRS = ("notes.txt", "results/notes.txt", "results/figures/mine.png", "model/README", "splits/a.csv", "log/vad.1.log")


def options_for(top):
    (top / "quick.toml").write_text(QUICK)
    corpora, config = top / "corpora", top / "quick.toml"
    return ["--recipe", "open", "--corpora", corpora, "--train", "mine", "--config", config, "--nj", "1"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run up to the scores, in an experiment's folder that already held the user's files."""
    top = tmp_path_factory.mktemp("finished")
    rated_corpus(top / "corpora/mine")
    for name in THEIRS:
        (path := top / "work/exp/open" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    done = recipe(top / "work", *options_for(top), "--stop-stage", "6")
    shutil.copytree(top / "work", top / "untouched", symlinks=True)
    return top, done


@pytest.fixture
def work(finished):
    """That run's work folder. It is put back afterwards, and so is the manifest."""
    top, _ = finished
    manifest = (top / "corpora/mine/manifest.csv").read_text()
    yield top / "work"
    for name in THEIRS:
        assert (top / "work/exp/open" / name).read_text() == "mine"
    shutil.rmtree(top / "work")
    shutil.copytree(top / "untouched", top / "work", symlinks=True)
    (top / "corpora/mine/manifest.csv").write_text(manifest)


def go_on(work, first, last, *options, **others):
    return recipe(work, "--recipe", "open", "--nj", "1", "--stage", first, "--stop-stage", last, *options, **others)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".affectmap" not in path.parts}


def test_a_run_says_which_conf_files_the_extractor_replaces(finished):
    assert "brings its own front end" in finished[1].stderr
    assert "Not used: conf/mfcc.conf" in finished[1].stderr


def test_a_cut_data_directory_stays_cut_and_a_changed_recording_counts(work):
    data = work / "data/mine"
    lines = (data / "wav.scp").read_text().splitlines()[::2]
    lines[0] = f"s0-0 {write(work / 'other.wav', speech(9))}"
    (data / "wav.scp").write_text("\n".join(lines) + "\n")
    fix(data)
    edited = contents(data)
    assert work_done(go_on(work, 1, 5)) == {"audio": 1, "mfcc": 1, "vad": 1, "xvector": 1, "regression": 5}
    predictions = result(work, "open", "predictions").set_index("utterance")
    assert list(predictions.index) == [line.split()[0] for line in lines]
    assert predictions.loc["s0-0", "file"] == str(work / "other.wav")

    manifest = work.parent / "corpora/mine/manifest.csv"
    manifest.write_text(manifest.read_text().replace(",s3,", ",s4,"))
    assert "has been edited since" in recipe(work, *options_for(work.parent), status=1).stderr
    assert contents(data) == edited


def test_changed_ratings_are_trained_on_and_outdate_the_results(work):
    manifest = work.parent / "corpora/mine/manifest.csv"
    head, first, *rest = manifest.read_text().splitlines()
    manifest.write_text("\n".join([head, first.rsplit(",", 3)[0] + ",3.25,3.25,3.25", *rest]))
    assert "Run stage 4 first" in go_on(work, 6, 6, status=1).stderr
    assert work_done(go_on(work, 4, 4)) == {"regression": 5}
    assert read_table(work / "data/mine/utt2valence")["s0-0"] == "3.25"
    assert not list(work.glob("exp/open/results/*.csv"))


def test_another_regressor_withdraws_the_scores_of_the_last(work):
    (predictions := work / "exp/open/results/predictions.csv").write_text("my notes\n")
    assert "it stays, since you edited it" in go_on(work, 4, 4, "--regressor", "ridge").stderr
    assert list(work.glob("exp/open/results/*.csv")) == [predictions]
    assert json.loads((work / "exp/open/model/model.json").read_text())["regressor"] == "ridge"
    assert "predictions.csv would be replaced" in go_on(work, 5, 5, status=1).stderr
    assert predictions.read_text() == "my notes\n"


def test_replaced_vectors_are_used_and_give_no_model(work):
    scp, ratings = work / "exp/open/xvectors/mine/xvector.scp", read_table(work / "data/mine/utt2valence")
    vectors = {key: np.full(3, float(value), np.float32) for key, value in ratings.items()}
    kaldiio.save_ark(str(work / "own.ark"), vectors, str(scp))
    done = recipe(work, *options_for(work.parent), "--stop-stage", "5")
    assert "counts as your own vectors" in done.stderr
    assert not (work / "exp/open/model/model.json").exists()
    predictions = result(work, "open", "predictions")
    np.testing.assert_allclose(predictions["valence"], predictions["rated_valence"], atol=0.11)


def test_a_second_front_end_gets_its_own_directory_and_cleaning_frees_only_that(work, stock_folder):
    before = contents(work / "data/mine")
    recipe(work, *options_for(work.parent), "--name", "stock", "--extractor", stock_folder, "--stop-stage", "2")
    assert contents(work / "data/mine") == before
    second = work / f"data/mine_{stock_folder.name}"
    assert {each.shape[1] for each in kaldiio.load_scp(str(second / "feats.scp")).values()} == {30}

    stored = contents(work / "store")
    assert "freed 0.0 MB" in affectmap("clean", "--work", work).stderr
    assert contents(work / "store") == stored
    shutil.rmtree(work / "exp/stock")
    shutil.rmtree(second)
    (work / "store/mine.txt").write_text("mine")
    affectmap("clean", "--work", work)

    def kept(top):
        return {path.relative_to(top) for path in contents(top / "store") if path.name != ".lock"}

    assert {path.name for path in kept(work) ^ kept(work.parent / "untouched")} == {"mine.txt"}


def test_two_corpora_of_one_name_keep_apart(work, tmp_path):
    rated_corpus(tmp_path / "corpora/mine", speakers=2, each=2, seed=7)
    recipe(work, *options_for(tmp_path), "--name", "other", "--stop-stage", "0")
    (second,) = work.glob("data/mine-*")
    assert len(read_table(second / "wav.scp")) == 4
    assert go_on(work, 5, 6).stderr.count("already done") == 2


def test_extra_rows_name_their_originals_and_leave_the_shared_directory_alone(work):
    before, config = contents(work / "data/mine"), work / "extra.toml"
    config.write_text(f"{QUICK}[damage]\nfragments = 1\n")
    go_on(work, 0, 3, *options_for(work.parent)[2:6], "--config", config)
    extra = work / "exp/open/data/mine_damaged"
    originals, ratings = read_table(extra / "utt2uniq"), read_table(work / "data/mine/utt2valence")
    assert len(originals) > 12
    assert read_table(extra / "utt2valence") == {key: ratings[original] for key, original in originals.items()}
    assert max(map(float, read_table(extra / "utt2dur").values())) <= 1.2
    assert read_table(work / "exp/open/xvectors/mine_damaged/xvector.scp").keys() <= originals.keys()
    assert contents(work / "data/mine") == before
