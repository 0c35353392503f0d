"""Reading turns from each tool's format, and pairing them with recordings. No audio is read."""

import json
import re
import shutil
import subprocess
import unicodedata
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectmap.errors import AffectmapError
from affectmap.prediction.inputs import Input
from affectmap.prediction.turns.formats import read_turns
from affectmap.prediction.turns.pairing import with_turns

pytestmark = pytest.mark.quick

TURNS = [(0.5, 2.0, "Åsa", 'So: "why?"'), (2.25, 3.5, "Dr. Bo", "No"), (61.0, 3723.125, "Åsa", "A & B")]
WITHOUT_TEXT = [(*turn[:3], "") for turn in TURNS]


def clock(seconds, mark):
    return f"{int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}".replace(".", mark)


def textgrid(tiers):
    """The short form."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, 4000, "<exists>", len(tiers)]
    for name, intervals in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, 4000, len(intervals)]
        lines += [
            each for start, end, label in intervals for each in (start, end, '"' + label.replace('"', '""') + '"')
        ]
    return "\n".join(map(str, lines))


def elan(header=""):
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{number}" TIME_VALUE="{round(1000 * time)}"/>'
        for number, time in enumerate(time for turn in TURNS for time in turn[:2])
    )

    def tier(name, speaker):
        annotations = "".join(
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="ts{2 * n}" '
            f'TIME_SLOT_REF2="ts{2 * n + 1}"><ANNOTATION_VALUE>{turn[3].replace("&", "&amp;")}</ANNOTATION_VALUE>'
            "</ALIGNABLE_ANNOTATION></ANNOTATION>"
            for n, turn in enumerate(TURNS)
            if turn[2] == speaker
        )
        return f'<TIER TIER_ID="{name}" PARTICIPANT="{speaker}" LINGUISTIC_TYPE_REF="t">{annotations}</TIER>'

    return (
        '<ANNOTATION_DOCUMENT VERSION="3.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
        f'xsi:noNamespaceSchemaLocation="EAFv3.0.xsd"><HEADER>{header}</HEADER><TIME_ORDER>{slots}</TIME_ORDER>'
        f"{tier('tx@A', 'Åsa')}{tier('tx@B', 'Dr. Bo')}"
        '<TIER TIER_ID="english" PARENT_REF="tx@B" LINGUISTIC_TYPE_REF="t"><ANNOTATION>'
        '<REF_ANNOTATION ANNOTATION_ID="a9" ANNOTATION_REF="a1"><ANNOTATION_VALUE>Nope</ANNOTATION_VALUE>'
        "</REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"
    )


def cues(mark, text):
    return "".join(
        f"{n}\n{clock(turn[0], mark)} --> {clock(turn[1], mark)}\n{text.format(*turn[2:])}\n\n"
        for n, turn in enumerate(TURNS, 1)
    )


def lines(pattern):
    return "".join(pattern.format(*turn, duration=turn[1] - turn[0]) + "\n" for turn in TURNS)


BY_SPEAKER = {name: [(*turn[:2], turn[3]) for turn in TURNS if turn[2] == name] for name in ("Åsa", "Dr. Bo")}
FILES = {
    "tiers.TextGrid": (textgrid(BY_SPEAKER), TURNS),
    "lone.TextGrid": (textgrid({"Mary": [turn[:3] for turn in TURNS], "empty": []}), WITHOUT_TEXT),
    "a.eaf": (elan(), TURNS),
    "names.srt": (cues(",", "{}: <i>{}</i>"), TURNS),
    "whisperx.srt": (cues(",", "[{}]: {}"), TURNS),
    "voices.vtt": ("WEBVTT\n\nNOTE a: b\n\n" + cues(".", "<v.loud {}><00:00:01.000>{}</v>\n\nNOTE c"), TURNS),
    "zoom.vtt": ("WEBVTT\n\n" + cues(".", "{}: {}"), TURNS),
    "a.json": (
        json.dumps({"segments": [dict(zip(("start", "end", "speaker", "text"), turn, strict=True)) for turn in TURNS]}),
        TURNS,
    ),
    "audacity.txt": (lines("{0}\t{1}\t{2}\n\\\t100.0\t900.0"), WITHOUT_TEXT),
    "a.rttm": (";; made\n" + lines("SPEAKER call 1 1 {0} {duration} <NA> <NA> {2} 0.9 <NA>"), WITHOUT_TEXT),
    "a.csv": ("Calls\n\nOnset;Dur;Speaker;Transcript\n" + lines("{0};{duration};{2};{3}").replace(".5", ",5"), TURNS),
    "praat.tsv": ("tmin\ttier\ttext\ttmax\n" + lines("{0}\t{2}\t{3}\t{1}"), TURNS),
}


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def read(path, *tiers):
    return [(turn.start, turn.end, turn.speaker, turn.text) for turn in read_turns(path, tiers).turns]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_turns(tmp_path, name):
    text, wanted = FILES[name]
    assert read(saved(tmp_path, name, text)) == wanted
    assert read(saved(tmp_path, name, text.replace("\n", "\r\n"), "utf-8-sig")) == wanted
    assert read(saved(tmp_path, "no suffix", text)) == wanted


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "try ISO Latin-1, then UTF-16"])
def test_textgrids_as_praat_saves_them(tmp_path, encoding):
    script = f'''Text writing preferences: "{encoding}"
        Create TextGrid: 0, 9, "Åsa Bo bell", "bell"
        Insert boundary: 1, 0.00005
        Insert boundary: 1, 2
        Set interval text: 1, 2, "item [1]: ""så""" + newline$ + "xmin = -1e-05"
        Set interval text: 2, 1, "ja"
        Insert point: 3, 1, "ding"
        Save as text file: "long.TextGrid"
        Save as short text file: "short.TextGrid"
        Save as binary file: "binary.TextGrid"'''
    subprocess.run(["praat", "--no-pref-files", "--run", saved(tmp_path, "make.praat", script)], check=True)
    for form in ("long", "short", "binary"):
        wanted = [(0, 9, "Bo", "ja"), (0.00005, 2, "Åsa", 'item [1]: "så"\nxmin = -1e-05')]
        assert read(tmp_path / f"{form}.TextGrid") == wanted


def test_a_cut_textgrid_is_refused(tmp_path):
    with pytest.raises(AffectmapError, match="not a whole TextGrid"):
        read(saved(tmp_path, "a.TextGrid", textgrid(BY_SPEAKER)[:-12]))


def test_tiers_can_be_chosen(tmp_path):
    tiers = {"Ann": [(0, 1, "x"), (2, 3, "x")], "who": [(0, 1, "A"), (1, 2, "B"), (2, 3, "A")]}
    path = saved(tmp_path, "a.TextGrid", textgrid(tiers))
    assert read(path, "Ann") == [(0, 1, "Ann", "x"), (2, 3, "Ann", "x")]
    assert [turn[2] for turn in read(path, "who")] == ["A", "B", "A"]
    assert read(saved(tmp_path, "a.eaf", elan()), "english") == [(2.25, 3.5, "english", "Nope")]
    with pytest.raises(AffectmapError, match="Choose from: Ann, who"):
        read(path, "Bo")


def test_a_transcript_s_words_are_not_speakers(tmp_path):
    said = ["yes", "I said: never again, not ever, no", "yes", "Listen: no", "well"]
    path = saved(tmp_path, "a.TextGrid", textgrid({"Ann": [(n, n + 1, text) for n, text in enumerate(said)]}))
    assert [turn[2:] for turn in read(path)] == [("Ann", text) for text in said]
    subtitles = "".join(f"{n}\n{clock(n, ',')} --> {clock(n + 1, ',')}\n{text}\n\n" for n, text in enumerate(said))
    assert [turn[2:] for turn in read(saved(tmp_path, "a.srt", subtitles))] == [("", text) for text in said]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "start\tend\ttext\n500\t2000\tyes\n"),
        ("cpp.json", '{"transcription": [{"offsets": {"from": 500, "to": 2000}, "text": " yes"}]}'),
        ("pipeline.json", '{"chunks": [{"timestamp": [0.5, 2.0], "text": " yes"}]}'),
        ("a.vtt", "WEBVTT\n\n00:00.500 --> 00:02.000 align:start\nyes\n"),
    ],
)
def test_whisper_s_other_outputs(tmp_path, name, text):
    assert read(saved(tmp_path, name, text)) == [(0.5, 2, "", "yes")]


@pytest.mark.parametrize(
    ("fields", "channels"),
    [("1 1", [None, None]), ("0 0", [None, None]), ("1 2", [1, 2]), ("1 0", [2, 1]), ("B A", [2, 1]), ("2 2", [2, 2])],
)
def test_rttm_channels(tmp_path, fields, channels):
    text = "".join(f"SPEAKER a {field} 0 1 <NA> <NA> Speaker {n} <NA> <NA>\n" for n, field in enumerate(fields.split()))
    turns = read_turns(saved(tmp_path, "a.rttm", text)).turns
    assert [(turn.speaker, turn.channel) for turn in turns] == [("Speaker 0", channels[0]), ("Speaker 1", channels[1])]


def test_segments_count_channels_from_zero(tmp_path):
    saved(tmp_path, "text", "ann-1 hello there\n")
    turns = read_turns(saved(tmp_path, "segments", "ann-1 a 0 1.5 1\nbo-1 a 2 -1 0\n")).turns
    found = [(turn.speaker, turn.end, turn.channel, turn.text) for turn in turns]
    assert found == [("ann", 1.5, 2, "hello there"), ("bo", None, 1, "")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.rttm", "SPEAKER a 1 0 1 <NA> <NA> A\nSPEAKER a 1 1 -0.2 <NA> <NA> B", "line 2: .* duration is negative"),
        ("a.rttm", "SPEAKER a 1 0 1 <NA> <NA> A\nSPEAKER a 1 1", "line 2: .* eight fields"),
        ("a.csv", "start,end\n0,1\nsoon,2", "line 3, column 'start'"),
        ("a.csv", "start,end\n0,1\n,2", "line 3: a turn needs a start and an end"),
        ("a.csv", "start,end\n0,1\n1,", "line 3: a turn needs a start and an end"),
        ("a.srt", "1\n00:00:00,000 --> 00:00:01,000\na\n\n2\n00:00:0x --> 00:00:03,000\nb\n", "cue 2"),
        ("a.json", '[{"start": 0, "end": 1}, {"start": 1, "end": null}]', "segment 2"),
        ("a.txt", "0\t1\ta\n3\t2\tb\n", "line 2: .* negative"),
        ("segments", "a-1 a 0 1\na-2 a 1 x\n", "line 2"),
    ],
)
def test_one_bad_turn_costs_one_row(tmp_path, name, text, cause):
    good, bad = sorted(with_turns([Input("a.wav")], saved(tmp_path, name, text)), key=lambda each: bool(each.fault))
    assert (good.start, good.end, good.fault) == (0, 1, None)
    assert bad.fault.status == "error"
    assert re.search(cause, str(bad.fault))


def test_a_table_with_no_ends_is_refused(tmp_path):
    with pytest.raises(AffectmapError, match="'end' or 'duration'"):
        read(saved(tmp_path, "a.csv", "start,speaker\n0,a\n4,b\n"))


def test_elan_s_clock_may_start_inside_the_recording(tmp_path):
    media = '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/{}" MIME_TYPE="unknown" TIME_ORIGIN="{}"/>'
    path = saved(tmp_path, "a.eaf", elan(media.format("cam.mp4", 9000) + media.format("my%20mic.wav", 1500)))
    assert with_turns([Input("my mic.wav")], path)[0].span == (2, 3.5)


def test_turns_in_memory():
    table = pd.DataFrame(TURNS, columns=["Start", "end", "speaker", "text"])
    as_deltas = table.assign(Start=pd.to_timedelta(table["Start"], "s")).set_index(["Start", "end"])
    for turns in (TURNS, table, as_deltas, table.to_dict("records"), table.itertuples(index=False)):
        assert [(*each.span, each.speaker, each.text) for each in with_turns([Input("a.wav")], turns)] == TURNS
    assert [each.span for each in with_turns([Input("a.wav")], np.array([[0, 1.5], [2, 3]]))] == [(0, 1.5), (2, 3)]
    with pytest.raises(AffectmapError, match="a turn is"):
        with_turns([Input("a.wav")], (0, 1))


def paired(tmp_path, recordings, turns):
    """The speaker that each recording got, or the status of its row."""
    inputs = [Input(str(saved(tmp_path, name, ""))) for name in recordings]
    return [each.fault.status if each.fault else each.speaker for each in with_turns(inputs, turns)]


def test_a_folder_pairs_by_name(tmp_path, capsys):
    composed, decomposed = (unicodedata.normalize(form, "Jäger 1") for form in ("NFC", "NFD"))
    for name in ("p1/talk.csv", "p2/talk.csv", f"{composed}.csv", "a.1.wav.csv", "a.1.wav.txt", "spare.csv"):
        saved(tmp_path, f"turns/{name}", f"start,end,speaker\n0,1,{name}\n")
    saved(tmp_path, "turns/film.en.srt", cues(",", "{}: {}").partition("\n\n")[0])
    saved(tmp_path, "turns/broken.TextGrid", "x")
    recordings = ["p2/talk.wav", "p1/talk.m4a", "p3/talk.wav", f"{decomposed}.WAV", "a.1.wav", "film.mp4", "broken.wav"]
    wanted = ["p2/talk.csv", "p1/talk.csv", "no_speech", f"{composed}.csv", "a.1.wav.csv", "Åsa", "error"]
    assert paired(tmp_path, recordings, tmp_path / "turns") == wanted
    assert "spare" in capsys.readouterr().err


def test_a_name_that_fits_two_recordings_is_used_for_neither(tmp_path):
    path = saved(tmp_path, "all.rttm", "SPEAKER a 1 0 1 <NA> <NA> A\nSPEAKER my_b 1 0 1 <NA> <NA> B\n")
    assert paired(tmp_path, ["x/a.wav", "y/a.wav", "my b.wav", "c.wav"], path) == ["error", "error", "B", "no_speech"]


def test_turns_for_another_recording_are_refused(tmp_path):
    with pytest.raises(AffectmapError, match=r"another recording \(b\)"):
        paired(tmp_path, ["a.wav"], saved(tmp_path, "a.rttm", "SPEAKER b 1 0 1 <NA> <NA> A\n"))
    path = saved(tmp_path, "b.csv", "start,end,speaker\n0,1,A\n")
    assert paired(tmp_path, ["a.wav"], path) == ["A"]
    assert paired(tmp_path, ["a.wav", "b.wav"], path) == ["no_speech", "A"]
    assert paired(tmp_path, ["a.wav"], saved(tmp_path, "nobody.rttm", "")) == ["no_speech"]


@pytest.mark.parametrize("name", FILES)
def test_damage_ends_in_turns_or_a_clear_error(tmp_path, name):
    pieces = st.sampled_from([b"", b"\n", b" ", b'"', b"-1", b"nan", b"1e999", b"9" * 400, b"\xff", b"<", b"-->", b"["])

    @given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), pieces), min_size=1, max_size=3))
    def check(edits):
        data = FILES[name][0].encode()
        for place, removed, added in edits:
            data = data[: (at := int(place * len(data)))] + added + data[at + removed :]
        (tmp_path / name).write_bytes(data)
        with suppress(AffectmapError):
            for turn in read_turns(tmp_path / name).turns:
                assert turn.fault or turn.end is None or 0 <= turn.start < turn.end < 1e7

    check()
