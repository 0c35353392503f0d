"""The command line and the Python interface."""

import json
import os
import pty
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import affectmap as package
from affectmap.scale import DIMENSIONS
from tests.support.commands import AFFECTMAP, ROOT, affectmap, rows_of, run
from tests.support.speech import RATE, rated_corpus, speech, write

SCORES = list(DIMENSIONS)
LONG = np.concatenate(
    [speech(1, "sad", syllables=80), np.zeros(7 * RATE, np.float32), speech(2, "angry", syllables=70)]
)


def test_csv_rows_come_in_input_order_and_an_error_sets_the_status(tmp_path):
    paths = [write(tmp_path / f"{name}.wav", speech(seed)) for seed, name in enumerate("cab")]
    done = affectmap("predict", *paths, tmp_path / "absent.wav", paths[0], status=1)
    assert done.stdout.startswith("file,start,end,activation,valence,dominance,speech_seconds,status,")
    rows = rows_of(done)
    assert rows["file"].tolist() == list(map(str, [*paths, tmp_path / "absent.wav", paths[0]]))
    assert rows.iloc[0].equals(rows.iloc[4].rename(0))
    assert (rows["valence_low"] < rows["valence"])[:3].all()
    lines = affectmap("predict", *paths[::-1], "--format", "jsonl", "--jobs", "1").stdout.splitlines()
    assert [json.loads(line)["valence"] for line in lines[::-1]] == rows["valence"][:3].tolist()


def test_a_terminal_gets_a_table(tmp_path):
    ours, theirs = pty.openpty()
    subprocess.run(
        [*AFFECTMAP, "predict", write(tmp_path / "a.wav", speech()).name], stdout=theirs, cwd=tmp_path, check=True
    )
    head, row = os.read(ours, 9999).decode().splitlines()
    assert head.split() == ["file", "start", "end", "channel", *SCORES, "note"]
    assert row.split()[:2] == ["a.wav", "0.00"]


@pytest.mark.parametrize("engine", ["native", "kaldi"])
def test_odd_names_are_text(tmp_path, engine):
    names = ["=1+1.wav", "a b'c\"d.wav", "$(touch hacked) JOB,é|.wav", "<b>.wav"]
    folder = tmp_path / "it's $HOME, JOB"
    for seed, name in enumerate(names):
        write(folder / name, speech(seed))
    (folder / "._litter.wav").write_text("x")
    rows = rows_of(affectmap("predict", *names, cwd=folder))
    assert rows["file"].tolist() == ["./=1+1.wav", *names[1:]]
    affectmap("embed", folder, "--engine", engine, "--out", folder / "out", cwd=tmp_path)
    assert len((folder / "out/xvector.scp").read_text().splitlines()) == len(names)
    assert not list(tmp_path.rglob("hacked"))


def test_a_manifest_never_runs_a_pipe(model, tmp_path):
    (tmp_path / "manifest.csv").write_text(f"file,speaker\ntouch {tmp_path}/hacked |,a\n")
    assert model.predict(tmp_path / "manifest.csv")["status"].tolist() == ["error"]
    assert not (tmp_path / "hacked").exists()


def test_a_spreadsheet_s_manifest_with_segments(model, tmp_path):
    write(tmp_path / "call.wav", LONG)
    (tmp_path / "list.csv").write_text(
        "\ufeffCalls\n\nFile;Speaker;Start;End\ncall.wav;b;4,5;6\n;;;\ncall.wav;a;0;2,5\n"
    )
    rows = model.predict(tmp_path / "list.csv")
    assert rows[["speaker", "start", "end"]].to_numpy().tolist() == [["b", 4.5, 6], ["a", 0, 2.5]]
    np.testing.assert_allclose(rows[SCORES][:1], model.predict(LONG[72000:96000], RATE)[SCORES])


@pytest.mark.parametrize("rate", [RATE, 44100])
def test_each_window_equals_its_own_file(model, tmp_path, rate):
    import soundfile

    samples, _ = soundfile.read(write(tmp_path / "long.wav", LONG, rate), dtype="int16")
    rows = model.predict(tmp_path / "long.wav", window=3, hop=2)
    assert rows["start"].tolist() == list(range(0, 2 * len(rows), 2))
    assert rows["end"].iloc[-1] == pytest.approx(len(samples) / rate)
    assert "no_speech" in set(rows["status"])
    for number, row in enumerate(rows.itertuples()):
        soundfile.write(
            tmp_path / f"cut{number:02}.wav", samples[round(row.start * rate) : round(row.end * rate)], rate
        )
    cut = model.predict(sorted(tmp_path.glob("cut*.wav")))
    pd.testing.assert_frame_equal(cut[[*SCORES, "status"]], rows[[*SCORES, "status"]], check_exact=True)


def test_only_audio_over_30_seconds_gets_a_timeline(model):
    assert len(model.predict(LONG[: 30 * RATE], RATE)) == 1
    assert len(model.predict(LONG[: 31 * RATE], RATE)) > 1
    assert len(model.predict(LONG[: 31 * RATE], RATE, window=3)) == 11


