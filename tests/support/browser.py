"""A real Chromium with its network off, and what every page must do in it."""

import shutil
from contextlib import contextmanager

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
LAPTOP, PHONE = 1280, 380


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def running_chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium(), args=FLAGS) as browser:
        yield browser


@contextmanager
def opened(browser, path, width=LAPTOP):
    """Yields the page. It must raise no error, and ask the network for nothing."""
    is_phone = width == PHONE
    viewport = {"width": width, "height": 740 if is_phone else 800}
    with browser.new_context(offline=True, viewport=viewport, has_touch=is_phone, is_mobile=is_phone) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        page.goto(path.absolute().as_uri())
        assert faults == []
        page.wait_for_selector("body[data-ready]", state="attached")
        yield page
        assert faults == []
