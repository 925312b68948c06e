"""The table served on loopback, and the system's Chromium pointed at it."""

import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from kkota import web
from kkota.table.server import make_app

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


# The page's pauses, at a twentieth of their length.
HASTE = "const wait = setTimeout; setTimeout = (then, time) => wait(then, time / 20);"


@contextmanager
def served(make, subject, port=0, **options):
    with web.listen(port) as listener:
        server = web.server_for(make(subject, listener.getsockname()[1], **options))
        thread, address = (
            threading.Thread(target=server.run, args=([listener],)),
            web.address_of(listener),
        )
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def page_for(browser, sitting, haste=True, **options):
    with (
        served(make_app, sitting) as address,
        browser.new_context(reduced_motion="reduce", **options) as context,
    ):
        context.add_init_script(HASTE if haste else "")
        page, errors = context.new_page(), []
        page.set_default_timeout(60_000)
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
