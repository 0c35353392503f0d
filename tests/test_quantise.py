"""Graphs, 8-bit layers and long recordings, against literal formulas."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectmap.audio.spectra import power_spectra
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.quantise import Statistics, quantised_linear, rounded
from affectmap.extractors.xvector import features, runtime
from affectmap.graph import CONTRIBUTED, Graph, open_session
from tests.support.commands import run
from tests.support.speech import speech

pytestmark = pytest.mark.quick


def relative_error(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


def test_onnx_runtime_keeps_no_device_id_and_no_events(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    run(
        [sys.executable, "-c", "import affectmap; affectmap.load()"], env={"HOME": tmp_path, "XDG_CACHE_HOME": tmp_path}
    )
    assert not list(tmp_path.rglob("Microsoft"))


def test_attributes_of_each_type_reach_the_operator():
    graph = Graph()
    padded = graph.add("Pad", graph.input("x", rank=3), [0, 0, 1, 0, 0, 0], mode="edge")
    output = graph.add("Transpose", graph.add("LeakyRelu", padded, alpha=0.5), perm=[2, 1, 0])
    (found,) = open_session(graph.serialised(output)).run(None, {"x": np.float32([[[-2, 3]]])})
    assert found.tolist() == [[[-1]], [[-1]], [[3]]]


def test_the_largest_8_bit_products_are_summed_exactly():
    graph, weights = Graph(), np.full((256, 32), -127, np.int8)
    output = graph.add("DynamicQuantizeMatMul", graph.input("x", rank=2), weights, np.float32(1), domain=CONTRIBUTED)
    (found,) = open_session(graph.serialised(output), quantised=True).run(None, {"x": np.full((9, 256), 255, "f4")})
    assert (found == -127 * 255 * 256).all()


def quantised(frames, weight, bias, usual):
    graph = Graph()
    output = quantised_linear(graph, graph.input("x", rank=2), weight, bias, usual)
    return open_session(graph.serialised(output), quantised=True).run(None, {"x": frames})[0]


@given(st.sampled_from([7, 24, 64, 96]), st.integers(0, 99))
def test_an_8_bit_layer_withstands_outliers_and_keeps_frames_apart(width, seed):
    random = np.random.default_rng(seed)
    spread, mean = np.exp(2 * random.standard_normal(width, "f4")), 30 * random.standard_normal(width, "f4")
    frames = mean + spread * random.standard_normal((20, width), "f4")
    frames[-1] *= 1000
    frames[0] = mean
    weight, bias = random.standard_normal((40, width), "f4") / spread, random.standard_normal(40, "f4")
    usual = Statistics(mean, spread, np.zeros((0, width), "f4"))
    found, constant = quantised(frames, weight, bias, usual), weight @ mean + bias
    assert relative_error(found[:-1] - constant, (frames[:-1] - mean) @ weight.T) < 0.015
    np.testing.assert_allclose(quantised(frames[:5], weight, bias, usual), found[:5], rtol=1e-3, atol=0.05)


def test_rounding_errors_cancel_along_the_factors():
    random = np.random.default_rng(0)
    weights, factors = 30 * random.standard_normal((256, 50), "f4"), random.standard_normal((4, 256), "f4")
    weights = weights.clip(-120, 120)
    found = rounded(weights, factors, np.ones(256, "f4"))
    assert (found == np.rint(found)).all()
    assert np.linalg.norm(factors @ (found - weights)) < 0.25 * np.linalg.norm(factors @ (np.rint(weights) - weights))
    assert (found - weights).std() < 1.15 * 12**-0.5


def test_power_spectra_are_the_squared_dft_in_single_precision():
    frames = np.random.default_rng(0).standard_normal((3, 400), "f4")
    dft = np.exp(-2j * np.pi * np.outer(np.arange(400), np.arange(201)) / 400)
    assert power_spectra(frames).dtype == np.float32
    assert relative_error(power_spectra(frames), np.abs(frames @ dft) ** 2) < 1e-6


@pytest.mark.parametrize("part", [1, 97, 350])
@pytest.mark.parametrize("name", ["tuned", "stock"])
def test_working_in_parts_changes_no_vector(monkeypatch, stock_folder, name, part):
    embed = find_extractor(stock_folder if name == "stock" else name).load("fp32")
    samples = np.rint(speech(syllables=4 if part == 1 else 40) * 32767).astype(np.int16)
    monkeypatch.setattr(runtime, "POOLED_AT_ONCE", 10**6)
    whole = embed(samples)
    monkeypatch.setattr(features, "FRAMES_OF_A_PART", part)
    monkeypatch.setattr(runtime, "POOLED_AT_ONCE", part // 3 + 1)
    assert relative_error(embed(samples), whole) < 1e-5
