"""The real Chromium and Firefox, with their networks off."""

import shutil
import socket
from contextlib import contextmanager
from functools import cache
from itertools import count

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PREFERENCES = {
    "media.cubeb.force_mock_context": True,  # a sound output that plays into nothing, for a machine with none
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
}
LAPTOP, PHONE = 1280, 380
VISITS = count()


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def running_chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium(), args=FLAGS) as browser:
        yield browser


@cache
def _tab(browser, width):
    """One for each width serves every test, since starting a tab costs more than loading a page."""
    is_phone = width == PHONE
    viewport = {"width": width, "height": 740 if is_phone else 800}
    page = browser.new_context(offline=True, viewport=viewport, has_touch=is_phone, is_mobile=is_phone).new_page()
    page.set_default_timeout(90_000)
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
    return page, faults


@contextmanager
def opened(browser, path, width=LAPTOP):
    """Yields the page. It must raise no error, and ask the network for nothing."""
    page, faults = _tab(browser, width)
    faults.clear()
    page.goto(f"{path.absolute().as_uri()}?{next(VISITS)}")  # a new address, so that no form or scroll is restored
    assert faults == []
    page.wait_for_selector("body[data-ready]", state="attached")
    yield page
    page.evaluate("window.player?.pause()")
    assert faults == []


def firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def running_firefox(folder):
    """Playwright drives only its own build of Firefox, so Mozilla's driver runs the real one."""
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = folder / "gecko.log"  # Marionette deletes its log first, so this must never be the null device
    browser = Marionette(
        port=port, bin=firefox(), headless=True, prefs=PREFERENCES, workspace=str(folder), gecko_log=str(log)
    )
    try:
        browser.start_session()
        yield browser
    finally:
        browser.cleanup()
