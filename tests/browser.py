"""The table served on loopback, and the system's Chromium pointed at it."""

import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from kkota.table.launch import listen, server_for

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@contextmanager
def served(sitting):
    with listen(0) as listener:
        server = server_for(sitting, listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def page_for(browser, sitting, **options):
    with (
        served(sitting) as address,
        browser.new_context(reduced_motion="reduce", **options) as context,
    ):
        page, errors = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on(
            "request", lambda request: request.url.startswith(address) or errors.append(request)
        )
        page.goto(address)
        yield page
        assert errors == []


def waiting(page):
    """The phase in which the page waits for the person."""
    return page.wait_for_selector("body[data-waiting]:not([data-waiting=''])").get_attribute(
        "data-waiting"
    )
