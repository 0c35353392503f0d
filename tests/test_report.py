"""The page for a user's recordings, in real browsers."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from affectmap.report.recordings import write_report
from tests.support.browser import LAPTOP, PHONE, chromium, firefox, opened, running_chromium, running_firefox
from tests.support.pages import (
    cells,
    centre,
    choose,
    downloaded,
    heard,
    made_up_row,
    made_up_table,
    painted,
    place_on_axis,
    predict,
    press_at,
    serious_violations,
)
from tests.support.speech import RATE, speech, write

pytestmark = pytest.mark.skipif(not chromium(), reason="needs Chromium or Chrome")
both_widths = pytest.mark.parametrize("width", [LAPTOP, PHONE])
MARKUP = "</script><img src=x onerror=alert(1)>"
# Keeps the time of every start and stop.
LISTEN = """window.heard = [];
    for (const name of ["playing", "pause"]) {
        player.addEventListener(name, () => heard.at(-1)?.[0] !== name && heard.push([name, player.currentTime]));
    }"""


@pytest.fixture(scope="module")
def browser():
    with running_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def talks(tmp_path_factory, model):
    """Pages of two recordings with one name. The first is silent from 8 s to 38 s."""
    folder = tmp_path_factory.mktemp("talks") / "O'Hara, private"
    voice = np.resize(speech(syllables=20), 8 * RATE)
    first = write(folder / "a/take1.flac", np.concatenate([voice, np.zeros(30 * RATE), voice]))
    second = write(folder / "b/take1.flac", voice)
    rows = [
        made_up_row(first, 0, 2, (2, 2, 4), speaker="Ann", text="Where were you?"),
        made_up_row(first, 2, 2.6, (4, 3, 2), speaker="Ann", text="=1+1"),
        made_up_row(first, 3, 8, (4.5, 1.5, 3), speaker="<b>Bo", text=MARKUP, unfamiliar=True),
        made_up_row(first, 10, 20, (), speaker="Ann", status="no_speech", reason=f"{first} is silent"),
        made_up_row(first, 38, 46, (1.5, 4, 1), speaker="Ann", text="At home."),
        made_up_row(second, 0, 4, (3, 3, 3), speaker="Cy"),
        made_up_row(second, 4, 8, (3.5, 4.5, 5), speaker="Cy"),
    ]
    for name in ("linked", "embedded"):
        write_report(made_up_table(rows), folder / f"{name}.html", model.stored, embed_audio=name == "embedded")
    return folder


def strokes(page, lane):
    """The unbroken pieces of a lane's first line, each as its first and last second."""
    return (
        page.locator("#timeline .lane")
        .nth(lane)
        .locator(".line")
        .first.evaluate(
            """(path) => {
            const ticks = [...document.querySelectorAll("#timeline svg > g:first-child .tick")]
                .map((tick) => [tick.transform.baseVal[0].matrix.e - 0.5, tick.__data__]);
            const [[x0, t0], [x1, t1]] = [ticks[0], ticks.at(-1)];
            const second = (x) => Math.round(10 * (t0 + (x - x0) * (t1 - t0) / (x1 - x0))) / 10;
            return path.getAttribute("d").split("M").slice(1)
                .map((piece) => [parseFloat(piece), +piece.split("H").at(-1)].map(second));
        }"""
        )
    )


