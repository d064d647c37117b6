"""Headless Chromium, which talks to nothing but the pages that it is sent to."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support import require_program

expect.set_options(timeout=60_000)
_QUIET = [
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium(width=1360, height=900):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=require_program("chromium"), args=_QUIET
        )
        yield browser.new_context(viewport={"width": width, "height": height}).new_page()
        browser.close()
