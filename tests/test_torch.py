"""The parts that need the torch extra."""

import numpy as np
import pytest

from affectmap.extractors.catalogue import find_extractor
from tests.support import trees
from tests.support.commands import affectmap, recipe
from tests.support.speech import speech

torch = pytest.importorskip("torch", reason="needs the torch extra")
TINY = """
[data]
corpora = ["crema-d", "nemo"]
hold_out_every = 2
speeds = [1.0]
[teacher]
layers = [1]
frame_size = 8
[projection]
size = 4
[augmentation]
copies = 1
[network]
widths = [8, 8, 8, 8, 8, 8, 8]
[training]
steps = 6
steps_between_checkpoints = 4
batch_frames = 1024
bfloat16 = false
"""


def test_the_encoder_equals_that_of_transformers():
    from transformers import WhisperFeatureExtractor, WhisperModel

    from affectmap.extractors.whisper.encoder import Encoder

    settings = find_extractor("whisper").settings
    samples = np.resize((speech(syllables=40) * 32768).astype(np.int16), 30 * 16000)  # 30 s needs no padding
    encoder = WhisperModel.from_pretrained(settings["model"], revision=settings["revision"]).encoder
    encoder.layers = encoder.layers[: max(settings["layers"]) + 1]
    inputs = WhisperFeatureExtractor()(samples / 32768, sampling_rate=16000, return_tensors="pt").input_features
    with torch.inference_mode():
        states = encoder(inputs, output_hidden_states=True).hidden_states
    wanted = np.hstack([states[layer][0].numpy() for layer in settings["layers"]])
    found, _ = Encoder(settings, "fp32").frames(samples)
    assert np.linalg.norm(found - wanted) / np.linalg.norm(wanted) < 1e-4


def test_the_tuned_recipe_resumes_to_the_same_network(tmp_path):
    for name in ("crema-d", "nemo"):
        trees.build(tmp_path / "corpora", name)
    (tmp_path / "tiny.toml").write_text(TINY)
    options = ["--recipe", "tuned", "--corpora", tmp_path / "corpora", "--config", tmp_path / "tiny.toml", "--nj", "1"]
    recipe(tmp_path, *options)
    network = tmp_path / "exp/tuned/extractor/final.raw"
    unbroken = network.read_bytes()
    next(tmp_path.glob("store/student-*/*/1/done")).unlink()
    recipe(tmp_path, *options, "--stage", "4")
    assert "resuming after step 4" in (tmp_path / "exp/tuned/log/student.1.log").read_text()
    assert network.read_bytes() == unbroken
    affectmap(
        "embed",
        tmp_path / "corpora/nemo",
        "--extractor",
        network.parent,
        "--engine",
        "kaldi",
        "--out",
        tmp_path / "out",
    )
