"""From turns and recordings to the tables and annotations that other tools open."""

import io
import json
import os
import pickle
import shutil
import signal
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import openpyxl
import pandas as pd
import pytest
import soundfile
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import affectmap as package
from affectmap.cli.predict import predict as command
from affectmap.cli.speech import speech as speech_command
from affectmap.errors import AffectmapError
from affectmap.prediction.journal import Journal
from affectmap.prediction.model import Model
from affectmap.prediction.turns.formats import read_turns
from affectmap.scale import DIMENSIONS
from tests.support.commands import AFFECTMAP, affectmap, rows_of
from tests.support.slurm import LAUNCHER
from tests.support.speech import RATE, speech, write

SCORES = list(DIMENSIONS)
CLIPS = [speech(seed, emotion, syllables=6 + 3 * seed) for seed, emotion in enumerate(["angry", "sad", "happy", "sad"])]
BOUNDS = np.cumsum([0, *map(len, CLIPS)]) / RATE
SPEAKERS = ['Å "A"', "=Bo", 'Å "A"', "=Bo"]
TEXTS = ["<b>so</b> & so", "=1+1", "two\nlines \x07", ""]
TURNS = pd.DataFrame({"start": BOUNDS[:-1], "end": BOUNDS[1:], "speaker": SPEAKERS, "text": TEXTS})