@both_widths
@pytest.mark.parametrize("name", ["linked", "embedded"])
def test_the_timeline_has_a_lane_for_each_speaker_and_nothing_across_a_gap(browser, talks, name, width):
    with opened(browser, talks / f"{name}.html", width) as page:
        assert page.locator("#timeline .lane .title").all_text_contents() == ["Ann", "<b>Bo"]
        assert strokes(page, 0) == [[0, 2.6], [38, 46]]
        assert strokes(page, 1) == [[3, 8]]
        assert page.locator("#timeline .words span").all_text_contents()[-2:] == ["At home.", MARKUP]
        marks = {kind: page.locator(f"#timeline .{kind}") for kind in ("unfamiliar", "unscored", "band")}
        counts = {
            kind: [(each.get_attribute("d") or "").count("M") for each in paths.all()] for kind, paths in marks.items()
        }
        assert counts == {"unfamiliar": [0, 1], "unscored": [1, 0], "band": [3, 3, 3, 1, 1, 1]}
        is_loud = """(wave, [from, to]) => {
            const {x, width} = wave.getBBox();
            return d3.range(from, to, 0.05).some((at) => wave.isPointInFill(new DOMPoint(x + width * at / 46, 12)));
        }"""
        wave = page.locator("#timeline .wave")
        assert [wave.evaluate(is_loud, span) for span in ([0, 8], [9, 37], [38, 46])] == [True, False, True]
        assert page.locator("b, img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == width


@both_widths
def test_a_point_opens_its_own_recording_and_is_marked_in_every_view(browser, talks, width):
    with opened(browser, talks / "linked.html", width) as page:
        plot = page.locator("#map")
        centre(plot)
        place = place_on_axis(plot, 0, 4.5), place_on_axis(plot, 1, 3.5)
        press_at(page, *place)
        assert page.text_content("#playing") == "b/take1.flac, 0:04.0–0:08.0"
        assert page.locator("#scores strong").all_text_contents() == ["3.50 ", "4.50 ", "5.00 "]
        assert page.text_content("#timeline-recording option:checked") == "b/take1.flac"
        assert page.locator("#timeline .lane .title").all_text_contents() == ["Cy"]
        assert "0:04.0" in page.text_content("#row-table tr[aria-current]")
        marker = page.locator("#map .marker").bounding_box()
        assert (marker["x"] + marker["width"] / 2, marker["y"] + marker["height"] / 2) == pytest.approx(place, abs=2)
        page.wait_for_function("player.currentTime > 4.1")
        assert page.evaluate("player.src").endswith("b/take1.flac")
        selection, playhead = (page.locator(f"#timeline .{kind}").bounding_box() for kind in ("selection", "playhead"))
        assert selection["x"] < playhead["x"] < selection["x"] + selection["width"]

        press_at(page, selection["x"] - 40, centre(page.locator("#timeline .turns"))[1])
        assert page.text_content("#playing") == "b/take1.flac, 0:00.0–0:04.0"


def test_either_axis_can_be_any_dimension(browser, talks):
    with opened(browser, talks / "linked.html") as page:
        page.select_option("#map-x", "dominance")
        page.select_option("#map-y", "valence")
        centre(plot := page.locator("#map"))
        press_at(page, place_on_axis(plot, 0, 1), place_on_axis(plot, 1, 4))
        assert page.text_content("#transcript") == "At home."


def assert_played_twice(events, start, end):
    assert [name for name, _ in events] == ["playing", "pause"] * 2
    for (_, began), (_, stopped) in (events[:2], events[2:]):
        assert start - 0.03 <= began < end - 0.1
        assert end - 0.03 <= stopped < end + 0.4  # a busy machine is late; the recording goes on for 43 s


@both_widths
def test_play_repeats_a_row_that_has_ended(browser, talks, width):
    with opened(browser, talks / "linked.html", width) as page:
        page.evaluate(LISTEN)
        choose(page, 1)
        page.wait_for_function("heard.length === 2")
        page.click("#play")
        page.wait_for_function("heard.length === 4")
        assert_played_twice(page.evaluate("heard"), 2, 2.6)
        page.check("#play-on")
        page.click("#play")
        page.wait_for_function("player.currentTime > 3.1")
        assert page.text_content("#transcript") == MARKUP


@pytest.mark.skipif(not firefox(), reason="needs Firefox")
def test_firefox_plays_and_stops(talks, tmp_path):
    from marionette_driver import Wait

    with running_firefox(tmp_path) as browser:

        def run(script):
            return browser.execute_script(script, sandbox=None)

        for name, span in (("linked", (2, 2.6)), ("embedded", (0, 0.6))):
            browser.navigate((talks / f"{name}.html").as_uri())
            run(LISTEN)
            for count, selector in ((2, "#row-table tbody tr:nth-child(2) button"), (4, "#play")):
                run(f"document.querySelector('{selector}').scrollIntoView({{block: 'center'}})")
                browser.find_element("css selector", selector).click()
                Wait(browser, 90).until(lambda _, count=count: run("return heard.length") >= count)
            assert_played_twice(run("return heard"), *span)
            assert run("return message.textContent") == ""


@both_widths
def test_a_failure_to_play_names_the_remedy_on_screen(browser, talks, tmp_path, width):
    with opened(browser, shutil.copy(talks / "linked.html", tmp_path / "moved.html"), width) as page:
        choose(page, 0)
        page.wait_for_function("message.textContent")
        assert "--embed-audio" in page.text_content("#message")
        assert page.get_attribute("#play", "aria-label") == "Play"
        for top in (0, 10_000):
            page.evaluate("top => scrollTo(0, top)", top)
            for part in ("#message", "#play", "#scores"):
                box = page.locator(part).bounding_box()
                assert 0 < box["y"] < box["y"] + box["height"] <= page.viewport_size["height"]


def test_a_page_with_audio_in_it_plays_elsewhere_and_names_no_folder(browser, talks, tmp_path):
    with opened(browser, shutil.copy(talks / "embedded.html", tmp_path / "sent.html")) as page:
        choose(page, 4)
        page.wait_for_function("player.currentTime > 0.1")
        samples, rate = heard(page)
        assert len(samples) / rate == pytest.approx(8, abs=0.1)
        everything = page.content() + "".join(
            downloaded(page, link)[1].decode("latin1") for link in page.locator("a[download]").all()
        )
    assert "a/take1.flac is silent" in everything
    for folder in ("Hara", "private", talks.parent.name):
        assert folder not in everything


@both_widths
def test_the_table_sorts_searches_and_saves(browser, talks, width):
    with opened(browser, talks / "linked.html", width) as page:
        heading = page.locator("#row-table th", has_text="valence")
        for wanted in (
            ["1.50", "2.00", "3.00", "3.00", "4.00", "4.50"],
            ["4.50", "4.00", "3.00", "3.00", "2.00", "1.50"],
        ):
            heading.click()
            page.wait_for_function(
                "text => document.querySelector('#row-table tbody tr').textContent.includes(text)", arg=wanted[0]
            )
            assert cells(page, "valence") == [*wanted, ""]
        page.fill("#search", "HOME ann")
        assert (page.text_content("#shown"), cells(page, "text")) == ("1 of 7 shown", ["At home."])
        page.fill("#search", "nowhere")
        assert painted(page) == 0
        assert "No row matches" in page.text_content("#row-table")
        page.click("#clear")
        page.select_option("#filter-recording", label="a/take1.flac")
        assert page.locator("#filter-speaker option").all_text_contents() == ["all", "<b>Bo", "Ann"]
        saved = pd.read_csv(io.BytesIO(downloaded(page, page.locator("#save-rows"))[1]))
        assert saved["start"].tolist() == [38, 2, 0, 3, 10]
        assert saved["text"][1] == "'=1+1"


def test_everything_works_without_a_mouse(browser, talks):
    with opened(browser, talks / "linked.html") as page:

        def tab_to(selector):
            for _ in range(60):
                page.keyboard.press("Tab")
                if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                    return
            pytest.fail(f"Tab never reaches {selector}")

        def press(*keys):
            for key in keys:
                page.keyboard.press(key)

        tab_to("#timeline")
        press("ArrowRight", "ArrowRight", "ArrowRight", "Enter")
        page.wait_for_function("player.currentTime > 3.1")
        narrow = page.locator("#timeline .selection").bounding_box()["width"]
        press(" ", "+")
        assert page.evaluate("player.paused")
        assert page.locator("#timeline .selection").bounding_box()["width"] == pytest.approx(2 * narrow, abs=4)
        tab_to("#map")
        press("ArrowDown")
        assert page.text_content("#transcript") == "Where were you?"
        tab_to("#legend button")
        press("Enter")
        assert page.text_content("#shown").startswith("6 of 7")
        tab_to("#row-table th:nth-child(4) *, #row-table th:nth-child(4)")
        press("Enter")
        page.wait_for_selector("#row-table th[aria-sort]")
        tab_to("#row-table tbody button")
        press("Enter")
        assert page.text_content("#transcript") == "At home."
        tab_to("#next")
        press("Enter")
        assert page.text_content("#transcript") == "Where were you?"


@pytest.mark.parametrize("plot", ["#map", "#timeline"])
def test_a_swipe_over_a_plot_scrolls_the_page(browser, talks, plot):
    with opened(browser, talks / "linked.html", PHONE) as page:
        x, y = centre(page.locator(plot))
        before, touch = page.evaluate("scrollY"), page.context.new_cdp_session(page)
        for step in range(8):
            kind = "touchMove" if step else "touchStart"
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - 20 * step}]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_function("before => scrollY > before + 80", arg=before)


