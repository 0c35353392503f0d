"""Both reports in a real browser."""

import pytest

from tests.support.browser import blank_page, chromium, show
from tests.support.commands import affectmap
from tests.support.speech import speech, write

pytestmark = pytest.mark.skipif(not chromium(), reason="needs Chromium or Chrome")


def click_a_point(page):
    """Returns the hover label's text."""
    point = page.locator("#map .scatterlayer .point").first
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*place, steps=3)
    label = page.locator("#map .hovertext").text_content()
    page.mouse.click(*place)
    page.wait_for_function("document.getElementById('player').duration > 0.5")
    return label


@pytest.mark.parametrize("width", [1280, 380])
def test_a_recipe_s_report(demo, width):
    with blank_page(width) as (page, faults):
        show(page, demo / "exp/demo/results/report.html")
        assert page.text_content("#shown") == "112 shown"
        for name, label, shown in (
            ("corpus", "synthetic-acted", 40),
            ("emotion", "sad", 10),
            ("speaker", "synthetic-acted/voice10", 2),
        ):
            page.select_option(f"#filter-{name}", label=label)
            assert page.text_content("#shown") == f"{shown} shown"
            assert page.locator("#map .scatterlayer .point").count() == shown
        assert "synthetic_10_sad" in click_a_point(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert faults == []


@pytest.mark.parametrize("embed", [[], ["--embed-audio"]])
def test_a_report_on_recordings_keeps_names_as_text(tmp_path, embed):
    names = ["<b>.wav", "<img src=x onerror=alert(1)> #1.wav"]
    write(tmp_path / names[0], speech())
    write(tmp_path / names[1], speech(syllables=170))
    affectmap("predict", *names, "--report", "out/page.html", *embed, cwd=tmp_path)
    assert ("data:audio" in (tmp_path / "out/page.html").read_text()) == bool(embed)
    with blank_page() as (page, faults):
        show(page, tmp_path / "out/page.html")
        assert page.locator("#timeline .scatterlayer .trace").count() == 3
        page.select_option("#filter-file", label="<b>.wav")
        assert "<b>.wav" in click_a_point(page)
        assert page.locator("#scores td").first.text_content() == "<b>.wav"
        assert page.locator("b, img").count() == 0
        assert faults == []
