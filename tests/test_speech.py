"""Only the speech is scored: pauses, knocks, long recordings, calls and the speech command."""

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from affectmap.audio import degrade, detector
from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece
from affectmap.audio.textures import texture
from affectmap.audio.utterances import _Channel
from affectmap.scale import DIMENSIONS
from tests.support.commands import affectmap, rows_of
from tests.support.speech import RATE, speech, write

SCORES = list(DIMENSIONS)
SENTENCES = [speech(seed, ("neutral", "angry")[seed % 2], speaker=seed % 2, syllables=10) for seed in range(12)]
STARTS = 1 + 3.5 * np.arange(12)


def hiss(shape, level=1e-4):
    return (level * np.random.default_rng(0).standard_normal(shape)).astype(np.float32)


def call(crosstalk_db=25):
    """The even sentences on the left, and the odd ones on the right."""
    audio = np.zeros((44 * RATE, 2), np.float32)
    for number, (start, sentence) in enumerate(zip(STARTS, SENTENCES, strict=True)):
        audio[int(start * RATE) :, number % 2][: len(sentence)] = sentence
    return audio + np.roll(audio[:, ::-1], 40, axis=0) * np.float32(10 ** (-crosstalk_db / 20)) + hiss(audio.shape)


MONO = call(200).sum(axis=1)


def scores(model, audio):
    return model.predict(audio, RATE)[SCORES].to_numpy()[0]


def assert_one_row_each(rows, numbers, channels):
    assert rows["channel"].tolist() == list(channels)
    np.testing.assert_allclose(rows["start"], STARTS[numbers], atol=0.3)
    np.testing.assert_allclose(rows["end"], [STARTS[n] + len(SENTENCES[n]) / RATE for n in numbers], atol=0.35)


