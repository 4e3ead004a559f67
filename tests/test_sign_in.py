"""Who is let in. Nothing here listens beyond loopback: other machines are only described."""

import os
import re
import sys
import time
from types import SimpleNamespace
from unittest.mock import MagicMock

import httpx
import pytest
import streamlit as st
from builders import csv_of
from mock_provider import providing
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from streamlit.testing.v1 import AppTest
from streamlit.web.server.starlette.starlette_app import create_streamlit_routes

from benchmarks.serving import free_port, serving
from pages.ui import door, guards, server
from themeatlas import cli
from themeatlas.base.errors import AtlasError
from themeatlas.workspace import launch, sign_in
from themeatlas.workspace.sign_in import Allowed

WORDS = "café lantern river stone"
HERE, AWAY = "http://127.0.0.1:8501", "192.0.2.7"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
AUTH = {
    "redirect_uri": f"{HERE}/oauth2callback",
    "cookie_secret": "x" * 32,
    "client_id": "atlas",
    "client_secret": "secret",
    "server_metadata_url": "http://127.0.0.1/.well-known/openid-configuration",
    "allowed": ["Duty@example.org", "*@example.net", "sub:AB12"],
}


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(guards, "standing", SimpleNamespace(guards=False, sign_in=False))


@pytest.fixture
def start(monkeypatch):
    """The server's guards in front of one page and one socket, with no network beneath."""

    async def echo(socket):
        await socket.accept()
        async for text in socket.iter_text():
            await socket.send_text(text)

    def start(listening="127.0.0.1", **variables):
        os.environ.update(variables)
        options = {"server.address": listening, "server.baseUrlPath": ""}
        monkeypatch.setattr(st, "get_option", options.get)
        routes = [Route("/", lambda _: PlainTextResponse("posts")), WebSocketRoute("/live", echo)]
        return Starlette(routes=routes, middleware=server.middleware())

    return start


@pytest.fixture
def locked(start):
    return start(THEMEATLAS_PASSPHRASE=WORDS)


def visitor(app, address="127.0.0.1", url=HERE, **more):
    return TestClient(app, url, client=(address, 50_000), follow_redirects=False, **more)


def guess(client, words=WORDS, **more):
    return client.post("/sign-in", data={"passphrase": words}, **more)


def signed_in(app):
    guess(client := visitor(app))
    assert client.get("/").text == "posts"
    return client


@pytest.fixture
def serve(monkeypatch):
    """What `themeatlas serve` would become, or else why it refuses."""

    def serve(*arguments):
        monkeypatch.setattr("runpy.run_module", lambda *_, **__: sys.exit(sys.argv))
        monkeypatch.setattr(sys, "argv", ["themeatlas", "serve", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code

    return serve


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "", AWAY, "atlas.example", "127.0.0.1.test"])
def test_no_way_of_starting_serves_other_machines_without_sign_in(serve, start, address):
    assert "needs sign-in" in serve("--host", address)
    with pytest.raises(SystemExit, match="needs sign-in"):
        start(address)


def test_a_public_name_needs_sign_in_too(serve):
    assert "atlas.example needs sign-in" in serve("--public-name", "atlas.example")


def test_the_passphrase_never_reaches_a_command_line(serve, tmp_path):
    (file := tmp_path / "words").write_text(WORDS + "\n", "utf-8")
    command = serve("--host", AWAY, "--passphrase-file", file)
    assert f"--server.address={AWAY}" in command
    assert "lantern" not in str(command)
    assert sign_in.passphrase() == WORDS


@pytest.mark.parametrize("words", ["", "short", " " * 20])
def test_a_weak_passphrase_is_refused(serve, words):
    os.environ["THEMEATLAS_PASSPHRASE"] = words
    assert "12 to 200 characters" in serve()


def test_a_page_script_started_directly_shows_nothing(monkeypatch):
    monkeypatch.setattr(type(st.context), "headers", {"Host": AWAY})
    shown = AppTest.from_file(launch.DASHBOARD / "pages" / "shell.py", default_timeout=600).run()
    assert [element.type for element in shown.main.children.values()] == ["text"]


