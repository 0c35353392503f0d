"""The scripts in steps/ and local/, each run alone on a user's own tables."""

import os
import re
import shutil
import sys

import kaldi_io
import kaldiio
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVR

from affectmap.corpora.corpus import Corpus, Utterance, assign_ids
from affectmap.corpora.datadir import data_dir_of, labelled_utterances
from affectmap.corpora.datadir_tools import problems
from affectmap.errors import AffectmapError
from affectmap.extraction.features import KALDI_TABLES
from affectmap.extraction.misfits import require_fit
from affectmap.extractors.catalogue import find_extractor
from affectmap.kaldi.datadir import DataDir
from tests.support.commands import ROOT, run
from tests.support.speech import speech, write
from tests.support.stock import kaldi

STEPS = sorted(path.name for path in ROOT.glob("steps/*.sh"))


def step(name, *arguments, **options):
    return run([ROOT / "steps" / name, "--nj", "1", *arguments], **options)


def local(name, *arguments, **options):
    return run([sys.executable, ROOT / "local" / name, *arguments], **options)


def assert_valid(folder):
    """KALDI_UTILS may name Kaldi's egs/wsj/s5/utils, which conda's package lacks."""
    assert not list(problems(folder))
    if utils := os.environ.get("KALDI_UTILS"):
        run(["utils/validate_data_dir.sh", "--no-text", folder], cwd=os.path.dirname(utils))  # noqa: PTH120


def test_the_page_goes_from_wav_scp_to_scores(tmp_path):
    for name in ("run.sh", "path.sh", "cmd.sh", "steps", "local", "utils"):
        (tmp_path / name).symlink_to(ROOT / name)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/by-hand.md").read_text(), re.DOTALL)
    run(["bash", "-euo", "pipefail", "-c", "\n".join(blocks)], cwd=tmp_path, env={"AFFECTMAP_PYTHON": sys.executable})
    scores = pd.read_csv(tmp_path / "exp/mine/results/scores.csv").query("protocol == 'speaker'")
    assert scores[["train", "dimension", "n"]].to_numpy().tolist() == [
        ["mine", "activation", 72],
        ["mine", "valence", 72],
    ]
    assert (scores["ccc"] > 0.7).all()
    assert '"name": "tuned"' in (tmp_path / "exp/mine/model/model.json").read_text()
    assert_valid(tmp_path / "data/mine_tuned")


@pytest.mark.parametrize("name", STEPS)
def test_each_step_has_a_usage_text(name):
    assert all(word in step(name, status=2).stderr for word in (f"Usage: steps/{name}", "--nj N", "--cmd"))


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    """A directory as a Kaldi user has one, with a pipe, a relative path and segments, and our features of it."""
    top = tmp_path_factory.mktemp("raw")
    for name, seed in (("a", 1), ("b", 2)):
        write(top / f"{name}.wav", speech(seed, syllables=16))
    (data := top / "data/calls").mkdir(parents=True)
    (data / "wav.scp").write_text("a cat a.wav |\nb b.wav\n")
    (data / "segments").write_text("a-1 a 0 1.5\na-2 a 1.5 3\nb-1 b 0.2 2\n")
    (data / "utt2spk").write_text("a-1 a\na-2 a\nb-1 b\n")
    for name in ("make_mfcc.sh", "compute_vad.sh"):
        step(name, "data/calls", cwd=top)
    return top


def test_the_steps_equal_kaldis_own_commands(raw, stock_folder):
    step("extract_xvectors.sh", stock_folder, "data/calls", "exp/calls", cwd=raw)
    kaldi(
        f"""extract-segments scp:data/calls/wav.scp data/calls/segments ark:- |
          compute-mfcc-feats --config={ROOT}/conf/mfcc.conf ark:- ark:feats.ark
        compute-vad --config={ROOT}/conf/vad.conf ark:feats.ark ark:vad.ark
        apply-cmvn-sliding --config={ROOT}/conf/cmn.conf ark:feats.ark ark:- |
          select-voiced-frames ark:- ark:vad.ark ark:- |
          nnet3-xvector-compute --min-chunk-size=25 --chunk-size=10000 \
            "nnet3-copy --nnet-config={stock_folder}/extract.config {stock_folder}/final.raw - |" ark:- ark:x.ark""",
        raw,
    )
    ours = {key: each.tobytes() for key, each in kaldi_io.read_vec_flt_scp(str(raw / "exp/calls/xvector.scp"))}
    assert len(ours) == 3
    assert ours == {key: each.tobytes() for key, each in kaldi_io.read_vec_flt_ark(str(raw / "x.ark"))}
    assert_valid(raw / "data/calls")


