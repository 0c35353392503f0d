"""A write-up's tables, figures and names, with no browser."""

import csv
import io
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectmap.errors import AffectmapError
from affectmap.report import paper_tables
from affectmap.report.blocks import Table
from affectmap.report.document import Document
from affectmap.report.explorer import explorer, scores_in
from affectmap.report.latex import latex
from affectmap.report.names import folder_hider, short_names
from affectmap.report.recording_figures import recordings_map, timelines, write_plot
from tests.support.pages import compile_tables, made_up_row, made_up_table, needs_latex

WORDS = r"a WWWW mmmm speaker msp-improv d′ α 50% a_b R&D {x} $5 #1 ~^ \input <b> [1] *x --nj Åse Łódź 张".split()


def any_table(random, name):
    def words(most):
        return " ".join(random.choice(WORDS, random.integers(0, most + 1)))

    kinds = [
        lambda: random.normal(0, 10.0 ** random.integers(-1, 4)),
        lambda: paper_tables.with_interval(*random.normal(size=3)),
        lambda: words(2),
        lambda: words(20),
        lambda: "/".join(random.choice(WORDS, random.integers(1, 14))),
    ]
    length, groups = random.choice([1, 6, 70]), [words(3) * (n > 0) for n in range(6)]
    columns = {
        (groups[n // 3], f"{words(4)} {n}"): [kind() for _ in range(length)]
        for n, kind in enumerate(random.choice(kinds, random.integers(1, 17)))
    }
    return Table.of(name, words(40), pd.DataFrame(columns))


@needs_latex
@pytest.mark.parametrize("options", ["a4paper", "a4paper,12pt", "twocolumn"])
def test_any_table_fits_the_page(tmp_path, options):
    random, files = np.random.default_rng(len(options)), [tmp_path / f"t{n}.tex" for n in range(8)]
    for file in files:
        file.write_text(latex(any_table(random, file.stem)), encoding="utf-8")
    assert compile_tables(tmp_path, files, options) == []


@needs_latex
def test_a_table_in_parts_loses_no_cell_and_keeps_one_number(tmp_path):
    cells = pd.DataFrame(np.arange(1000, 1000 + 60 * 20).reshape(60, 20), columns=[f"c{n}" for n in range(20)])
    (file := tmp_path / "t.tex").write_text(latex(Table.of("t", "Many.", cells, number="Table 3")))
    assert compile_tables(tmp_path, [file]) == []
    text = subprocess.check_output(["pdftotext", tmp_path / "article.pdf", "-"], text=True)
    assert set(map(int, re.findall(r"\d{4}", text))) == set(cells.to_numpy().flat)
    assert set(re.findall(r"Table \d.*", text)) == {"Table 1: Many.", "Table 1: Continued."}


@needs_latex
def test_table_2_is_the_paper_s_matrix_in_one_piece(tmp_path):
    published = paper_tables.published("table2").assign(protocol="random")
    table = Table.of("table2", "", paper_tables.table2(published.sample(frac=1, random_state=0)))
    assert table.spans == [(name, 2) for name in ("", "iemocap", "msp-improv", "vam", "mix3", "mix2")]
    assert [row[:2] for row in table.rows[:3]] == [["iemocap", "val"], ["iemocap", "act"], ["msp-improv", "val"]]
    assert table.rows[2][2:] == "0.375 0.713 0.610 0.510 -0.031 0.723 0.441 0.623 0.460 0.616".split()
    beside = paper_tables.table2_beside_published(published.assign(ccc=published["ccc"] + 0.02))
    assert beside.iloc[0, 2:4].tolist() == ["0.631 (+0.020)", "0.573 (+0.000)"]
    (file := tmp_path / "t.tex").write_text(latex(table))
    assert file.read_text().count(r"\begin{tabular}") == 1
    assert compile_tables(tmp_path, [file]) == []


def test_a_table_s_csv_keeps_numbers_as_numbers_and_text_as_text():
    table = Table.of("t", "", pd.DataFrame({("", "who"): ["=1+1", "a,b"], ("valence", "CCC"): [-0.25, -1e-9]}))
    wanted = [["who", "valence CCC"], ["'=1+1", "-0.250"], ["a,b", "0.000"]]
    assert list(csv.reader(io.StringIO(table.csv()))) == wanted


def test_a_heading_with_nothing_under_it_is_left_out(tmp_path):
    document = Document("Title")
    for heading, rows in (("Empty", []), ("Full", [1]), ("Last", [])):
        document.heading(heading)
        document.table(heading, "", pd.DataFrame({"n": rows}))
    document.save(tmp_path)
    assert re.findall("^## (.*)", (tmp_path / "RESULTS.md").read_text(), re.MULTILINE) == ["Full"]


@given(st.sets(st.lists(st.sampled_from("ab"), min_size=1, max_size=4).map("/".join), min_size=1), st.booleans())
def test_short_names_differ_and_end_their_paths(paths, is_absolute):
    names = short_names(f"{'/home/me/' * is_absolute}{path}" for path in paths)
    assert len(set(names.values())) == len(paths)
    assert all(f"/{path}".endswith(f"/{name}") and "me" not in name for path, name in names.items())


def test_a_name_has_no_more_folders_than_it_needs():
    files = ["/x/one/a/take1.flac", "/y/two/b/take1.flac", "/y/two/b/take2.flac", "sox /x/c.sph -t wav - |"]
    assert list(short_names(files).values()) == ["a/take1.flac", "b/take1.flac", "take2.flac", "sox c.sph -t wav - |"]


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("expected in /mnt/my corpora/vam; see https://a.org/b/c", "expected in vam; see https://a.org/b/c"),
        ("'/home/o'hara, jo/work/model' (abc)", "'model' (abc)"),
        ("/u/jo/a.wav", "a.wav"),
        ("a 90/10 split, and/or 0.36 / 0.48, /a/ or /i/.", "a 90/10 split, and/or 0.36 / 0.48, /a/ or /i/."),
    ],
)
def test_folders_are_cut_from_text(text, hidden):
    assert folder_hider(Path("/home/o'hara, jo/work/exp"))(text) == hidden


