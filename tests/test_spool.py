"""Long recordings, which pass through a part at a time, against the same recordings held whole."""

import tempfile

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from affectmap.audio import condition, detector, spool
from affectmap.audio.source import UnusableAudio
from affectmap.audio.spool import Spool, joined, spooled
from affectmap.corpora.corpus import Utterance
from affectmap.extractors.catalogue import find_extractor
from affectmap.prediction.embedding import embed_natively
from tests.support.speech import speech, write

pytestmark = pytest.mark.quick
BOUND = st.none() | st.integers(-50, 50)


@pytest.fixture
def shrink(monkeypatch):
    def to_small_parts():
        for module in (spool, condition):
            monkeypatch.setattr(module, "PART", 320 * 37)
        monkeypatch.setattr(spool, "MOST_HELD_BYTES", 1000)
        monkeypatch.setattr(detector, "FRAMES_AT_ONCE", 50)

    return to_small_parts


@given(st.lists(st.integers(0, 40), max_size=4), BOUND, BOUND, st.sampled_from([(40,), (40, 3)]))
def test_a_spool_slices_like_an_array(cuts, start, stop, shape):
    array = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    kept = Spool(np.split(array, sorted(cuts)))
    assert kept.shape == array.shape
    np.testing.assert_array_equal(kept[start:stop], array[start:stop], strict=True)


def test_a_full_disk_is_named(monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **options: open("/dev/full", "r+b", **options))  # noqa: PTH123, SIM115
    with pytest.raises(UnusableAudio, match=r"No space left.*TMPDIR"):
        Spool([np.zeros(10)])


def call(rate):
    """Digital silence, DC, a knock and a pause; the right channel has most speech, and the left speaks first."""
    right = np.concatenate([np.zeros(30_000), speech(1) + 0.01, np.zeros(20_000), speech(2), np.zeros(15_000)])
    right[70_000:70_200] = 0.9
    left = np.zeros_like(right)
    left[:12_000] = speech(3)[:12_000]
    return soxr.resample(np.column_stack([left, right]), 16000, rate).astype(np.float32)


@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize("rate", [16000, 44100])
def test_conditioning_in_parts_equals_conditioning_whole(shrink, rate, normalise):
    whole, seconds = condition.condition_parts(call(rate), rate, normalise, 2, joined)
    shrink()
    parts, same_seconds = condition.condition_parts(Spool([call(rate)]), rate, normalise, None, spooled)
    assert isinstance(parts, Spool) and same_seconds == seconds
    np.testing.assert_allclose(parts[:], whole, atol=1)


@pytest.mark.parametrize("name", ["tuned", "lfpc"])
def test_embedding_from_disk_gives_the_same_vectors_in_the_same_order(tmp_path, shrink, name):
    path, extractor = str(write(tmp_path / "call.wav", call(16000))), find_extractor(name)
    inputs = [Utterance(path, start=1.8, end=4), Utterance(path), Utterance(str(tmp_path / "absent.wav"))]
    *held, _ = embed_natively(inputs, extractor, "fp32", 1)
    shrink()
    fault, *from_disk = embed_natively(inputs[::-1], extractor, "fp32", 2)
    assert "cannot open" in str(fault)
    np.testing.assert_allclose(from_disk[::-1], held, rtol=1e-3, atol=1e-3)


def test_levelling_alone_keeps_the_length_and_ignores_gain():
    tone = np.sin(np.arange(16_123, dtype=np.float32))
    quiet, loud = condition.levelled(tone / 64), condition.levelled(tone)
    assert quiet.tolist() == loud.tolist() and len(loud) == len(tone)
    assert loud.std() == pytest.approx(condition.SPEECH_RMS * condition.FULL_SCALE, rel=0.01)
