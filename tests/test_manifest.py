import pytest

from affectmap.corpora import table
from affectmap.corpora.manifest import read_manifest
from affectmap.corpora.reading import read_corpus
from affectmap.errors import AffectmapError

CLEAN = "file,speaker,emotion,activation,valence\na.wav,anna,angry,4.5,1.5\nb c.wav,ben,sad,2,2.25\n"
AS_SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
    "quoted decimal commas": CLEAN.replace("4.5", '"4,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title rows": "Ratings, round 2\nexported today,,,,\n\n" + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "case and padding": CLEAN.replace("file,speaker", " FILE , Speaker ").replace("angry", " Anger "),
    "arousal": CLEAN.replace("activation", "Arousal"),
    "unknown and empty columns": "".join(
        f",{line},{'notes' if 'file' in line else 'x'},\n" for line in CLEAN.splitlines()
    ),
    "another scale": "file,speaker,emotion,activation,valence,scale\na.wav,anna,angry,.75,-.75,-1..1\n"
    "b c.wav,ben,sad,-.5,-.375,-1..1\n",
}


def read(folder, text):
    (folder / "manifest.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_manifest(folder / "manifest.csv")


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, form):
    found = read(tmp_path, AS_SAVED[form]).utterances
    assert [(each.file, each.speaker, each.emotion, each.activation, each.valence) for each in found] == [
        (str(tmp_path / "a.wav"), "anna", "angry", 4.5, 1.5),
        (str(tmp_path / "b c.wav"), "ben", "sad", 2, 2.25),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("4.5", "6"), "line 2, column 'activation': 6 is outside the scale 1..5"),
        ("title\n" + CLEAN.replace("2.25", "high"), "line 4, column 'valence': 'high' is not a number"),
        (CLEAN.replace("4.5", "4,5"), "line 2: 6 cells under 5 headings"),
        (CLEAN.replace("file", "clip"), "no header with a 'file' column"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("anna", "änna").encode("latin-1"), "UTF-8"),
        ("file,start,end\na.wav,3,2\n", "line 2, column 'end'"),
        ("file\n", "lists no recordings"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(AffectmapError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("end", ["1205.5", "1,205.5", "1.205,5", "1\xa0205,5", "20:05.5"])
def test_times_as_spreadsheets_show_them(tmp_path, end):
    assert read(tmp_path, f"file;end\na.wav;{end}\n").utterances[0].end == 1205.5


def test_a_misspelt_emotion_is_reported_and_is_no_class(tmp_path):
    corpus = read(tmp_path, CLEAN.replace("angry", "agnry"))
    assert corpus.utterances[0].emotion == ""
    assert "'agnry' (1)" in corpus.notes[0]


def test_ids_are_unique_and_sort_like_their_speakers(tmp_path):
    read(tmp_path, "file,speaker\nx/2.wav,1\nx/1.wav,13\ny/2.wav,1\nz/2.wav,1-a\nx/2.wav,1\n")
    corpus = read_corpus("mine", tmp_path)
    ids = [each.id for each in corpus.utterances]
    assert ids == sorted(set(ids), key=str.encode)
    assert [each.speaker for each in corpus.utterances] == ["1", "1", "13", "1-a"]
    assert [each.status for each in corpus.skipped] == ["duplicate"]


def test_too_many_rows_are_refused(tmp_path):
    with pytest.raises(AffectmapError, match="more than 2,000,000 rows"):
        read(tmp_path, "file\n" + "a\n" * (table.MOST_ROWS + 200))
