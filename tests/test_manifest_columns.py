"""Times, raters, ids and other columns of a manifest, as people write them."""

import datetime
import unicodedata

import openpyxl
import pytest

from affectmap.corpora.manifest import read_manifest, read_timed_sheet
from affectmap.corpora.reading import read_corpus
from affectmap.corpora.spelling import id_key
from affectmap.corpora.times import TimeColumns
from affectmap.errors import AffectmapError

pytestmark = pytest.mark.quick


def read(folder, text, name="manifest.csv", **options):
    (folder / name).write_text(text.replace(" / ", "\n") + "\n")
    return read_manifest(folder / name, **options)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("start,stop", "1.5,3.25"),
        ("Begin,Finish", "1.5,3.25"),
        ("onset,offset", "1.5,3.25"),
        ("offset,duration", "1.5,1.75"),
        ("start_sec,dur", "1.5,1.75"),
        ("startTime,endTime", "0:01.5,00:00:03.250"),
        ("tmin,tmax", "1.5,3.25"),
        ("from,to", "1.5 s,3250ms"),
        ("Start (ms),End [ms]", "1500,3250"),
        ("segment_start,end,duration", "1.5,3.25,1.8"),
        ("start,end", "0 days 00:00:01.500000,0 days 00:00:03.250000"),
        ("Begin Time - hh:mm:ss.ms,Begin Time - ss.msec,End Time - msec", "00:00:01.500,1.5,3250"),
        ("start,end,time,reaction_time,start_date,file_duration", "1.5,3.25,2,0.4,2024-01-02,60"),
    ],
)
def test_times_under_any_heading(tmp_path, headings, cells):
    assert read(tmp_path, f"file,{headings} / a.wav,{cells}").utterances[0].span == (1.5, 3.25)
    (tmp_path / "turns.csv").write_text(f"{headings}\n{cells}\n")
    sheet = read_timed_sheet(tmp_path / "turns.csv")
    assert TimeColumns(sheet).of(sheet.rows[0]) == (1.5, 3.25)


def test_audformat_whole_files(tmp_path):
    assert read(tmp_path, "file,start,end / a.wav,0 days,NaT").utterances[0].span == (0, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,time / a.wav,1.5", "column 'time': it looks like a time"),
        ("file,Timestamp / a.wav,0:01-0:03", "column 'Timestamp': it looks like a time"),
        ("file,start,word_end / a.wav,1,2", "column 'word_end': it looks like a time"),
        ("file,start_sample,end_sample / a.wav,0,16000", "column 'start_sample': it looks like a time"),
        ("file,offset / a.wav,1.5", "may be a start or an end"),
        ("file,start,end,duration / a.wav,1,2,5.0", "line 2, column 'duration': it gives 6 s"),
        ("file;end_ms / a.wav;1,850", "may or may not mark thousands"),
        ('file\tend\ttext / a.wav\t1\t"Go away / b.wav\t2\tno', "line 2: .* quote"),
        ('file,end,text / a.wav,1,"Go away / b.wav,2,please" / c.wav,3,x', "line 2: .* quote"),
        ('file,end,text / a.wav,1,x / b.wav,2,"no', "line 3: .* quote"),
        ("file,valence_before / a.wav,2", "column 'valence_before': it looks like a rating"),
        ("file,arousal,valance / a.wav,2,2", "column 'valance': it looks like a rating"),
        ("file,aro / a.wav,2", "column 'aro': it looks like a rating"),
        ("file,arousal,activation / a.wav,2,3", "line 2, column 'activation'"),
        ("file,valence,valence_r2 / a.wav,2.0,3", "not the mean of the other valence columns"),
        ("file,valence / a.wav,2 / b.wav,2 / ./a.wav,3", "line 4, column 'valence': line 2 lists the same clip"),
        ("file,speaker,rater / a.wav,x,1 / a.wav,y,2", "line 3, column 'speaker': line 2 lists the same clip"),
        ("file,rater,valence / a.wav,r1,2 / a.wav,,3", "line 3, column 'rater': it is empty"),
        ("file,speaker / a.wav,x / b.wav, / c.wav,NA", "column 'speaker': it is empty in lines 3, 4"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, message):
    with pytest.raises(AffectmapError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "file,rater,arousal,valence / a.wav,ann,4,1 / b.wav,ann,2,3 / a.wav,bo,5,2 / b.wav,Bo,1,",
        "file,arousal_r1,arousal_r2,valence_r1,valence_r2 / a.wav,4,5,1,2 / b.wav,2,1,3,",
        "File;Arousal R1;Valence R1;Arousal R2;Valence R2 / a.wav;4;1;5;2,0 / b.wav;2;3;1;NA",
        "file,rater1_arousal,rater2_arousal,valence1,valence2 / a.wav,4,5,1,2 / b.wav,2,1,3,",
        "file,a1_A,a1_V,a2_A,a2_V / a.wav,4,1,5,2 / b.wav,2,3,1,",
        "file,arousal_r1 (5..1),arousal_r2 (1-9),valence_r1,valence_r2,valence_mean,valence_sd"
        " / a.wav,2,9,1,2,1.5,.7 / b.wav,4,1,3,,3,",
    ],
)
def test_raters_by_row_or_by_column_are_averaged(tmp_path, text):
    corpus = read(tmp_path, text)
    assert [(each.activation, each.valence) for each in corpus.utterances] == [(4.5, 1.5), (1.5, 3)]
    assert sorted(given["activation"] for given in corpus.utterances[0].raters.values() if "activation" in given) == [
        4,
        5,
    ]
    assert corpus.skipped == []


