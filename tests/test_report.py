"""The pages in a real browser."""

import pytest

from tests.support.browser import chromium, opened, running_chromium

pytestmark = pytest.mark.skipif(not chromium(), reason="needs Chromium or Chrome")


def test_a_recipe_s_report_plays(demo):
    with running_chromium() as browser, opened(browser, demo / "exp/demo/results/report.html") as page:
        assert page.text_content("#shown") == "112 shown"
        page.click("#row-table tbody button")
        page.wait_for_function("player.currentTime > 0.1")
