"""The dashboard in a real browser, against a server of its own."""

import http.client
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from builders import csv_of
from playwright.sync_api import expect, sync_playwright

from themeatlas.workspace import launch

PATIENCE_SECONDS = 600
"""A cold machine compiles every kernel during the first fit."""

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def answer(port, path, **headers):
    """The status with which the server answers a request."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
    with closing(connection):
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def handshake(port, **headers):
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
    }
    return answer(port, "/_stcore/stream", **upgrade | headers)


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    """Serve the dashboard from an empty folder, and give its port."""
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"THEMEATLAS_HOME": str(folder / "home"), "STREAMLIT_SERVER_HEADLESS": "true"}
    command = [sys.executable, "-c", "from themeatlas.cli import main; main()", "serve"]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            [*command, "--port", str(port)],
            cwd=folder,
            env=os.environ | settings,
            stdout=log,
            stderr=log,
        )
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with suppress(OSError):
                if answer(port, "/_stcore/health") == 200:
                    break
            if server.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"The server did not start:\n{(folder / 'log').read_text()}")
            time.sleep(0.2)
        yield port
    finally:
        server.kill()
        server.wait()
        print((folder / "log").read_text())


@pytest.fixture(scope="module")
def browser():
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


def test_markup_in_a_file_stays_text(page, requested, tmp_path):
    markup, rows = "![x](/leak.png)<img src=/leak.png>", range(200)
    talk = "river flooding basement pumps", "smoke warehouse blaze sirens"
    columns = {
        "text": [f"{talk[row % 2]} gate{row // 2}x {markup}" for row in rows],
        "time": [f"2024-05-0{1 + row % 4}T12:00:00Z" for row in rows],
        "place": [f"{markup} {row % 2}" for row in rows],
        markup: [markup for _ in rows],
    }
    path = tmp_path / "![x](leak.png).csv"
    path.write_text(csv_of(**columns), newline="")
    upload(page, path)
    post = page.locator("ul.posts li", has_text=markup)
    visit(page, "Snapshots", "Where is it", post, page.locator(".ytick", has_text=markup))
    assert [url for url in requested if "leak" in url] == []


def test_a_socket_opens_for_the_dashboard_itself(port):
    assert handshake(port, Origin=f"http://127.0.0.1:{port}") == 101


@pytest.mark.parametrize("origin", ["http://elsewhere.invalid", "http://127.0.0.1:1", "null"])
def test_a_socket_from_another_site_is_refused(port, origin):
    assert handshake(port, Origin=origin) == 403


def test_a_socket_under_another_host_name_is_refused(port):
    host = f"elsewhere.invalid:{port}"
    assert handshake(port, Host=host, Origin=f"http://{host}") == 403


def test_only_tiles_that_exist_are_served(port):
    tiles = "ground/2/1/1", "towns/2/1/1", "ground/2/4/1", "ground/99/0/0", "streets/2/1/1"
    assert [answer(port, f"/basemap/{tile}.json") for tile in tiles] == [200, 200, 404, 404, 404]
