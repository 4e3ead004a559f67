"""Driving the dashboard in Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_SECONDS = 600
"""A cold machine compiles every kernel during the first fit."""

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
        flags = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
        with playwright.chromium.launch(executable_path=found, args=flags) as browser:
            yield browser


def settle(page, *signs):
    """Wait until all these show and no work is left. A fault ends the wait at once."""
    fault = page.locator("[data-testid=stException], p.trouble")
    for sign in (*signs, page.locator("[data-test-script-state=notRunning]")):
        expect(sign.or_(fault).first).to_be_visible()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    assert fault.all_inner_texts() == []


def visit(page, name, question, *signs):
    page.get_by_role("link", name=name, exact=True).click()
    settle(page, page.get_by_role("heading", name=question), *signs)