def test_unconditioned_features_are_refused_even_with_the_right_conf(raw, tmp_path):
    data = shutil.copytree(raw / "data/calls", tmp_path / "data", ignore=shutil.ignore_patterns("store"), symlinks=True)
    shutil.copytree(find_extractor("tuned").folder / "conf", data / "conf")
    for name in ("make_mfcc.sh", "compute_vad.sh"):
        step(name, data, cwd=raw)
    assert "needs conditioned audio" in step("extract_xvectors.sh", "tuned", data, tmp_path, status=1, cwd=raw).stderr
    assert not (tmp_path / "xvector.scp").exists()


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ("--dither=1", None),
        ("--high-freq=4000", "are not what the extractor's mfcc.conf gives"),
        ("--num-ceps=23", "has 23 values a frame, and it takes 30"),
        ("--frame-shift=12", "frames, where"),
    ],
)
def test_features_from_kaldis_own_scripts_are_checked(raw, stock_folder, tmp_path, monkeypatch, options, fault):
    monkeypatch.chdir(raw)
    kaldi(
        f"""extract-segments scp:data/calls/wav.scp data/calls/segments ark:- |
          compute-mfcc-feats --config={ROOT}/conf/mfcc.conf {options} ark:- ark:- |
          copy-feats --compress=true ark:- ark,scp:{tmp_path}/feats.ark,{tmp_path}/feats.scp
        compute-vad scp:{tmp_path}/feats.scp ark,scp:{tmp_path}/vad.ark,{tmp_path}/vad.scp
        cp data/calls/{{wav.scp,segments,utt2spk}} {tmp_path}""",
        raw,
    )
    data, extractor = DataDir.read(tmp_path, KALDI_TABLES), find_extractor(stock_folder)
    if fault:
        with pytest.raises(AffectmapError, match=fault):
            require_fit(data, extractor)
    else:
        require_fit(data, extractor)
        assert "would be replaced" in step("make_mfcc.sh", tmp_path, status=1).stderr
        assert DataDir.read(tmp_path)["feats.scp"] == data["feats.scp"]


def test_stored_features_are_refused_for_other_options_or_changed_audio(raw, stock_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(raw)
    data, other = DataDir.read(raw / "data/calls"), shutil.copytree(stock_folder, tmp_path / "model")
    (other / "mfcc.conf").write_text((ROOT / "conf/mfcc.conf").read_text().replace("7600", "7000"))
    with pytest.raises(AffectmapError, match="--high-freq=7600 in place of 7000"):
        require_fit(data, find_extractor(other))
    data["wav.scp"]["b"] = "a.wav"
    with pytest.raises(AffectmapError, match="such as 'b-1', has changed"):
        require_fit(data, find_extractor(stock_folder))


def test_a_job_whose_clips_are_all_unvoiced_does_not_fail(stock_folder, tmp_path):
    write(tmp_path / "quiet.wav", speech(1) * 1e-4)
    write(tmp_path / "loud.wav", speech(2))
    (tmp_path / "wav.scp").write_text("loud loud.wav\nquiet quiet.wav\n")
    step("make_mfcc.sh", ".", cwd=tmp_path)
    assert "2 to do in 2 job(s)" in step("compute_vad.sh", "--nj", "2", ".", cwd=tmp_path).stderr
    step("extract_xvectors.sh", stock_folder, ".", "out", cwd=tmp_path)
    assert list(kaldiio.load_scp(str(tmp_path / "out/xvector.scp"))) == ["loud"]
    assert (tmp_path / "out/utt2reason").read_text().startswith("quiet no_speech")


def test_any_xvector_scp_gives_scikit_learns_scores_and_no_model(tmp_path):
    draw = np.random.default_rng(0)
    keys = [f"s{speaker}-{number}" for speaker in range(3) for number in range(8)]
    vectors = draw.standard_normal((24, 5)).round(3)
    ratings = (3 + vectors[:, 0]).clip(1, 5)
    (data := tmp_path / "mine").mkdir()
    (data / "utt2spk").write_text("".join(f"{key} {key[:2]}\n" for key in [*keys, "s2-9"]))
    (data / "utt2valence").write_text("".join(f"{key} {value}\n" for key, value in zip(keys, ratings, strict=True)))
    (tmp_path / "plain.toml").write_text('[experiment]\nprotocols = ["speaker"]\n[regression]\ntune = false\n')

    def train(values, **options):
        kaldiio.save_ark(f"{tmp_path}/x.ark", dict(zip(keys, values, strict=True)), f"{tmp_path}/x.scp", text=True)
        return local(
            "train_svr.py", "--config", "plain.toml", "--nj", "1", "out", data, "x.scp", cwd=tmp_path, **options
        )

    assert "'s0-1': another length" in train([vectors[0], vectors[1, :4], *vectors[2:]], status=1).stderr
    assert "no model folder" in train(vectors).stderr
    local("predict.py", tmp_path / "out")
    found = pd.read_csv(tmp_path / "out/results/predictions.csv").query("speaker == 's2'")["valence"]
    np.testing.assert_allclose(found, SVR().fit(vectors[:16], ratings[:16]).predict(vectors[16:]), atol=1e-5)
    assert pd.read_csv(tmp_path / "out/results/skipped.csv")["utterance"].tolist() == ["s2-9"]
    assert not (tmp_path / "out/model").exists()


def test_a_data_directory_gives_back_all_that_a_manifest_can_say(tmp_path):
    raters = {"r 1": {"valence": 1 / 3 + 1}}
    utterances = [
        Utterance("/a/x |", "Anna Lee", "angry", 4.25, 1 / 3 + 1, None, 0.5, 2.0, "f", "da", 'say "hi"\nnow', "d 1"),
        Utterance("/a/y\udcff.wav", "s-2", "my own", split="test", channel=2, raters=raters, extras={"Room": "A"}),
        Utterance("sox 'z z.flac' -t wav -", is_pipe=True, start=1.0, text='"quoted"'),
    ]
    assign_ids(utterances)
    data_dir_of(Corpus(utterances=utterances)).write(tmp_path)
    assert labelled_utterances(DataDir.read(tmp_path)) == sorted(utterances, key=lambda each: each.id)
    assert not list(problems(tmp_path))
