"""The recipes' pages in a real browser, and their tables in LaTeX."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.support import trees
from tests.support.browser import LAPTOP, PHONE, chromium, opened, running_chromium
from tests.support.commands import recipe, result
from tests.support.pages import (
    cells,
    centre,
    compile_tables,
    downloaded,
    needs_latex,
    painted,
    place_on_axis,
    press_at,
    serious_violations,
)
from tests.support.speech import speech, write

pytestmark = pytest.mark.skipif(not chromium(), reason="needs Chromium or Chrome")
both_widths = pytest.mark.parametrize("width", [LAPTOP, PHONE])
each_recipe = pytest.mark.parametrize("name", ["open", "paper", "lui"])
QUICK = {
    "open": '[experiment]\ntrain = ["emotale"]\n[regression]\ntune = false\n[report]\nembed_audio = true\n',
    "paper": "",
    "lui": "[alternatives]\nactive_share = []\nnormalise_in = []\nalpha = []\n",
}


@pytest.fixture(scope="module")
def browser():
    with running_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """The open recipe's page has its audio in it."""
    work = tmp_path_factory.mktemp("private")
    for seed, (speaker, code) in enumerate((s, c) for s in ("03", "08", "09", "10") for c in "WFNTAEL"):
        write(work / f"corpora/emodb/{speaker}a01{code}a.wav", speech(seed))
    (work / "corpora/emodb/11a01Wa.wav").write_text("not audio")
    for corpus in ("emotale", "iemocap"):
        trees.build(work / "corpora", corpus)
    for name, settings in QUICK.items():
        (config := work / f"{name}.toml").write_text(settings)
        options = ["--extractor", "tuned", "--engine", "native", "--nj", 1, "--config", config]
        recipe(work, "--recipe", name, "--corpora", work / "corpora", *options)
    return work


def page_of(work, name):
    return work / "exp" / name / "results/report.html"


@both_widths
@each_recipe
def test_the_legend_and_the_filters_agree_with_what_is_drawn(browser, work, name, width):
    with opened(browser, page_of(work, name), width) as page:
        total, pixels = int(page.text_content("#shown").split()[0]), painted(page)
        angry = page.locator("#legend button", has_text="angry")
        hidden = int(angry.locator("small").text_content())
        angry.click()
        assert page.text_content("#shown") == f"{total - hidden} of {total} shown"
        assert f"{total - hidden} points" in page.get_attribute("#map", "aria-label")
        assert painted(page) != pixels

        page.select_option("#filter-speaker", index=1)
        assert angry.get_attribute("aria-pressed") == "false"
        assert "angry" not in cells(page, "emotion")
        if name != "lui":
            assert page.locator("#filter-corpus option").all_text_contents() == ["all", "emodb"]
        page.click("#clear")
        assert (page.text_content("#shown"), painted(page)) == (f"{total} shown", pixels)


@both_widths
@each_recipe
def test_a_point_plays_a_file_that_exists_and_the_page_is_accessible(browser, work, name, width):
    with opened(browser, page_of(work, name), width) as page:
        page.fill("#search", "08a01Wa")
        up, across = (page.text_content(f"#map-{side} option:checked") for side in "yx")
        centre(plot := page.locator("#map"))
        values = [float(cells(page, axis)[0]) for axis in (across, up)]
        press_at(page, *(place_on_axis(plot, axis, value) for axis, value in enumerate(values)))
        page.wait_for_function("player.currentTime > 0.1")
        assert page.text_content("#playing") == "08a01Wa.wav"
        page.click("#clear")
        assert "08a01Wa.wav" in page.text_content("#row-table tr[aria-current]")

        assert page.evaluate("document.documentElement.scrollWidth") == width
        says_that_it_scrolls = """[...document.querySelectorAll(".scrolls")].map((box) =>
            [box.scrollWidth > box.clientWidth + 1, !box.previousElementSibling.hidden, box.tabIndex === 0])"""
        boxes = page.evaluate(says_that_it_scrolls)
        assert all(len(set(box)) == 1 for box in boxes)
        assert width == LAPTOP or [True] * 3 in boxes
        assert serious_violations(page) == []


@both_widths
@pytest.mark.parametrize(("name", "corpus"), [("open", "emotale"), ("paper", "iemocap")])
def test_the_summary_leads_and_the_largest_error_can_be_found(browser, work, name, corpus, width):
    own = result(work, name, "predictions").query("corpus == @corpus and protocol == 'speaker' and train == @corpus")
    errors = pd.concat(
        {each: (own[each] - own[f"rated_{each}"]).abs() for each in ("activation", "valence", "dominance")}
    )
    dimension, worst = errors.idxmax()
    scores = result(work, name, "scores").query("test == @corpus and protocol == 'speaker' and train == @corpus")
    with opened(browser, page_of(work, name), width) as page:
        assert page.locator("main > :first-child").get_attribute("id") == "summary"
        assert page.locator(".headlines strong").all_text_contents() == [f"{ccc:z.2f}" for ccc in scores["ccc"]]
        summary = page.text_content("#summary")
        assert re.findall(r"raters: (\S+)", summary) == [f"{ccc:z.2f}" for ccc in scores["rater_ccc"].dropna()]
        assert all(words in summary for words in ("no speaker on both sides", "1 error", "development scores"))
        page.select_option("#filter-corpus", label=corpus)
        page.click("#errors button")
        assert page.text_content("#playing").startswith(Path(own["file"][worst]).name)
        plot = page.locator("#ratings .scatter", has_text=f"rated {dimension}")
        place = centre(plot.locator(".marker"))
        wanted = place_on_axis(plot, 0, own[f"rated_{dimension}"][worst]), place_on_axis(plot, 1, own[dimension][worst])
        assert place == pytest.approx(wanted, abs=2)
        page.select_option("#filter-corpus", label="emodb")
        assert page.is_hidden("#ratings-view")


@each_recipe
def test_tables_follow_the_paper_and_every_one_downloads(browser, work, name, tmp_path):
    results = page_of(work, name).parent
    with opened(browser, shutil.copy(page_of(work, name), tmp_path / "sent.html")) as page:
        numbers = page.locator("figcaption strong").all_text_contents()
        for kind in ("Table", "Figure"):
            assert (own := [number for number in numbers if number.startswith(kind)]) == sorted(own)
            assert len(own) >= 3
        offered = page.locator("a[download]").evaluate_all("links => links.map((link) => link.download)")
        on_disk = {path.name: path for path in [*results.glob("tables/*"), *results.glob("figures/*.pdf")]}
        assert sorted(offered) == sorted(on_disk)
        for suffix in ("pdf", "tex", "csv"):
            file, content = downloaded(page, page.locator(f"a[download$={suffix}]").first)
            assert content == on_disk[file].read_bytes()
    assert not any(b"/Type3" in path.read_bytes() for path in results.glob("figures/*.pdf"))


def test_a_recipe_s_page_with_audio_in_it_names_no_folder(work):
    assert not re.search(f"{work.name}|corpora/", page_of(work, "open").read_text())
    assert "corpora/" in page_of(work, "paper").read_text()


@needs_latex
@pytest.mark.parametrize("options", ["a4paper", "twocolumn"])
def test_every_table_fits_the_page(work, tmp_path, options):
    files = sorted(work.glob("exp/*/results/tables/*.tex"))
    assert len(files) > 30
    assert compile_tables(tmp_path, files, options) == []
    assert not any(re.search(r"\\caption\{Table", file.read_text()) for file in files)
