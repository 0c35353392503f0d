"""Both engines against Kaldi's own command lines."""

import shutil

import kaldi_io
import numpy as np
import pytest

from affectmap.audio.condition import condition
from affectmap.audio.cutting import read_whole
from affectmap.audio.source import Recording
from affectmap.extraction.workers import write_wav
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.xvector.features import Features
from tests.support.commands import affectmap
from tests.support.speech import speech, write
from tests.support.stock import kaldi, stock_extraction


def relative_error(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


def embedded(audio, out, *options):
    affectmap("embed", audio, "--out", out, *options)
    return dict(kaldi_io.read_vec_flt_scp(str(out / "xvector.scp")))


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    """From one syllable to over ten seconds, so that padding and every length class are met."""
    folder = tmp_path_factory.mktemp("audio")
    for number, syllables in enumerate([2, 3, 8, 9, 20, 60]):
        write(folder / f"clip{number}.wav", speech(number, syllables=syllables))
    return folder


@pytest.fixture(scope="module")
def conditioned(audio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conditioned")
    for path in audio.iterdir():
        write_wav(folder / path.name, condition(read_whole(Recording(str(path))), normalise=False).samples)
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture(scope="module")
def stock_vectors(stock_folder, conditioned, tmp_path_factory):
    return stock_extraction(stock_folder, conditioned, tmp_path_factory.mktemp("stock-run"))


def test_the_kaldi_engine_is_byte_identical_to_the_stock_commands(audio, stock_folder, stock_vectors, tmp_path):
    ours = embedded(audio, tmp_path, "--extractor", stock_folder, "--engine", "kaldi")
    assert {vector.shape for vector in ours.values()} == {(512,)}
    assert {key: each.tobytes() for key, each in ours.items()} == {
        key: each.tobytes() for key, each in stock_vectors.items()
    }


@pytest.mark.parametrize(
    ("form", "precision", "limit"), [("true", "fp32", 1e-4), ("false", "fp32", 1e-4), ("true", "fast", 0.05)]
)
def test_the_native_engine_matches_the_stock_commands(
    audio, stock_folder, stock_vectors, tmp_path, form, precision, limit
):
    folder = shutil.copytree(stock_folder, tmp_path / "model")
    kaldi(f"nnet3-copy --binary={form} {stock_folder}/final.raw final.raw", folder)
    ours = embedded(audio, tmp_path / "out", "--extractor", folder, "--precision", precision)
    assert max(relative_error(ours[key], vector) for key, vector in stock_vectors.items()) < limit


@pytest.mark.parametrize("chunk", ["10000", "150"])
def test_both_engines_agree_on_the_bundled_network(audio, tmp_path, chunk):
    folder = shutil.copytree(find_extractor("tuned").folder, tmp_path / "model")
    (folder / "max_chunk_size").write_text(chunk)
    native, real = (
        embedded(audio, tmp_path / name, "--extractor", folder, "--engine", name) for name in ("native", "kaldi")
    )
    assert len(real) == 6
    assert max(relative_error(native[key], vector) for key, vector in real.items()) < 1e-4
    assert (folder / "final.raw").stat().st_size <= 10**7


def test_features_match_kaldi_frame_by_frame(stock_folder, conditioned, tmp_path):
    front_end, path = find_extractor(stock_folder).front_end, conditioned["clip5"]
    front_end.save(tmp_path)
    kaldi(
        f"""echo a {path} | compute-mfcc-feats --config=mfcc.conf scp:- ark:raw
        compute-vad --config=vad.conf ark:raw ark:vad
        apply-cmvn-sliding --config=cmn.conf ark:raw ark:- | select-voiced-frames ark:- ark:vad ark:selected""",
        tmp_path,
    )
    ((_, wanted),) = kaldi_io.read_mat_ark(str(tmp_path / "selected"))
    samples = read_whole(Recording(str(path))).samples[:, 0] * 32768
    np.testing.assert_allclose(Features(front_end)(samples), wanted, atol=0.01)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("mfcc.conf", "--num-ceps=23", "takes 30 features a frame, but the front end gives 23"),
        ("final.raw", "", "final.raw"),
    ],
)
@pytest.mark.parametrize("engine", ["kaldi", "native"])
def test_a_misfit_model_is_one_error_before_any_work(audio, stock_folder, tmp_path, file, text, message, engine):
    folder = shutil.copytree(stock_folder, tmp_path / "model")
    (folder / file).write_text(text)
    done = affectmap("embed", audio, "--extractor", folder, "--engine", engine, "--out", tmp_path / "out", status=1)
    assert message in done.stderr
    assert not list(tmp_path.rglob("*.ark"))
