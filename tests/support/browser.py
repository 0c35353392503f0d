"""A real Chromium with its network off."""

import shutil
from contextlib import contextmanager

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def blank_page(width=1280):
    """Yields a page, and the list that gathers its errors and its requests to the network."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium(), args=FLAGS) as browser:
        page, faults = browser.new_context(offline=True, viewport={"width": width, "height": 850}).new_page(), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        yield page, faults


def show(page, path):
    page.goto(path.absolute().as_uri())
    page.wait_for_selector("body[data-ready]")