@both_widths
def test_axe_finds_nothing_serious(browser, talks, width):
    with opened(browser, talks / "linked.html", width) as page:
        choose(page, 3)
        page.click("#legend button")
        assert serious_violations(page) == []


@pytest.mark.parametrize("embed", [[], ["--embed-audio"]])
@pytest.mark.parametrize("given", [["call.wav", "--channel", "2"], ["call.csv"]])
def test_only_the_scored_channel_is_heard(browser, tmp_path, given, embed):
    left, right = speech(1, "angry")[: 3 * RATE // 2], speech(2, "sad")[: 3 * RATE // 2]
    write(tmp_path / "call.wav", np.column_stack([left, 0.3 * right]))
    (tmp_path / "call.csv").write_text("file,channel\ncall.wav,2\n")
    predict(tmp_path, *given, "--report", "page.html", *embed)
    with opened(browser, tmp_path / "page.html") as page:
        choose(page, 0)
        page.wait_for_function("player.currentTime > 0.1")
        samples, _ = heard(page)
    assert samples.shape[1] == 1
    assert np.corrcoef(samples[: len(right), 0], right)[0, 1] > 0.9


def test_ordinary_stereo_is_linked_as_it_is(tmp_path):
    write(tmp_path / "room.wav", np.column_stack([speech(), 0.8 * np.roll(speech(), 9)]))
    predict(tmp_path, "room.wav", "--channel", "2", "--report", "page.html")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["page.html", "room.wav"]


@both_widths
def test_relative_scores_lead_and_windows_break_at_silence(browser, tmp_path, width):
    voice = np.resize(speech(1, "angry", syllables=30), 6 * RATE)
    write(tmp_path / "long.wav", np.concatenate([voice, np.zeros(30 * RATE), voice]))
    write(tmp_path / "rest.wav", speech(2, "sad"))
    rows = predict(
        tmp_path, "long.wav", "--window", 3, "--relative-to", "rest.wav", "--report", "page.html", "--embed-audio"
    )
    with opened(browser, tmp_path / "page.html", width) as page:
        assert strokes(page, 0) == [[0, 6], [36, 42]]
        assert page.locator("#map .title").all_text_contents() == ["relative valence", "relative activation"]
        choose(page, 0)
        assert page.text_content("#scores dt") == "relative activation"
        assert float(page.text_content("#scores strong")) == pytest.approx(rows["relative_activation"][0], abs=0.006)
        assert float(cells(page, "activation")[0]) == pytest.approx(rows["activation"][0], abs=0.006)


@both_widths
def test_a_report_with_no_scores_has_no_empty_sections(browser, tmp_path, width):
    write(tmp_path / "quiet.wav", np.zeros(RATE))
    predict(tmp_path, "quiet.wav", "--report", "page.html", "--plot", "plot.png")
    with opened(browser, tmp_path / "page.html", width) as page:
        assert page.locator("h2").all_text_contents() == ["Not scored"]
        assert page.locator("#explorer, #dock, .headlines").count() == 0
        assert re.search("quiet.wav.*no_speech", page.text_content("#table-skipped"))
