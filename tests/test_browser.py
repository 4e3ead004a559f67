"""The dashboard in a real browser, against a server of its own."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from browsing import PATIENCE_SECONDS, chromium, settle, visit
from playwright.sync_api import expect

from benchmarks.serving import serving
from themeatlas.workspace import launch


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    """Serve the dashboard from an empty folder, and give its port."""
    with serving(tmp_path_factory.mktemp("server")) as port:
        yield port


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def requested():
    """Every address that the page asked for."""
    return []


@pytest.fixture
def page(browser, port, requested):
    """The opening page. Whatever tries to leave loopback is stopped, and fails the test."""

    def outside(url):
        return (
            urlsplit(url).scheme not in ("data", "blob") and urlsplit(url).hostname != "127.0.0.1"
        )

    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("request", lambda request: requested.append(request.url))
        context.route(outside, lambda route: route.abort())
        context.route_web_socket(outside, lambda stopped: requested.append(stopped.url))
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{port}")
        yield page
    assert requested
    assert list(filter(outside, requested)) == []


def upload(page, path):
    visit(page, "Data", "Did my file load right?", page.get_by_test_id("stFileUploader"))
    page.locator("input[type=file]").first.set_input_files(path)
    settle(page, coverage(page, path))


def coverage(page, path):
    return page.get_by_text(re.compile(rf"{re.escape(path.name)} · [\d,]+ posts"))


def test_an_upload_gives_topics_clouds_snapshots_and_life_cycles(page, requested, tmp_path):
    cards, a_map = page.locator(".summary"), page.locator("[data-testid=stDeckGlJsonChart] canvas")
    posts, curves = page.locator("ul.posts li"), page.locator(".scatterlayer .trace")
    settle(page, page.get_by_text("Invented sample"), cards.nth(4), a_map)

    real = os.environ.get("THEMEATLAS_TEST_DATA")
    path = Path(real, "sandy_2012.csv.gz") if real else tmp_path / "storm.csv.gz"
    if not real:
        shutil.copy(launch.SAMPLE, path)
    upload(page, path)
    expect(page.get_by_text("Invented sample")).to_have_count(0)

    visit(page, "Overview", "What is happening?", cards.nth(4), a_map)
    visit(page, "Topics", "What are the topics?", page.locator(".cloud").nth(11))
    words = page.locator(".cloud span").all_inner_texts()
    assert {"hurricane", "storm", "power"} & set(words)
    visit(page, "Snapshots", "Where is it", a_map, posts, page.get_by_role("button", name="Play"))
    visit(page, "Life cycles", "When did it rise", page.locator(".legendtext").nth(2), posts)
    expect(curves).to_have_count(3)

    page.reload()
    settle(page, coverage(page, path), curves.nth(2), posts)
    assert any("/basemap/ground/" in url for url in requested)
    assert not any("/life_cycles/_stcore/" in url for url in requested)


def test_a_renamed_topic_stays_chosen(page):
    settle(page, page.locator(".summary").nth(4))
    page.get_by_role("button", name="Open topic 3", exact=True).click()
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("textbox", name="Name").fill("Depot fire")
    page.keyboard.press("Enter")
    settle(page, page.locator(".topic-name", has_text="Depot fire"))
    page.get_by_role("button", name="Pin to the top").click()
    settle(page, page.locator(".topic-name", has_text="📌"))
    expect(page.locator(".topic-name")).to_have_text("3Depot fire 📌")


def test_only_tiles_that_exist_are_served(port):
    tiles = "ground/2/1/1", "towns/2/1/1", "ground/2/4/1", "ground/99/0/0", "streets/2/1/1"
    answers = [
        httpx.get(f"http://127.0.0.1:{port}/basemap/{tile}.json", trust_env=False) for tile in tiles
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 404, 404, 404]


def test_signing_in_leads_to_the_linked_page_and_signing_out_clears_every_tab(browser, tmp_path):
    words = "lantern river stone"
    (tmp_path / "posts.csv").write_text("text\nriver rising\n")
    with (
        serving(tmp_path, "posts.csv", THEMEATLAS_PASSPHRASE=words) as port,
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
