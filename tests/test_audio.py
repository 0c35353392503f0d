"""What users' recordings are really like, through the bundled model."""

import struct

import numpy as np
import pytest
import scipy.signal
import soundfile

from affectmap.audio.cutting import read_whole
from affectmap.audio.degrade import coloured_noise
from affectmap.audio.source import Recording
from affectmap.errors import AffectmapError
from affectmap.scale import DIMENSIONS
from tests.support.speech import RATE, speech, write, write_coded

SPEECH = speech(3, "angry")
TIME = np.arange(3 * RATE) / RATE


def scores(model, *audio, **options):
    table = model.predict(*audio, **options)
    assert set(table["status"]) == {"ok"}, table["reason"].tolist()
    return table[list(DIMENSIONS)].to_numpy()


@pytest.fixture
def same(model):
    def check(*audio, within=1e-5, **options):
        np.testing.assert_allclose(scores(model, *audio, **options), scores(model, SPEECH, RATE), atol=within, rtol=0)

    return check


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.WAV", {"format": "WAV"}),
        ("a.wav", {"subtype": "PCM_24"}),
        ("a.wav", {"subtype": "FLOAT"}),
        ("a.wav", {"format": "WAVEX"}),
        ("a.wav", {"format": "AIFF"}),
        ("a.flac", {}),
    ],
)
def test_lossless_formats_give_one_result(same, tmp_path, name, options):
    same(write(tmp_path / name, SPEECH, **options))


def test_lossy_formats_and_video_are_read(same, model, tmp_path):
    paths = [
        write(tmp_path / "a.mp3", SPEECH),
        write(tmp_path / "a.ogg", SPEECH),
        write(tmp_path / "a.wav", SPEECH, subtype="ULAW"),
    ]
    for path in (*paths, write_coded(tmp_path / "a.m4a", SPEECH, "aac")):
        decoded = read_whole(Recording(str(path))).samples[:, 0]
        assert scipy.signal.correlate(decoded, SPEECH).max() > 0.95 * np.linalg.norm(decoded) * np.linalg.norm(SPEECH)
        scores(model, path)
    same(write_coded(tmp_path / "a.avi", SPEECH, "pcm_s16le", video=True))


@pytest.mark.parametrize("rate", [8000, 24414, 44100, 48000, 96000])
def test_every_rate_is_resampled(same, tmp_path, rate):
    same(write(tmp_path / "a.wav", SPEECH, rate), within=1 if rate < RATE else 0.03)


@pytest.mark.parametrize("chunk", [b"JUNK", b"FLLR", b"PAD "])
@pytest.mark.parametrize("size", [None, 0, 1000, 0xFFFFFFFF])
def test_extra_chunks_and_wrong_sizes(same, tmp_path, chunk, size):
    whole = write(tmp_path / "a.wav", SPEECH).read_bytes()
    declared = whole[40:44] if size is None else struct.pack("<I", size)
    (tmp_path / "a.wav").write_bytes(
        whole[:36] + chunk + struct.pack("<I", 5) + bytes(6) + b"data" + declared + whole[44:]
    )
    same(tmp_path / "a.wav")


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1)])
def test_stereo_uses_the_channel_with_speech(same, tmp_path, gains):
    same(write(tmp_path / "a.wav", SPEECH[:, None] * np.float32(gains)))


def test_channel_picks_one_side_of_a_call(same, model, tmp_path):
    path = write(tmp_path / "a.wav", np.column_stack([np.resize(speech(9, "sad"), len(SPEECH)) * 1.9, SPEECH]))
    same(path, channel=2)
    assert "no channel 3" in model.predict(path, channel=3)["reason"][0]


def test_arrays_are_converted_by_type_and_shape(same, model):
    stereo = np.column_stack([SPEECH, SPEECH])
    for array in (
        (SPEECH * 32768).astype(np.int16),
        (SPEECH * 2**31).astype(np.int32),
        SPEECH.astype(float),
        stereo,
        stereo.T,
    ):
        same(array, RATE)
    with pytest.raises(AffectmapError, match="sample_rate"):
        model.predict(SPEECH)
    with pytest.raises(AffectmapError, match="outside 4000 to"):
        model.predict(SPEECH, 16)


def test_gain_and_added_zeros_change_nothing(same):
    same(SPEECH * 1e-4, RATE, within=2e-3)
    same(np.pad(SPEECH, (12345, 2 * RATE)), RATE)


