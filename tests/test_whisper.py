"""Whisper without torch: a tiny model from a hub on loopback, and the published one."""

import hashlib
import http.server
import json
import threading

import numpy as np
import pytest

from affectmap.errors import AffectmapError
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.whisper import calibration, encoder, weights
from affectmap.extractors.whisper.encoder import Encoder, pooled
from tests.support.commands import affectmap, rows_of
from tests.support.speech import speech, write

WIDTH, DEPTH = 64, 3
CONFIG = {"encoder_layers": DEPTH, "encoder_attention_heads": 2, "num_mel_bins": 80}
SETTINGS = {"model": "someone/tiny", "revision": "abc", "layers": [1, 2]}
SCORES = ["activation", "valence", "dominance"]


def tiny_safetensors():
    shapes = {"conv1": (WIDTH, 80, 3), "conv2": (WIDTH, WIDTH, 3), "embed_positions": (1500, WIDTH)}
    for layer in range(DEPTH):
        shapes |= {f"layers.{layer}.self_attn.{role}_proj": (WIDTH, WIDTH) for role in ("q", "k", "v", "out")}
        shapes |= {f"layers.{layer}.{name}_layer_norm": (WIDTH,) for name in ("self_attn", "final")}
        shapes |= {f"layers.{layer}.fc1": (4 * WIDTH, WIDTH), f"layers.{layer}.fc2": (WIDTH, 4 * WIDTH)}
    random, index, data = np.random.default_rng(0), {"__metadata__": {}}, b"the decoder comes first" * 1000
    for name, shape in shapes.items():
        for kind, size in (("weight", shape), ("bias", shape[:1])):
            values = (random.standard_normal(size) / 8).astype("<f2").tobytes()
            offsets = [len(data), len(data) + len(values)]
            index[f"model.encoder.{name}.{kind}"] = {"dtype": "F16", "shape": size, "data_offsets": offsets}
            data += values
    header = json.dumps(index).encode()
    return len(header).to_bytes(8, "little") + header + data


class Hub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if (body := self.server.files.get(self.path.removeprefix("/someone/tiny/resolve/abc/"))) is None:
            return self.send_error(404)
        self.send_response(206 if "Range" in self.headers else 200)
        if "Range" in self.headers:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(body)}")
            body = body[first : last + 1]
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.server.sent += body
        return self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {"config.json": json.dumps(CONFIG).encode(), "model.safetensors": tiny_safetensors()}
        server.sent = b""
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AFFECTMAP_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def samples_of(seed=0, syllables=8):
    return (speech(seed, syllables=syllables) * 8000).astype(np.int16)


def test_only_the_layers_in_use_are_fetched_and_only_once(hub):
    whole = hub.files["model.safetensors"]
    assert not weights.has_weights(SETTINGS)
    frames, active = Encoder(SETTINGS, "fp32").frames(samples_of())
    assert frames.shape == (len(samples_of()) // 320, 2 * WIDTH) == (len(active), 2 * WIDTH)
    assert b"the decoder" not in hub.sent and whole[-100:] not in hub.sent
    hub.sent = b""
    Encoder(SETTINGS, "fast")
    assert weights.has_weights(SETTINGS) and not hub.sent
    deeper, _ = Encoder(SETTINGS | {"layers": [2, 3]}, "fp32").frames(samples_of())
    assert whole.endswith(hub.sent)
    np.testing.assert_allclose(deeper[:, :WIDTH], frames[:, WIDTH:], atol=1e-5)


def test_the_hub_is_left_alone_when_told_to_be_offline(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(AffectmapError, match=r"HF_HUB_OFFLINE.*affectmap fetch"):
        Encoder(SETTINGS, "fp32")
    assert not hub.sent


def test_a_part_with_the_wrong_checksum_is_not_kept(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "CHECKSUMS", tmp_path / "checksums.json")
    right = hashlib.sha256(hub.files["config.json"]).hexdigest()
    weights.CHECKSUMS.write_text(json.dumps({"someone/tiny@abc": {"config.json": right, "layer2": right}}))
    with pytest.raises(AffectmapError, match=r"model\.safetensors \(its checksum is wrong"):
        Encoder(SETTINGS, "fp32")
    assert [path.name for path in tmp_path.rglob("layer*")] == ["layer1"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "someone/else"}, "404.*affectmap fetch"),
        ({"layers": [4]}, "no layer 4"),
        ({"layers": [0]}, "layer 0"),
    ],
)
def test_a_model_or_layer_that_does_not_exist_is_named(hub, change, message):
    with pytest.raises(AffectmapError, match=message):
        Encoder(SETTINGS | change, "fp32")


@pytest.mark.parametrize(("pattern", "precision"), [("layer1", "fast"), ("*.onnx", "fp32")])
def test_a_damaged_cache_is_named(hub, tmp_path, pattern, precision):
    Encoder(SETTINGS, "fp32")
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(AffectmapError, match=f"{path.name} is damaged"):
        Encoder(SETTINGS, precision)


def test_pooling_in_parts_equals_pooling_all_frames(hub):
    silence = np.zeros(60 * 16000, np.int16)
    samples = np.concatenate([samples_of(1), silence, samples_of(2, 20)])
    tiny = Encoder(SETTINGS, "fp32")
    np.testing.assert_allclose(tiny.pooled(samples), pooled(*tiny.frames(samples)), rtol=1e-3, atol=1e-5)


def test_calibration_brings_fast_nearer_to_fp32(hub, tmp_path, monkeypatch):
    exact, path = Encoder(SETTINGS, "fp32"), tmp_path / "calibration.npz"
    monkeypatch.setattr(encoder, "calibration_file", lambda _: path)

    def error():
        fast, clips = Encoder(SETTINGS, "fast"), [samples_of(seed) for seed in range(100, 104)]
        return np.linalg.norm([fast.pooled(clip) - exact.pooled(clip) for clip in clips])

    before = error()
    inputs = [part for seed in range(20) for part in exact.log_mels(samples_of(seed))]
    calibration.write_calibration(path, calibration.calibrate(weights.Weights(SETTINGS), inputs))
    assert error() < before / 2


def test_the_bundled_extractor_is_pinned_and_calibrated_to_its_depth():
    bundled = weights.Weights(find_extractor("whisper").settings)
    assert f"layer{bundled.depth}" in json.loads(weights.CHECKSUMS.read_text())[bundled.name]
    assert f"layers.{bundled.depth - 1}.fc2" in calibration.read_calibration(calibration.calibration_file(bundled))


def test_the_published_model_scores_without_torch_and_then_without_a_network(tmp_path, server):
    for name in ("torch", "transformers", "huggingface_hub", "safetensors"):
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    path, (_, address) = write(tmp_path / "a.wav", speech()), server
    first = affectmap("predict", "--model", "whisper", path, env={"PYTHONPATH": tmp_path})
    assert "Downloading 154 MB" in first.stderr
    assert rows_of(first)["status"].tolist() == ["ok"]
    assert affectmap("predict", "--model", "whisper", path, env={"HF_ENDPOINT": address}).stdout == first.stdout


@pytest.mark.parametrize("model", ["tuned", "whisper"])
def test_fast_scores_of_real_speech_lie_near_those_of_fp32(shared, model):
    """benchmarks/precision.py holds the models to the whole rule."""
    files = sorted((shared / "corpora/emodb").rglob("*.flac"))[::45]
    fast, exact = (
        rows_of(affectmap("predict", "--model", model, "--precision", precision, *files))[SCORES]
        for precision in ("fast", "fp32")
    )
    assert 0 < np.sqrt(np.square(fast - exact).mean()).max() < 0.01