@pytest.mark.parametrize(
    "header",
    [
        ("X-Forwarded-For", "127.0.0.1"),
        ("X-Forwarded-Proto", "https"),
        ("Forwarded", f"for={AWAY}"),
        ("X-Real-IP", AWAY),
        ("Via", "1.1 proxy"),
        ("Host", "atlas.example"),
        ("Host", AWAY),
        ("Origin", "https://atlas.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
    ],
)
def test_without_sign_in_a_proxy_or_another_site_gets_nothing(start, header):
    client = visitor(start())
    assert client.get("/").text == "posts"
    assert client.get("/", headers=[header]).status_code == 403
    with (
        pytest.raises(WebSocketDisconnect),
        client.websocket_connect("ws://127.0.0.1:8501/live", headers=dict([header])),
    ):
        pass


def test_without_sign_in_another_machine_gets_nothing_whatever_was_configured(start):
    assert visitor(start(), AWAY).get("/").status_code == 403


def test_behind_tls_the_cookie_is_secure_and_hosts_are_still_checked(start):
    app = start(THEMEATLAS_PASSPHRASE=WORDS, THEMEATLAS_NAMES="https://Atlas.example")
    client = visitor(app, AWAY, "https://atlas.example")
    assert guess(client, headers={"Origin": "https://elsewhere.example"}).status_code == 403
    cookie = guess(client, headers={"Origin": "https://atlas.example"}).headers["set-cookie"]
    assert {"HttpOnly", "Secure", "SameSite=lax", "Max-Age=86400"} <= set(cookie.split("; "))
    assert client.get("/").headers["cache-control"] == "private, no-store"
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 403


def test_the_passphrase_may_be_typed_on_any_keyboard(locked):
    assert guess(visitor(locked), " cafe\u0301  lantern river stone ").status_code == 303


def test_wrong_guesses_are_throttled_for_each_address_and_in_all(locked):
    client = visitor(locked, AWAY)
    assert [guess(client, "no").status_code for _ in range(6)] == [403] * 5 + [429]
    assert guess(client).status_code == 429
    assert guess(visitor(locked)).status_code == 303
    for number in range(55):
        guess(visitor(locked, f"198.51.100.{number}"), "no")
    assert guess(visitor(locked)).status_code == 429


def test_a_long_form_is_refused(locked):
    assert guess(visitor(locked), "x" * 10_000).status_code == 413


def test_a_ticket_outlasts_a_restart_but_not_a_day_or_an_alteration(locked, start, monkeypatch):
    ticket = signed_in(locked).cookies[door.TICKET]
    assert visitor(locked, cookies={door.TICKET: "x" + ticket}).get("/").status_code == 401
    client = visitor(start(), cookies={door.TICKET: ticket})
    assert client.get("/").status_code == 200
    tomorrow = time.time() + 86_402
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert client.get("/").status_code == 401


@pytest.mark.parametrize("new", ["quite another passphrase", ""])
def test_changing_the_passphrase_ends_even_open_sockets(start, tmp_path, new):
    (file := tmp_path / "words").write_text(WORDS, "utf-8")
    client = signed_in(start(THEMEATLAS_PASSPHRASE_FILE=str(file)))
    with client.websocket_connect("ws://127.0.0.1:8501/live") as socket:
        socket.send_text("before")
        assert socket.receive_text() == "before"
        file.write_text(new)
        socket.send_text("after")
        with pytest.raises(WebSocketDisconnect):
            socket.receive_text()
    assert client.get("/").status_code == 401
    assert guess(client, new).status_code == (303 if new else 403)


def test_signing_out_ends_copies_of_the_cookie_and_nobody_else_s(locked, start):
    leaving, staying = signed_in(locked), signed_in(locked)
    copy = dict(leaving.cookies)
    leaving.post("/sign-out")
    assert door.TICKET not in leaving.cookies
    for app in locked, start():
        assert visitor(app, cookies=copy).get("/").status_code == 401
    assert staying.get("/").status_code == 200


def test_a_link_survives_signing_in_but_leads_to_no_other_site(locked):
    client = visitor(locked)
    form = client.get("/topics?view=ab12", headers={"Accept": "text/html"}).headers["location"]
    assert client.post(form, data={"passphrase": WORDS}).headers["location"] == "/topics?view=ab12"
    for away in "//a.example", "https://a.example", "/\\a.example", "/\t/a.example":
        assert guess(client, params={"next": away}).headers["location"] == "/"


@pytest.mark.parametrize(
    "change",
    [
        *({"allowed": who} for who in (None, [], ["*"], ["*@*"], ["sub:"], "a@example.org")),
        {"cookie_secret": "xxx"},
        {"client_id": ""},
    ],
)
def test_a_provider_must_be_set_up_in_full_and_say_who_may_enter(change):
    with pytest.raises(AtlasError, match=next(iter(change))):
        Allowed.of(AUTH | change)


@pytest.mark.parametrize(
    ("email", "verified", "admitted"),
    [
        ("duty@Example.org", True, True),
        ("anyone@example.net", True, True),
        ("duty@example.org", False, False),
        ("duty@example.org", None, False),
        ("other@example.org", True, False),
        ("a@not-example.net", True, False),
        ("a@example.net.example", True, False),
        ("sub:AB12", True, False),
    ],
)
def test_only_listed_and_verified_addresses_enter(email, verified, admitted):
    claims = {"sub": "1", "email": email, "email_verified": verified}
    assert Allowed.of(AUTH).admits(claims) == admitted
    assert Allowed.of(AUTH).admits(claims | {"sub": "AB12"})


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A real server that takes the passphrase, or the word of a mock provider."""
    folder, port = tmp_path_factory.mktemp("locked"), free_port()
    with providing() as metadata:
        back = f"http://127.0.0.1:{port}/oauth2callback"
        auth = AUTH | {"redirect_uri": back, "server_metadata_url": metadata}
        lines = [f"{key} = {value!r}" for key, value in auth.items()]
        (folder / "oidc.toml").write_text("\n".join(["[auth]", *lines]))
        (folder / "posts.csv").write_text(csv_of(text=["river rising"]))
        variables = {"THEMEATLAS_PASSPHRASE": WORDS, "no_proxy": "127.0.0.1"}
        with serving(folder, "posts.csv", "--oidc", "oidc.toml", port=port, **variables):
            yield f"http://127.0.0.1:{port}"


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=600) as client:
        yield client


def every_route():
    """As method, path and headers. HTTP routes are tried with every method."""
    for route in [*server.ROUTES, *create_streamlit_routes(MagicMock())]:
        path = "/index.html" if isinstance(route, Mount) else re.sub(r"{.*?}", "0", route.path)
        if isinstance(route, WebSocketRoute):
            yield "GET", path, UPGRADE
        for method in "GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS":
            yield method, path, {}


def test_without_sign_in_no_route_returns_data(client):
    routes = list(every_route())
    for part in "stream", "upload_file", "media", "metrics", "basemap", "index.html":
        assert any(part in path for _, path, _ in routes)
    strays = "/", "/unheard-of", "/sign-in/..%2Findex.html", "/auth/login/x", "/oauth2callback/"
    passed = set()
    for method, path, headers in [*routes, *(("GET", path, {}) for path in strays)]:
        answer = client.request(method, path, headers=headers)
        assert answer.text in ("", door.SIGNED_OUT), path
        if answer.status_code != (403 if headers else 401):
            passed.add((method, path, answer.status_code))
    needed = "/auth/login", "/auth/logout", "/oauth2callback"
    assert passed == {("GET", path, 302) for path in needed}


def what_opens(client):
    paths = "/", "/_stcore/metrics", "/basemap/ground/2/1/1.json"
    answers = [*map(client.get, paths), client.get("/_stcore/stream", headers=UPGRADE)]
    return [answer.status_code for answer in answers]


OPEN, SHUT = [200, 200, 200, 101], [401, 401, 401, 403]


def test_the_passphrase_opens_the_routes(client):
    guess(client)
    assert what_opens(client) == OPEN


def through_provider(client, user):
    form = client.get("/sign-in?provider", follow_redirects=True).url
    return client.post(
        form,
        data={"email": f"{user}@example.org"},
        headers={"Accept": "text/html"},
        follow_redirects=True,
    )


def test_a_listed_account_enters_until_it_signs_out(client):
    through_provider(client, "duty")
    assert what_opens(client) == OPEN
    copy = dict(client.cookies)
    client.post("/sign-out")
    client.cookies = copy
    assert what_opens(client) == SHUT


def test_an_account_that_is_not_listed_is_told_so(client):
    assert "not on this server" in through_provider(client, "stranger").text
    assert what_opens(client) == SHUT