@pytest.fixture
def talk(tmp_path, monkeypatch):
    """The current folder, with talk.wav and its turns in talk.csv."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "talk.wav", np.concatenate(CLIPS))
    TURNS.to_csv("talk.csv", index=False)
    return tmp_path


def predict(*arguments, status=0):
    """The command, without the cost of a new process."""
    done = CliRunner().invoke(command, [*map(str, arguments), "--jobs", "1"], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def test_each_turn_scores_as_its_own_clip(model, talk):
    rows = model.predict("talk.wav", turns="talk.csv")
    assert rows[["speaker", "text"]].to_numpy().tolist() == TURNS[["speaker", "text"]].to_numpy().tolist()
    np.testing.assert_array_equal(rows[SCORES], model.predict(CLIPS, RATE)[SCORES])
    assert set(rows["model"]) == {"tuned"}
    assert rows["model_version"][0].startswith(f"{package.__version__}+")


def test_turns_are_scored_on_their_own_channels(model, talk):
    size = min(map(len, CLIPS[:2]))
    write(talk / "call.wav", np.column_stack([CLIPS[0][:size], CLIPS[1][:size]]))
    lines = (f"SPEAKER call {side} 0 {size / RATE} <NA> <NA> s{side} <NA> <NA>\n" for side in (2, 1))
    (talk / "call.rttm").write_text("".join(lines))
    rows = model.predict("call.wav", turns="call.rttm")
    assert rows["channel"].tolist() == [2, 1]
    np.testing.assert_array_equal(rows[SCORES], model.predict([CLIPS[1][:size], CLIPS[0][:size]], RATE)[SCORES])


def test_bad_turns_keep_their_place_among_the_good(model, talk):
    rows = model.predict("talk.wav", turns=[(2, 1), (0, BOUNDS[1]), (1, 1), (500, 501), ("x", 1)])
    assert rows["status"].tolist() == ["error", "ok", "too_short", "error", "error"]


def test_tables_agree_and_keep_text_as_text(model, talk):
    (talk / "list.csv").write_text("file,Condition,status,level,=x\ntalk.wav,=A1,paid,-1.5,y\nabsent.wav,b,,2,z\n")
    for suffix in ("csv", "jsonl", "xlsx"):
        predict("list.csv", "--out", f"out.{suffix}", status=1)
    lines = [json.loads(line) for line in (talk / "out.jsonl").read_text().splitlines()]
    assert list(lines[0].items())[-4:] == [
        ("Condition", "=A1"),
        ("input_status", "paid"),
        ("level", "-1.5"),
        ("=x", "y"),
    ]
    assert lines[0]["valence"] == round(model.predict("talk.wav")["valence"][0], 6)
    head, *cells = openpyxl.load_workbook("out.xlsx").active.iter_rows()
    assert [[cell.value for cell in row] for row in cells] == [
        [v if v != "" else None for v in line.values()] for line in lines
    ]
    assert "f" not in {cell.data_type for row in (head, *cells) for cell in row}
    assert (talk / "out.csv").read_text() == predict("list.csv", status=1).stdout
    assert (talk / "out.csv").read_text().splitlines()[1].endswith(",'=A1,paid,-1.5,y")


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
@pytest.mark.parametrize("options", [[], ["--window", "1", "--hop", "0.4"]])
def test_praat_opens_our_textgrid(talk, options):
    predict("talk.wav", "--turns", "talk.csv", *options, "--out", "out.TextGrid")
    (talk / "list.praat").write_text("""
        Read from file: "out.TextGrid"
        tiers = Get number of tiers
        for tier to tiers - 1
            name$ = Get tier name: tier
            count = Get number of intervals: tier
            for interval to count
                label$ = Get label of interval: tier, interval
                start = Get start time of interval: tier, interval
                if startsWith(label$, "activation")
                    appendInfoLine: start, tab$, name$, tab$, extractNumber(label$, "valence=")
                endif
            endfor
        endfor""")
    listed = subprocess.run(
        ["praat", "--no-pref-files", "--utf8", "--run", "list.praat"], capture_output=True, check=True
    )
    lines = (line.split("\t") for line in listed.stdout.decode().splitlines())
    found = sorted((float(start), tier.split(" (")[0], float(valence)) for start, tier, valence in lines)
    rows = map(
        json.loads, predict("talk.wav", "--turns", "talk.csv", *options, "--format", "jsonl").stdout.splitlines()
    )
    wanted = [(row["start"], row["speaker"], round(row["valence"], 2)) for row in rows if row["status"] == "ok"]
    assert found == wanted
    assert len(wanted) >= len(CLIPS)


@pytest.mark.parametrize("suffix", ["TextGrid", "eaf"])
def test_our_annotations_read_back_as_the_same_turns(talk, suffix):
    predict("talk.wav", "--turns", "talk.csv", "--out", f"out.{suffix}")
    turns = read_turns(talk / f"out.{suffix}").turns
    assert [turn.speaker for turn in turns] == SPEAKERS
    np.testing.assert_allclose([turn.start for turn in turns], BOUNDS[:-1], atol=6e-4)
    assert turns[0].text.endswith(f" | {TEXTS[0]}")


def test_elan_s_schema_accepts_our_file(talk):
    if not (schema := os.environ.get("ELAN_SCHEMA")):
        pytest.skip("needs ELAN_SCHEMA to name ELAN's EAFv2.8.xsd, which pympi's repository has in test/")
    pd.concat([TURNS, pd.DataFrame({"start": [0.2, 3], "end": [1, 3], "speaker": SPEAKERS[0]})]).to_csv("talk.csv")
    predict("talk.wav", "--turns", "talk.csv", "--out", "out.eaf")
    etree.XMLSchema(file=str(schema)).assertValid(etree.parse("out.eaf"))


def test_a_file_for_each_recording_spares_a_user_s_own(talk):
    for name in ("x/a.wav", "y/a.wav", "y/a.flac"):
        write(talk / "audio" / name, CLIPS[0])
    with pytest.raises(AffectmapError, match=r"\{name\}\.eaf"):
        predict("audio", "--out", "all.eaf")
    for _ in range(2):
        predict("audio", "--out", "out/{name}.eaf")
    written = sorted(str(path.relative_to(talk / "out")) for path in talk.glob("out/*/*.eaf"))
    assert written == ["x/a.eaf", "y/a.flac.eaf", "y/a.wav.eaf"]
    (talk / "out/x/a.eaf").write_text("mine")
    with pytest.raises(AffectmapError, match="edited since"):
        predict("audio", "--out", "out/{name}.eaf")


@pytest.mark.parametrize("turns", ["talk.csv", "."])
def test_an_input_is_never_replaced(talk, turns):
    with pytest.raises(AffectmapError, match="also an input"):
        predict("talk.wav", "--turns", turns, "--out", "talk.csv")


def test_summaries_follow_their_formulas(model, talk):
    rows = model.predict("talk.wav", turns="talk.csv")
    summary = model.predict("talk.wav", turns="talk.csv", summary="speaker").set_index("speaker")
    relative = model.relative_to("speaker").predict("talk.wav", turns="talk.csv")
    for speaker, own in rows.groupby("speaker"):
        found, weights = summary.loc[speaker], own["speech_seconds"]
        mean = np.average(own["valence"], weights=weights)
        assert found["valence"] == pytest.approx(mean)
        assert found["valence_sd"] == pytest.approx(np.sqrt(np.cov(own["valence"], aweights=weights, ddof=0)))
        assert found["speech_seconds"] == pytest.approx(weights.sum())
        assert found["talk_share"] == pytest.approx((own["end"] - own["start"]).sum() / BOUNDS[-1])
        np.testing.assert_allclose(relative["relative_valence"][own.index], own["valence"] - mean)
    (whole,) = rows_of(predict("talk.wav", "--turns", "talk.csv", "--summary", "file")).itertuples()
    assert whole.activation == pytest.approx(np.average(rows["activation"], weights=rows["speech_seconds"]), abs=1e-6)
    twice = model.predict("talk.wav", turns=pd.concat([TURNS, TURNS]), summary="speaker")
    np.testing.assert_allclose(twice[["talk_seconds", "speech_seconds"]], summary[["talk_seconds", "speech_seconds"]])


def test_only_a_manifest_s_speakers_are_pooled_over_recordings(model, talk):
    shutil.copy("talk.wav", "other.wav")
    both = pd.concat([TURNS.assign(file=name) for name in ("talk.wav", "other.wav")])
    assert model.predict(["talk.wav", "other.wav"], turns=both, summary="speaker")["files"].tolist() == [1] * 4
    both.assign(group="g", topic=range(8)).to_csv("list.csv", index=False)
    pooled = model.predict("list.csv", summary="speaker")
    assert pooled[["files", "group"]].to_numpy().tolist() == [[2, "g"]] * 2
    assert pooled["topic"].isna().all()


@pytest.fixture
def archive(talk):
    for number in range(12):
        write(talk / f"archive/{number:02}.wav", CLIPS[number % 4][number:])
    return talk / "archive"


def test_a_rerun_scores_only_what_changed_or_failed(archive, monkeypatch):
    scored, score = [], Model.score
    monkeypatch.setattr(Model, "score", lambda *given, **named: scored.append(given[2].file) or score(*given, **named))
    (archive / "03.wav").write_text("not yet")
    predict("archive", "--out", "out.csv", status=1)
    scored.clear()
    for name in ("03", "07", "new"):
        write(archive / f"{name}.wav", CLIPS[0])
    predict("archive", "--out", "out.csv", "--relative-to", "speaker")
    predict("archive", "--out", "out.csv")
    assert scored == [f"archive/{name}.wav" for name in ("03", "07", "new")]
    assert (archive.parent / "out.csv").read_text() == predict("archive").stdout
    predict("archive", "--out", "out.csv", "--window", "1")
    assert (archive.parent / "out.csv").read_text() == predict("archive", "--window", "1").stdout


@given(st.floats(0, 1), st.binary(max_size=30))
def test_a_journal_survives_a_cut_at_any_byte(tmp_path_factory, share, rubbish):
    (path := tmp_path_factory.getbasetemp() / "journal").unlink(missing_ok=True)
    with Journal(path) as journal:
        for number in range(5):
            journal.add(f"k{number}", [number / 7, "é\n"])
    kept = path.read_bytes()[: int(share * path.stat().st_size)]
    path.write_bytes(kept + rubbish.replace(b"\n", b"\0\n"))
    with Journal(path) as journal:
        journal.add("new", 1)
    with Journal(path) as journal:
        wanted = [[number / 7, "é\n"] if number < kept.count(b"\n") else None for number in range(5)]
        assert [journal.get(key) for key in ("new", "k0", "k1", "k2", "k3", "k4")] == [1, *wanted]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_batch_goes_on(archive, stop):
    """The last recording is a pipe that waits, so that the run cannot end first."""
    entries = [f"u{path.stem} {path}\n" for path in sorted(archive.iterdir())]
    (archive / "wav.scp").write_text("".join(entries) + "z until test -e go; do sleep 0.05; done; cat talk.wav |\n")
    arguments = [*AFFECTMAP, "predict", "archive", "--out", "out.csv", "--jobs", "1"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, process_group=0) as running:
        while running.poll() is None and not any(path.stat().st_size for path in archive.parent.glob(".*/*/journal")):
            time.sleep(0.02)
        os.killpg(running.pid, stop)
        (archive.parent / "go").touch()
        assert "Traceback" not in running.stderr.read()
    assert running.returncode
    assert not (archive.parent / "out.csv").exists()
    assert "already done" in predict("archive", "--out", "out.csv").stderr
    assert (archive.parent / "out.csv").read_text() == predict("archive").stdout


@pytest.mark.parametrize("launcher", ["local", "slurm"])
def test_a_launcher_gives_the_same_table(archive, request, launcher):
    env, cmd = (request.getfixturevalue("slurm"), LAUNCHER) if launcher == "slurm" else ({}, "local")
    (archive / "it's JOB, $x.wav").write_text("not audio")
    turns = [f"{path.name};{times}" for times in ("0.5;1", "1;0", "0;1") for path in sorted(archive.iterdir())[1:]]
    (archive.parent / "turns.csv").write_text("\n".join(["file;start;end", *turns]))
    given = ["archive", "--turns", "turns.csv"]
    done = affectmap("predict", *given, "--out", "out.csv", "--cmd", cmd, "--nj", "2", env=env, status=1)
    assert "2 job(s)" in done.stderr
    assert (archive.parent / "out.csv").read_text() == predict(*given, status=1).stdout


def test_a_run_that_reads_nothing_keeps_the_earlier_table(talk):
    predict("talk.wav", "--out", "out.csv")
    earlier = (talk / "out.csv").read_text()
    (talk / "talk.wav").unlink()
    with pytest.raises(AffectmapError, match="is kept"):
        predict("talk.wav", "--out", "out.csv")
    assert (talk / "out.csv").read_text() == earlier


def test_a_loop_of_links_costs_one_row(model, archive):
    (archive / "loop.wav").symlink_to("loop.wav")
    (archive / "up").symlink_to(".")
    assert model.predict("archive")["status"].value_counts().to_dict() == {"ok": 12, "error": 1}


def test_a_list_of_arrays_is_a_batch(model):
    alike = [clip[:16000] for clip in CLIPS[:2]]
    for batch in (alike, CLIPS, iter(CLIPS), [clip.tolist() for clip in alike], pd.Series(CLIPS)):
        rows = model.predict(batch, RATE)
        assert rows["file"].tolist()[:2] == ["0", "1"]
        assert rows["valence"][1] == model.predict(CLIPS[1][: round(rows["end"][1] * RATE)], RATE)["valence"][0]
    for one in (CLIPS[0].tolist(), np.column_stack(alike[:1] * 2).tolist()):
        assert len(model.predict(one, RATE)) == 1


def test_bytes_and_file_objects(model, talk):
    wanted, data = model.predict("talk.wav", turns="talk.csv")[SCORES], (talk / "talk.wav").read_bytes()
    soundfile.write(flac := io.BytesIO(), np.concatenate(CLIPS), RATE, format="FLAC")
    with (talk / "talk.wav").open("rb") as opened:
        for audio in (data, bytearray(data), flac, opened):
            pd.testing.assert_frame_equal(model.predict(audio, turns=TURNS)[SCORES], wanted)
    pd.testing.assert_frame_equal(model.predict(np.concatenate(CLIPS), RATE, turns="talk.csv")[SCORES], wanted)
    assert model.predict([data, b"hello", "talk.wav"])["status"].tolist() == ["ok", "error", "ok"]
    with pytest.raises(AffectmapError, match="'rb'"):
        model.predict(io.StringIO("x"))


@pytest.mark.parametrize("kind", [np.int16, np.uint16, np.int64, np.float32])
def test_the_rate_may_be_a_numpy_number(model, kind):
    pd.testing.assert_frame_equal(model.predict(CLIPS[0], kind(22050)), model.predict(CLIPS[0], 22050))
    assert len(model.stream(kind(22050), window=0.5).push(CLIPS[0])) == len(CLIPS[0]) // 11025


def test_a_model_goes_to_another_process(model, talk):
    relative = model.relative_to(CLIPS[0], RATE)
    assert len(pickle.dumps(relative)) < 1000
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        found = [pool.submit(each.predict, "talk.wav").result() for each in (relative, model)]
    pd.testing.assert_frame_equal(found[0], relative.predict("talk.wav"))
    pd.testing.assert_frame_equal(found[1], model.predict("talk.wav"))


def test_embeddings_come_with_the_scores(model):
    rows = model.predict([*CLIPS[:2], np.zeros(RATE)], RATE, embeddings=True)
    wanted = package.Embedder(precision=model.precision, sample_rate=np.int16(RATE)).transform(CLIPS[:2])
    np.testing.assert_array_equal(np.stack(rows["embedding"][:2]), wanted)
    assert rows["embedding"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(("encoding", "subtype"), [("s16le", "PCM_16"), ("s24le", "PCM_24"), ("mulaw", "ULAW")])
def test_raw_samples_on_standard_input(model, encoding, subtype):
    from affectmap.audio.live import open_raw_stream

    stereo = np.column_stack([CLIPS[0], CLIPS[0] / 2])
    soundfile.write(raw := io.BytesIO(), stereo, RATE, subtype, "LITTLE", "RAW")
    wanted = soundfile.read(io.BytesIO(raw.getvalue()), samplerate=RATE, channels=2, subtype=subtype, format="RAW")[0]
    sound = open_raw_stream(io.BufferedReader(io.BytesIO(raw.getvalue()), 1001), RATE, 2, encoding)
    np.testing.assert_array_equal(np.concatenate(list(sound.blocks)), wanted)
    if encoding == "s16le":
        rows = rows_of(affectmap("predict", "-", "--rate", RATE, "--channels", 2, "--window", 9, input=raw.getvalue()))
        assert rows["valence"].tolist() == pytest.approx(model.predict(wanted, RATE)["valence"].tolist(), abs=1e-6)


@pytest.mark.parametrize("stop", ["close", "interrupt"])
def test_a_closed_pipe_or_ctrl_c_gives_no_traceback(stop):
    samples = (np.concatenate(CLIPS)[: 2 * RATE] * 32768).astype("<i2").tobytes()
    arguments = [*AFFECTMAP, "predict", "-", "--rate", str(RATE), "--window", "1", "--format", "jsonl"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as live:
        os.write(live.stdin.fileno(), samples[: 2 * RATE])
        assert json.loads(live.stdout.readline())["end"] == 1
        if stop == "close":
            live.stdout.close()
            os.write(live.stdin.fileno(), samples[2 * RATE :])
        else:
            live.send_signal(signal.SIGINT)
        assert live.stderr.read().strip() in (b"", b"affectmap: interrupted.")
    assert live.returncode == (141 if stop == "close" else 130)


def test_what_the_speech_command_writes_reads_back(model, talk):
    quiet = np.zeros(len(CLIPS[1]) + RATE // 2, np.float32)
    sides = np.concatenate([CLIPS[0], quiet]), np.concatenate([np.zeros(len(CLIPS[0]) + RATE // 2), CLIPS[1]])
    call = write(talk / "my-call (2).wav", np.column_stack(sides))
    for form in ("rttm", "segments"):
        (talk / form).write_text(CliRunner().invoke(speech_command, [str(call), "--format", form]).stdout)
        assert model.predict(call, turns=form, summary="speaker")["channel"].tolist() == [1, 2]


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3"])
def test_a_cut_recording_gets_an_error_after_its_good_rows(model, talk, suffix):
    path = write(talk / f"long.{suffix}", np.tile(np.pad(CLIPS[3], (0, RATE)), 12))
    whole = model.predict(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    rows = model.predict(path)
    assert rows["status"].tolist()[-1] == "error"
    pd.testing.assert_frame_equal(rows[:10], whole[:10])


def test_the_shared_cases(model, shared, monkeypatch):
    folder = shared / "cases/turns"
    tables = [
        model.predict(folder / "interview.flac", turns=folder / f"interview.{suffix}")
        for suffix in ("TextGrid", "srt", "vtt", "json", "txt", "csv")
    ]
    for table in tables:
        assert table["speaker"].tolist() == ["Interviewer", "Client"] * 6
        np.testing.assert_allclose(table[["start", "end"]], tables[0][["start", "end"]], atol=1.1e-3)
    monkeypatch.chdir(shared / "cases/containers")
    assert model.predict("wav_ark")["status"].tolist() == ["ok"]
