"""Our Whisper encoder against that of transformers."""

import numpy as np
import pytest

from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.whisper.encoder import Encoder
from affectmap.extractors.whisper.weights import Weights
from tests.support.speech import speech

pytestmark = pytest.mark.torch
torch = pytest.importorskip("torch", reason="needs the torch extra")
transformers = pytest.importorskip("transformers", reason="needs the torch extra")


@pytest.mark.parametrize("seconds", [2, 30])
def test_the_encoder_equals_that_of_transformers(seconds):
    """transformers reads the published file for itself. Its positions are cut to fit, so that it needs no padding."""
    settings = {name: find_extractor("whisper").settings[name] for name in ("model", "revision", "layers")}
    samples = np.resize((speech(syllables=40) * 32768).astype(np.int16), seconds * 16000)
    shape = {"encoder_layers": Weights(settings).depth + 1, "decoder_layers": 0}
    encoder = transformers.WhisperModel.from_pretrained(
        settings["model"], revision=settings["revision"], **shape
    ).encoder
    encoder.config.max_source_positions = seconds * 50
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[: seconds * 50])
    features = transformers.WhisperFeatureExtractor(chunk_length=seconds)
    inputs = features(samples / 32768, sampling_rate=16000, return_tensors="pt").input_features
    with torch.inference_mode():
        states = encoder(inputs, output_hidden_states=True).hidden_states
    wanted = np.hstack([states[layer][0].numpy() for layer in settings["layers"]])
    found, _ = Encoder(settings, "fp32").frames(samples)
    error = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
    assert error < 1e-4
