"""Signing in and out in a real browser, against a server of its own."""

from browsing import PATIENCE_SECONDS, chromium
from playwright.sync_api import expect

from benchmarks.serving import serving


def test_signing_in_leads_to_the_linked_page_and_signing_out_clears_every_tab(tmp_path):
    words = "lantern river stone"
    (tmp_path / "posts.csv").write_text("text\nriver rising\n")
    with (
        serving(tmp_path, "posts.csv", THEMEATLAS_PASSPHRASE=words) as port,
        chromium() as browser,
        browser.new_context() as context,
    ):
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        first, second = context.new_page(), context.new_page()
        first.goto(f"http://127.0.0.1:{port}/data")
        first.get_by_label("Team passphrase").fill(words)
        first.keyboard.press("Enter")
        expect(first.get_by_role("heading", name="Did my file load right?")).to_be_visible()
        second.goto(first.url)
        second.get_by_role("button", name="Sign out").click()
        for tab in first, second:
            expect(tab.get_by_label("Team passphrase")).to_be_visible()