def test_each_broken_file_gets_its_cause_and_the_others_go_on(model, tmp_path):
    whole = write(tmp_path / "good.wav", SPEECH).read_bytes()
    flac = write(tmp_path / "whole.flac", SPEECH).read_bytes()
    contents = {
        "empty": (b"", "empty"),
        "cut": (whole[: len(whole) // 2], "cut off"),
        "cut-flac": (flac[: len(flac) // 2], "cut off"),
        "text": (b"hello " * 100, "not audio"),
        "pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "git lfs pull"),
        "channels": (whole[:22] + struct.pack("<H", 5000) + whole[24:], "5000 channels"),
    }
    for name, (content, _) in contents.items():
        (tmp_path / f"{name}.wav").write_bytes(content)
    write(tmp_path / "nan.wav", np.append(SPEECH, np.float32("nan")), subtype="FLOAT")
    causes = {name: cause for name, (_, cause) in contents.items()} | {"nan": "NaN", "absent": "cannot open"}
    table = model.predict([tmp_path / f"{name}.wav" for name in (*causes, "good")])
    assert table["status"].tolist() == ["error"] * len(causes) + ["ok"]
    assert table[list(DIMENSIONS)][:-1].isna().all(axis=None)
    for cause, reason in zip(causes.values(), table["reason"], strict=False):
        assert cause in reason


STEADY = {
    "silence": TIME * 0,
    "offset": TIME * 0 + 0.1,
    **{f"noise 1/f^{slope}": 0.1 * coloured_noise(len(TIME), slope, np.random.default_rng(0)) for slope in (0, 1, 2)},
    **{f"{hertz} Hz": 0.5 * np.sin(2 * np.pi * hertz * TIME) for hertz in (30, 50, 60, 100, 440, 1000, 3999, 7900)},
    "hum": sum(0.2 / n * np.sin(2 * np.pi * 50 * n * TIME) for n in range(1, 12)),
    "square wave": 0.3 * scipy.signal.square(2 * np.pi * 220 * TIME),
    "dial tone": 0.2 * (np.sin(2 * np.pi * 350 * TIME) + np.sin(2 * np.pi * 440 * TIME)),
    "beeps": 0.5 * np.sin(2 * np.pi * 800 * TIME) * (TIME % 1 < 0.5),
}


@pytest.mark.parametrize("kind", STEADY)
@pytest.mark.parametrize("hiss", [0, 1e-3])
def test_silence_noise_and_tones_get_no_score(model, tmp_path, kind, hiss):
    samples = STEADY[kind] + hiss * np.random.default_rng(1).standard_normal(len(TIME))
    (row,) = model.predict(write(tmp_path / "a.wav", samples)).itertuples()
    assert row.status == "no_speech"
    assert np.isnan([row.activation, row.valence, row.dominance]).all()


def test_a_very_short_clip_is_too_short(model):
    assert model.predict(SPEECH[3000:6000], RATE)["status"].tolist() == ["too_short"]


def test_publishers_originals_score_like_their_working_copies(model, shared):
    for original in (shared / "originals").iterdir():
        copy = next((shared / "corpora").rglob(f"{original.stem}.flac"))
        seconds = [model.predict(each)["speech_seconds"].item() for each in (original, copy)]
        assert seconds[0] == pytest.approx(seconds[1], abs=0.05)
        # The copy may round a faint opening to zeros, which are trimmed. That is a crop, and gets its tolerance.
        is_cropped = not soundfile.read(copy, 16)[0].any()
        np.testing.assert_allclose(scores(model, original), scores(model, copy), atol=0.2 if is_cropped else 0.05)


def whispered(samples):
    """The spectral envelope of speech, on noise in place of the voice."""
    _, _, spectrum = scipy.signal.stft(samples, nperseg=128)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(spectrum.shape))
    whisper = scipy.signal.istft(np.abs(spectrum) * phases, nperseg=128)[1]
    return scipy.signal.sosfilt(scipy.signal.butter(2, 500, "highpass", fs=RATE, output="sos"), whisper)


def test_real_speech_is_scored_when_whispered_very_quiet_or_one_word(model, shared):
    clips = [soundfile.read(path)[0] for path in sorted((shared / "corpora/emodb").rglob("*.flac"))[::10]]
    for clip in clips:
        scores(model, whispered(clip), RATE)
        scores(model, np.rint(clip * 60).astype(np.int16), RATE)
    words = [np.pad(clip[int(np.argmax(np.abs(clip) > 0.1)) :][: RATE * 4 // 10], 4000) for clip in clips]
    assert np.mean([model.predict(word, RATE)["status"][0] == "ok" for word in words]) > 0.95