@settings(max_examples=10)
@given(st.lists(st.integers(0, 8 * RATE), max_size=6))
def test_a_stream_does_not_depend_on_its_chunks(model, cuts):
    audio, stream = LONG[: 8 * RATE], model.stream(RATE, window=2, hop=1.5)
    tables = [*(stream.push(chunk) for chunk in np.split(audio, sorted(cuts))), stream.finish()]
    found = np.concatenate([table[SCORES] for table in tables])
    np.testing.assert_array_equal(found, model.predict(audio, RATE, window=2, hop=1.5)[SCORES])


def test_standard_input_is_scored_before_it_ends(model, tmp_path):
    whole = write(tmp_path / "a.wav", LONG[: 5 * RATE]).read_bytes()
    with subprocess.Popen(
        [*AFFECTMAP, "predict", "-", "--window", "3", "--format", "jsonl"], stdin=-1, stdout=-1
    ) as live:
        live.stdin.write(whole[:40] + b"\xff" * 4 + whole[44:])
        live.stdin.flush()
        first = json.loads(live.stdout.readline())
        live.stdin.close()
        last = json.loads(live.stdout.readline())
    wanted = model.predict(tmp_path / "a.wav", window=3)["valence"]
    assert [first["valence"], last["valence"]] == pytest.approx(wanted.tolist(), abs=1e-6)


@pytest.mark.parametrize(
    "turns",
    [
        "SPEAKER call 1 0.5 2.0 <NA> <NA> ann <NA> <NA>\nSPEAKER call 1 3 1 <NA> <NA> bo <NA> <NA>\n",
        "ann-1 call 0.5 2.5\nbo-1 call 3 4\n",
    ],
)
def test_turns(model, tmp_path, turns):
    (tmp_path / "turns").write_text(turns)
    rows = rows_of(affectmap("predict", write(tmp_path / "call.wav", LONG), "--turns", tmp_path / "turns"))
    assert rows[["speaker", "start", "end"]].to_numpy().tolist() == [["ann", 0.5, 2.5], ["bo", 3, 4]]
    assert rows["valence"][1] == pytest.approx(model.predict(LONG[3 * RATE : 4 * RATE], RATE)["valence"][0], abs=1e-6)


def test_scores_relative_to_neutral_speech(model, tmp_path):
    for seed in (1, 2):
        write(tmp_path / f"neutral/{seed}.wav", speech(seed))
    angry = write(tmp_path / "angry.wav", speech(3, "angry"))
    row = rows_of(affectmap("predict", angry, "--relative-to", tmp_path / "neutral")).iloc[0]
    origin = model.predict(tmp_path / "neutral")["activation"].mean()
    assert row["relative_activation"] == pytest.approx(row["activation"] - origin, abs=1e-5)


def test_plots(tmp_path):
    for name, samples in (("map.png", speech()), ("timeline.svg", LONG)):
        affectmap("predict", write(tmp_path / "$a_$.wav", samples), "--plot", tmp_path / name)
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    assert "seconds" in (tmp_path / "timeline.svg").read_text()


def test_the_embedder_works_in_a_pipeline(tmp_path):
    labels = ["angry", "sad"] * 6
    paths = [write(tmp_path / f"{seed}.wav", speech(seed, label)) for seed, label in enumerate(labels)]
    assert cross_val_score(make_pipeline(package.Embedder(), LogisticRegression()), paths, labels, cv=2).mean() > 0.8
    from_array = package.Embedder(sample_rate=RATE).transform([speech(0, "angry")])
    np.testing.assert_array_equal(from_array, package.Embedder().transform(paths[:1]))


def test_the_audit_gives_shares_and_errors_by_sex(tmp_path):
    head, *lines = rated_corpus(tmp_path, speakers=2, each=2)
    (tmp_path / "manifest.csv").write_text("\n".join([f"{head},sex", *map(",".join, zip(lines, "ffmm", strict=True))]))
    rows = rows_of(affectmap("audit", tmp_path)).query("dimension == 'valence'").set_index("check")
    assert rows.loc[["gain -12 dB", "added zeros"], "share"].tolist() == [1, 1]
    assert {"crop 30 ms", "white noise 20 dB", "8 kHz", "mp3 32 kbit/s"} < set(rows.index)
    assert rows.loc[["noisy pause 15 dB", "knock", "telephone", "room", "babble 10 dB"], "shift"].notna().all()
    predicted = rows_of(affectmap("predict", tmp_path / "manifest.csv"))["valence"][:2]
    assert rows.loc["error, sex f", "mae"] == pytest.approx((predicted - [1.8, 4.3]).abs().mean(), abs=1e-5)


def test_prediction_imports_neither_torch_nor_scikit_learn(tmp_path):
    done = run([sys.executable, "-X", "importtime", *AFFECTMAP[1:], "predict", write(tmp_path / "a.wav", speech())])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "sklearn", "pandas", "matplotlib"}


def test_a_model_folder_of_format_1_still_opens():
    """Never regenerate this fixture: it stands for what users have stored. Conditioning may move it a little."""
    folder = ROOT / "tests/fixtures/model-format-1"
    found = package.load(folder / "model").predict(folder / "clip.flac")
    wanted = pd.read_csv(folder / "expected.csv")
    columns = [*SCORES, "valence_low", "valence_high"]
    np.testing.assert_allclose(found[columns], wanted[columns], atol=0.1)
    widths = (table["valence_high"] - table["valence"] for table in (found, wanted))
    np.testing.assert_allclose(*widths, atol=1e-5)