def test_a_noisy_pause_is_neither_scored_nor_counted(model):
    padded = np.pad(SENTENCES[1], (RATE // 2, 6 * RATE))
    noisy = padded + degrade.coloured_noise(len(padded), 1, np.random.default_rng(0)) * SENTENCES[1].std() * 0.18
    short, long = (model.predict(audio, RATE).iloc[0] for audio in (noisy[: -11 * RATE // 2], noisy))
    assert np.abs(short[SCORES] - long[SCORES]).max() < 0.1
    assert long["speech_seconds"] == pytest.approx(len(SENTENCES[1]) / RATE - 0.2, abs=0.25)


@pytest.mark.parametrize("place", ["after", "inside"])
def test_a_knock_does_not_set_the_level(place):
    quiet = np.pad(SENTENCES[0] / 20, (0, RATE)) + hiss(len(SENTENCES[0]) + RATE, 1e-5)
    knocked, blow = quiet.copy(), degrade.knock(np.random.default_rng(1))[: RATE * 8 // 100]
    knocked[-RATE // 2 if place == "after" else RATE :][: len(blow)] += blow
    levels = [
        condition(Piece(each[:, None], RATE), normalise=True).samples[: RATE // 2].std() for each in (quiet, knocked)
    ]
    assert levels[1] == pytest.approx(levels[0], rel=0.2)


def test_a_stock_extractor_gets_every_sample():
    padded = np.pad(SENTENCES[0], RATE)
    kept = condition(Piece(padded[:, None], RATE), normalise=False).samples
    np.testing.assert_allclose(kept, (padded - padded.mean()) * 32768, atol=0.51)


def test_a_tune_and_changing_noises_get_no_score(model):
    random, time = np.random.default_rng(123456), np.arange(RATE // 4) / RATE
    notes = [220 * 2 ** (step / 12) for step in random.choice([0, 2, 4, 5, 7, 9, 12], 24)]
    tune = np.concatenate(
        [sum(np.sin(2 * np.pi * k * f * time) / k for k in range(1, 7)) * np.exp(-5 * time) for f in notes]
    )
    sounds = [tune, *(texture(random) for _ in range(12))]
    assert {model.predict(sound, RATE)["status"][0] for sound in sounds} == {"no_speech"}


def test_blocks_of_a_long_recording_give_the_probabilities_of_the_whole(monkeypatch):
    whole = detector.bundled_detector()(MONO[: 20 * RATE])
    monkeypatch.setattr(detector, "FRAMES_AT_ONCE", 100)
    np.testing.assert_allclose(detector.bundled_detector()(MONO[: 20 * RATE]), whole, atol=1e-5)


def test_a_long_recording_gets_a_row_for_each_utterance_as_its_own_file_would(model):
    rows = model.predict(MONO, RATE)
    assert_one_row_each(rows, range(12), [1] * 12)
    for row in rows[:3].itertuples():
        alone = scores(model, MONO[round(row.start * RATE) : round(row.end * RATE)])
        np.testing.assert_allclose(alone, [row.activation, row.valence, row.dominance], atol=1e-6)


def test_speech_with_no_pause_is_cut_to_a_longest_length_and_none_is_lost(model):
    unbroken = speech(5, syllables=170)
    rows = model.predict(unbroken, RATE)
    assert (rows["end"] - rows["start"]).between(2.9, 15).all()
    assert rows["start"].tolist() == [0, *rows["end"][:-1]]
    assert rows["end"].iloc[-1] == pytest.approx(len(unbroken) / RATE, abs=0.05)


def test_a_long_recording_with_no_speech_gets_one_row(model):
    rows = model.predict(hiss((40 * RATE, 2)), RATE)
    assert rows[["start", "end", "status"]].to_numpy().tolist() == [[0, 40, "no_speech"]]


@pytest.mark.parametrize("crosstalk_db", [14, 30, 200])
def test_a_call_gives_each_sentence_once_on_its_own_channel(model, crosstalk_db):
    audio = call(crosstalk_db)
    assert_one_row_each(model.predict(audio, RATE), range(12), [1, 2] * 6)
    assert_one_row_each(model.predict(audio, RATE, channel=2), range(1, 12, 2), [2] * 6)
    assert_one_row_each(model.predict(audio[: 15 * RATE], RATE), range(4), [1, 2] * 2)


def test_a_window_of_crosstalk_alone_gets_no_score(model):
    rows = model.predict(call()[int(0.5 * RATE) : int(14.5 * RATE)], RATE, window=3.5, channel=1)
    assert rows["status"].tolist() == ["ok", "no_speech"] * 2
    rows = model.predict(call()[int(0.5 * RATE) : int(14.5 * RATE)], RATE, window=3.5)
    assert rows["channel"].tolist() == [1, 2] * 2


@pytest.mark.parametrize("gains", [(1, 1), (0.5, 1), (1, -0.7)])
def test_ordinary_stereo_gives_one_set_of_rows_unless_all_channels_are_asked_for(model, gains):
    stereo = np.column_stack([MONO, np.roll(MONO, 25)]) * np.float32(gains) + hiss((len(MONO), 2))
    rows = model.predict(stereo, RATE)
    assert_one_row_each(rows, range(12), [rows["channel"][0]] * 12)
    assert len(model.predict(stereo[: 8 * RATE], RATE)) == 1
    assert model.predict(stereo, RATE, window=3)["channel"].nunique() == 1
    assert model.predict(stereo, RATE, channel="all")["channel"].value_counts().to_dict() == {1: 12, 2: 12}
    assert model.predict(stereo[: 8 * RATE], RATE, channel="all")["status"].tolist() == ["ok", "ok"]


def test_speech_wins_over_a_louder_channel_of_noise(model):
    stereo = np.column_stack([hiss(len(SENTENCES[0]), 0.3), SENTENCES[0] / 4])
    (row,) = model.predict(stereo, RATE).itertuples()
    assert (row.channel, row.status) == (2, "ok")


@settings(max_examples=4, deadline=None)
@given(st.lists(st.integers(0, 32 * 8000), max_size=5), st.integers(2000, 9000))
def test_a_stream_of_a_call_agrees_with_its_file_and_keeps_its_delay(model, cuts, size):
    audio = soxr.resample(call()[: 32 * RATE], RATE, 8000)
    stream, tables, heard = model.stream(8000), [], 0
    for chunk in np.split(audio, sorted({*cuts, *range(size, len(audio), size)})):
        tables.append(stream.push(chunk))
        assert (heard / 8000 - tables[-1]["end"] < 4.5).all()
        heard += len(chunk)
    assert sum(map(len, tables)) >= 7
    found, columns = pd.concat([*tables, stream.finish()], ignore_index=True), ["start", "end", "channel", *SCORES]
    pd.testing.assert_frame_equal(found[columns], model.predict(audio, 8000)[columns], atol=1e-6)


@given(st.lists(st.integers(1, 60), min_size=1, max_size=60))
def test_waiting_for_the_soonest_end_delays_no_utterance(lengths):
    channel, due = _Channel(), 0
    for now, mark in enumerate(np.resize([False, True], len(lengths)).repeat(lengths), 1):
        assert not list(channel.push(np.array([mark]), last=False)) or now >= due
        due = max(due, now + channel.frames_to_soonest_end())


def test_the_speech_command_is_tight_and_predict_reads_what_it_writes(tmp_path):
    path, silent = write(tmp_path / "my call.wav", call()), write(tmp_path / "silent.wav", hiss(RATE))
    done = affectmap("speech", path, silent, tmp_path / "absent.wav", status=1)
    assert done.stdout.startswith("file,start,end,channel\n")
    assert "silent.wav: it holds no speech" in done.stderr
    assert "absent.wav: cannot open" in done.stderr
    rows = rows_of(done)
    assert rows["channel"].tolist() == [1, 2] * 6
    np.testing.assert_allclose(rows["start"], STARTS + 0.12, atol=0.1)  # each sentence opens with 0.1 s of silence
    padded = rows_of(affectmap("speech", path, "--pad", "0.25", "--channel", "1"))
    np.testing.assert_allclose(padded["start"], rows["start"][::2] - 0.25, atol=0.021)
    assert len(rows_of(affectmap("speech", path, "--min-pause", "6"))) == 2
    path = path.rename(tmp_path / "call.wav")
    for form in ("rttm", "segments"):
        (tmp_path / form).write_text(affectmap("speech", path, "--format", form).stdout)
        turns = rows_of(affectmap("predict", path, "--turns", tmp_path / form)).sort_values("start")
        np.testing.assert_allclose(turns[["start", "end", "channel"]], rows[["start", "end", "channel"]], atol=1e-3)


def test_a_pause_of_a_quarter_second_is_not_bridged(shared):
    from affectmap.audio.listening import speech_stretches
    from affectmap.audio.source import Sound

    clips = [soundfile.read(path, dtype="float32")[0] for path in sorted((shared / "corpora/emodb").rglob("*.flac"))]
    parted = []
    for clip in clips[::20]:
        middle = len(clip) // 2
        audio = np.concatenate([clip[:middle], hiss(RATE * 3 // 10), clip[middle:]])[:, None]
        found = speech_stretches(Sound(RATE, 1, iter([audio])), None, shortest_pause=0, padding=0)
        parted.append(not any(start < middle / RATE + 0.15 < end for start, end, _ in found))
    assert np.mean(parted) > 0.9


def test_recordings_that_went_wrong(model, shared):
    def rows(name, **options):
        return model.predict(shared / "cases/speech" / name, **options)

    paused, plain = rows("noisy_speech_then_pause.flac"), rows("noisy_speech.flac")
    np.testing.assert_allclose(paused[SCORES], plain[SCORES], atol=0.15)
    assert paused["speech_seconds"][0] == pytest.approx(3, abs=0.3)
    assert [rows(name)["status"][0] for name in ("knock.flac", "short_sad.wav")] == ["ok", "ok"]
    assert [rows(name)["status"][0] for name in ("music.flac", "word_tail_then_silence.flac")] == ["no_speech"] * 2
    (babble,) = rows("far_babble.flac").itertuples()
    assert babble.status == "no_speech" or babble.unfamiliar
    both, left = rows("bleed.flac"), rows("bleed.flac", channel=1)
    assert both["channel"].tolist() == [1, 2] * 6
    np.testing.assert_allclose(left[SCORES], both[SCORES][::2], atol=1e-6)
