"""The baseline extractors against their own libraries, and vectors that a user brings."""

from pathlib import Path

import kaldiio
import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore

from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.errors import AffectmapError
from affectmap.extractors.catalogue import find_extractor, open_extractor
from affectmap.extractors.given.matching import match_keys
from affectmap.extractors.given.reading import read_given
from affectmap.recipes.embeddings import normalised_by_speaker
from tests.support.commands import recipe, result
from tests.support.speech import RATE, speech

SAMPLES = (speech(3, syllables=4) * 32768).astype(np.int16)
AUDIO = SAMPLES / np.float32(32768)
SMALL = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
SMALL |= {"conv_dim": [8] * 7, "num_conv_pos_embedding_groups": 2}
SMALL_WHISPER = {"d_model": 12, "encoder_layers": 3, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}


def test_egemaps_equals_opensmile():
    opensmile = pytest.importorskip("opensmile")
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    np.testing.assert_array_equal(find_extractor("egemaps").load()(SAMPLES), smile.process_signal(AUDIO, RATE).iloc[0])


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("Wav2Vec2", SMALL),
        ("Wav2Vec2", SMALL | {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}),
        ("Hubert", SMALL),
        ("WavLM", SMALL),
        ("Whisper", SMALL_WHISPER),
    ],
)
@pytest.mark.torch
def test_hf_equals_transformers_hidden_states(family, settings, tmp_path, monkeypatch):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    monkeypatch.setenv("AFFECTMAP_CACHE", str(tmp_path / "cache"))
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(**settings, auto_map={"AutoModel": "theirs.Model"})
    model, is_whisper = getattr(transformers, f"{family}Model")(config).eval(), family == "Whisper"
    preprocess = (transformers.WhisperFeatureExtractor if is_whisper else transformers.Wav2Vec2FeatureExtractor)()
    for part in (model, preprocess):
        part.save_pretrained(folder := tmp_path / "model")
    (folder / "theirs.py").write_text("raise SystemExit('the code of a repository ran')")
    with torch.no_grad():
        inputs = preprocess(AUDIO, sampling_rate=RATE, return_tensors="pt")
        states = (model.encoder if is_whisper else model)(**inputs, output_hidden_states=True).hidden_states
    wanted = [each[0, : -(-len(AUDIO) // 320)].mean(dim=0).numpy() for each in states]

    every = find_extractor(f"hf:{folder}")
    assert every.layer_names == ["0", "1", "2", "3"]
    every.only_layer("1").copy_to(tmp_path / "saved")
    cases = [
        (every, [0, 1, 2, 3]),
        (find_extractor(f"hf:{folder}@2,0"), [2, 0]),
        (open_extractor(tmp_path / "saved"), [1]),
    ]
    for extractor, layers in cases:
        np.testing.assert_allclose(extractor.load()(SAMPLES), np.concatenate([wanted[n] for n in layers]), atol=1e-5)
    with pytest.raises(AffectmapError, match="list layers from 0"):
        find_extractor(f"hf:{folder}@4")
    (folder / "preprocessor_config.json").unlink()
    with pytest.raises(AffectmapError, match="gone or has changed"):
        every.load()


VECTORS = {"a": [1.5, -2.0, 0.25], "b c.wav": [0.0, 1.0, 2.5]}


@pytest.mark.parametrize(
    "text",
    [
        "a,1.5,-2,.25\nb c.wav,0,1,2.5\n",
        "\ufeffMy vectors\n\nFile;x;y;z\r\na;1,5;-2;0,25\r\n;;;\r\nb c.wav;0;1;2,5\r\n",
        ",0,1,2\na,1.5,-2,.25\nb c.wav,0,1,2.5\n",
        "\tvalence\tfile\tstart\tx\ty\tz\n0\t3\ta\t0 days\t1.5\t-2\t.25\n1\t4\tb c.wav\t0 days\t0\t1\t2.5\n",
    ],
)
def test_a_csv_file_as_people_save_it_gives_the_same_vectors(tmp_path, text):
    (tmp_path / "v.csv").write_bytes(text.encode())
    assert {key: each.tolist() for key, each in read_given(tmp_path / "v.csv").items()} == VECTORS


def test_arks_scps_and_npz_files_give_the_same_vectors(tmp_path):
    arrays = {key[0]: np.array(each) for key, each in VECTORS.items()}
    kaldiio.save_ark(f"{tmp_path}/binary.ark", arrays, f"{tmp_path}/binary.scp")
    (tmp_path / "text.ark").write_text("a  [ 1.5 -2 0.25 ]\nb  [ 0 1 2.5 ]\n")
    np.savez(tmp_path / "each.npz", **arrays)
    np.savez(tmp_path / "matrix.npz", keys=list(arrays), vectors=list(arrays.values()))
    for path in tmp_path.iterdir():
        np.testing.assert_equal(read_given(path), arrays)
    kaldiio.save_ark(f"{tmp_path}/pickle.ark", arrays, write_function="pickle")
    with pytest.raises(AffectmapError, match="no Kaldi archive"):
        read_given(tmp_path / "pickle.ark")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a,5,6", "'a': listed twice"),
        ("c,5", "'c': another length than the usual 2"),
        ("c,nan,5", "'c': NaN, infinite or empty"),
        ("c,,5", "'c': NaN, infinite or empty"),
        ("c,5,six", "line 3: 'six' is not a number"),
    ],
)
def test_a_bad_entry_is_named(tmp_path, line, message):
    (tmp_path / "v.csv").write_text(f"a,1,2\nb,3,4\n{line}\n")
    with pytest.raises(AffectmapError, match=message):
        read_given(tmp_path / "v.csv")


def test_keys_are_ids_files_or_stems_and_never_guessed():
    files = {"s-1": "x/1.wav", "t-1": "y/1.wav", "s-two": "x/two.flac", "s-3": "x/3.wav", "t-4": "y/4.wav"}
    corpus = Corpus("c", "/c", [Utterance(f"/c/{file}", id=key) for key, file in files.items()])
    keys = {"s-1": "D:\\speech\\x\\1.wav", "t-1": "./y/1.wav", "s-two": "two", "s-3": "s-3"}
    assert match_keys(Path("v"), [*keys.values(), "x/4.wav"], [corpus]) == [keys]
    with pytest.raises(AffectmapError, match="'1' could be 's-1'"):
        match_keys(Path("v"), ["1"], [corpus])


def test_each_speaker_is_normalised_alone_unless_they_have_too_few():
    table = pd.DataFrame({"corpus": "c", "kind": "rated", "speaker": list("aaabbbc")})
    vectors = np.random.default_rng(0).standard_normal((7, 3)).astype(np.float32)
    wanted = [*zscore(vectors[:3]), *zscore(vectors[3:6]), zscore(vectors)[6]]
    np.testing.assert_allclose(normalised_by_speaker(table, vectors), wanted, atol=1e-5)


def test_own_vectors_need_no_audio_and_give_scores_but_no_model(tmp_path):
    """Each speaker's vectors have an offset of their own, which normalising takes out."""
    rows = [(f"s{speaker}_{number}", speaker, 1.5 + number % 4) for speaker in range(5) for number in range(8)]
    (corpus := tmp_path / "corpora/mine").mkdir(parents=True)
    lines = [f"{stem}.wav,s{speaker},{rating}\n" for stem, speaker, rating in rows]
    (corpus / "manifest.csv").write_text("".join(["file,speaker,valence\n", *lines]))
    vectors = {
        stem: np.array([rating + 9 * speaker, number]) for number, (stem, speaker, rating) in enumerate(rows[1:])
    }
    np.savez(tmp_path / "v.npz", **vectors)
    (tmp_path / "quick.toml").write_text('[experiment]\nprotocols = ["speaker"]\nnormalise_speakers = true\n')
    options = ["--corpora", corpus.parent, "--train", "mine", "--config", tmp_path / "quick.toml", "--stop-stage", "6"]
    recipe(tmp_path, "--recipe", "open", "--embeddings", tmp_path / "v.npz", "--nj", "1", *options)
    assert result(tmp_path, "open", "scores")["ccc"].item() > 0.9
    assert result(tmp_path, "open", "skipped")["utterance"].tolist() == ["s0-s0_0"]
    assert '"v.npz, normalised for each speaker"' in (tmp_path / "exp/open/experiment.json").read_text()
    assert not (tmp_path / "exp/open/model").exists()