@pytest.fixture
def talk():
    turns = [(0, 2, "Ann", 2), (2, 4, "Ann", 3), (4, 9, "Bo", 4), (9, 10, "Ann", 1)]
    rows = [made_up_row("talk.wav", start, end, [score] * 3, speaker=who) for start, end, who, score in turns]
    return made_up_table(rows)


def test_a_plot_keeps_speakers_apart_and_draws_nothing_across_a_pause(talk):
    ann, bo = timelines(talk).axes
    assert [axes.get_title("left") for axes in (ann, bo)] == ["talk.wav, Ann", "talk.wav, Bo"]
    np.testing.assert_array_equal(ann.lines[0].get_data(), [[0, 2, 2, 4, np.nan, 9, 10], [2, 2, 3, 3, np.nan, 1, 1]])
    np.testing.assert_array_equal(bo.lines[0].get_data(), [[4, 9], [4, 4]])
    assert [len(points.get_offsets()) for points in recordings_map(talk).axes[0].collections] == [3, 1]


def test_a_plot_shows_relative_scores_where_there_are_any(talk):
    talk = talk.assign(relative_activation=talk["activation"] - 3, relative_valence=talk["valence"] - 2)
    np.testing.assert_array_equal(timelines(talk).axes[1].lines[0].get_ydata(), [1, 1])
    assert recordings_map(talk).axes[0].collections[1].get_offsets().tolist() == [[2, 1]]


def test_too_much_audio_to_embed_is_refused_before_any_is_read(tmp_path):
    rows = made_up_table([made_up_row("a.wav", 0, 13 * 3600, (3, 3, 3))])
    with pytest.raises(AffectmapError, match=r"13\.0 hours"):
        explorer(rows, scores_in(rows), [], tmp_path / "page.html", embed_audio=True)


def test_a_pdf_embeds_truetype_fonts(talk, tmp_path):
    write_plot(talk, tmp_path / "plot.pdf")
    content = (tmp_path / "plot.pdf").read_bytes()
    assert b"/FontFile2" in content
    assert b"/Type3" not in content