def test_raters_vote_on_the_emotion_and_each_counts_once(tmp_path):
    rows = "a.wav,1,sad,1 / a.wav,1,angry,2 / a.wav,2,anger,4.5 / b.wav,1,sad,1 / b.wav,2,happy,1"
    first, second = read(tmp_path, f"file,rater,emotion,valence / {rows}").utterances
    assert (first.emotion, first.valence, second.emotion) == ("angry", 3, "")


def test_spellings_of_an_id():
    for spellings in ("1|01|1.0|'001|1,0", "Zoë|ZOE\u0308", "spk_1|Spk 01|spk-1|spk1"):
        assert len(set(map(id_key, spellings.split("|")))) == 1
    distinct = ["1_2", "12", "1.2", "1.20", "10", "1", "0", "a", "ä"]
    assert len(set(map(id_key, distinct))) == len(distinct)


def test_other_columns_and_text_are_carried_as_written(tmp_path):
    text = 'file,Condition,text,emotion,valence,to / a.wav,A,"Yes, / no",Anger,2,bo / b.wav,,"yes, no",,x,ann'
    first, second = read(tmp_path, text, with_ratings=False).utterances
    assert (first.text, second.text) == ("Yes,\nno", "yes, no")
    assert first.extras == {"Condition": "A", "emotion": "Anger", "valence": "2", "to": "bo"}
    assert read(tmp_path, text.replace(",x,", ",,")).utterances[1].extras == {"Condition": "", "to": "ann"}


def test_a_cell_of_several_lines_may_stand_before_the_file(tmp_path):
    assert read(tmp_path, 'start,text,file / 0,"two / lines",a.wav').utterances[0].text == "two\nlines"


def test_own_labels_are_classes_and_are_reported(tmp_path):
    corpus = read(tmp_path, "file,emotion / a.wav,Proud / b.wav,proud / c.wav,?")
    assert [each.emotion for each in corpus.utterances] == ["proud", "proud", ""]
    assert "'proud' (2)" in corpus.notes[0]


def test_a_plain_list_and_either_unicode_form(tmp_path):
    stored = tmp_path / unicodedata.normalize("NFD", "bär") / "ö, 1.wav"
    stored.parent.mkdir()
    stored.touch()
    listed = read(tmp_path, "# takes / bär/o\u0308, 1.wav /  / b.flac", "files.txt").utterances
    assert [each.file for each in listed] == [str(stored), str(tmp_path / "b.flac")]


def test_a_workbook_with_a_title_merged_cells_and_typed_times(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("ratings")
    end = datetime.timedelta(seconds=61.5)
    for cells in (["Round 2"], [], ["File", "Speaker", "Valence", "End"], ["a.wav", 7, 2.5, end], ["b.wav", None, 3]):
        sheet.append(cells)
    sheet.merge_cells("B4:B5")
    book.save(tmp_path / "manifest.xlsx")
    found = read_corpus("mine", tmp_path).utterances
    assert [(each.speaker, each.valence, each.end) for each in found] == [("7", 2.5, 61.5), ("7", 3, None)]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "manifest.xlsx")
    with pytest.raises(AffectmapError, match="several sheets"):
        read_corpus("mine", tmp_path)
    (tmp_path / "manifest.xlsx").write_text("file\na.wav\n")
    with pytest.raises(AffectmapError, match="cannot be read as a workbook"):
        read_corpus("mine", tmp_path)


@pytest.mark.parametrize(("dimension", "high", "low"), [("activation", "angry", "bored"), ("valence", "happy", "sad")])
def test_a_reversed_scale_stops_a_manifest_and_a_data_directory(tmp_path, dimension, high, low):
    rows = [(f"u{number}", *((high, 1.5), (low, 4))[number % 2]) for number in range(8)]
    listed = " / ".join(f"{key}.wav,{emotion},{rating}" for key, emotion, rating in rows)
    (data := tmp_path / "data").mkdir()
    for name, column in (("wav.scp", 0), ("utt2emotion", 1), (f"utt2{dimension}", 2)):
        (data / name).write_text("".join(f"{row[0]} {row[column]}\n" for row in rows))
    read(tmp_path, f"file,emotion,{dimension} / {listed}")
    for folder in (tmp_path, data):
        with pytest.raises(AffectmapError, match=f"{high} is rated below {low} in {dimension}"):
            read_corpus("mine", folder)
    read(tmp_path, f"file,emotion,{dimension} (5..1) / {listed}")
    assert getattr(read_corpus("mine", tmp_path).utterances[0], dimension) == 4.5
