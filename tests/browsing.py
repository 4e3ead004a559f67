"""Driving the dashboard in Chromium."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_SECONDS = 600
"""A cold machine compiles every kernel during the first fit."""

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {
    "viewport": {"width": 390, "height": 844},
    "user_agent": "Mozilla/5.0 (Linux; Android 14) Mobile",
    "has_touch": True,
}
MAPS_WHEN_ASKED = """
const context = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...more) {
  return kind.startsWith('webgl') && !window.maps ? null : context.call(this, kind, ...more);
};
"""
"""With no graphics card, maps would take most of the time. `window.maps = true` draws them."""

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@contextmanager
def chromium():
    named = os.environ.get("THEMEATLAS_TEST_BROWSER")
    names = [named] if named else ["chromium", "chromium-browser", "google-chrome"]
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("No Chromium on PATH or in THEMEATLAS_TEST_BROWSER")
    with sync_playwright() as playwright:
        flags = [
            "--disable-background-networking",
            "--enable-unsafe-swiftshader",
            "--disable-gpu-compositing",  # an emulated graphics card is slower than none
        ]
        with playwright.chromium.launch(executable_path=found, args=flags) as browser:
            yield browser


@contextmanager
def offline_tab(browser, port, path="", **device):
    """A new user's tab. Whatever tries to leave loopback is stopped, and fails the test."""
    requested = []

    def outside(url):
        parts = urlsplit(url)
        return parts.scheme not in ("data", "blob") and parts.hostname != "127.0.0.1"

    with browser.new_context(reduced_motion="reduce", **device) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("request", lambda request: requested.append(request.url))
        context.route(outside, lambda route: route.abort())
        context.route_web_socket(outside, lambda stopped: requested.append(stopped.url))
        context.add_init_script(MAPS_WHEN_ASKED)
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{port}/{path}")
        yield page
    assert requested
    assert list(filter(outside, requested)) == []
    assert not path or not any(f"/{path}/_stcore/" in url for url in requested)


def settle(page, *signs):
    """Wait until all these show and no work is left. A fault ends the wait at once."""
    fault = page.locator("[data-testid=stException], p.trouble")
    for sign in (*signs, page.locator("[data-test-script-state=notRunning]")):
        expect(sign.or_(fault).first).to_be_visible()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    assert fault.all_inner_texts() == []


def visit(page, name, question, *signs):
    if page.viewport_size == PHONE["viewport"]:
        page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name=name, exact=True).click()
    settle(page, page.get_by_role("heading", name=question), *signs)
