"""Polled feeds, against servers on loopback, and the config file that names them."""

import gzip
import json
import logging
import random
import threading
import traceback
from contextlib import suppress
from email.utils import formatdate

import pytest
from listening import Clock, Listener
from services import Bluesky, GeoRss, Mastodon, Open311, stamp

from themeatlas.base.errors import AtlasError
from themeatlas.base.source import Source
from themeatlas.ingest.layout import find_layout
from themeatlas.live.feeds import FeedDown, feed, feeds_from, web

PAGED = [Open311, Mastodon, Bluesky]
ALL = [GeoRss, *PAGED]
SECRET = "s3cret-w0rd"
SIGN_IN = {
    GeoRss: {"token_env": "FEED_SECRET"},
    Open311: {"key_env": "FEED_SECRET"},
    Mastodon: {"token_env": "FEED_SECRET"},
    Bluesky: {"password_env": "FEED_SECRET", "handle": "ann"},
}


def config(folder, *tables):
    lines = ['project = "Floods"']
    for table in tables:
        lines += ["[[feed]]", *(f"{name} = {json.dumps(value)}" for name, value in table.items())]
    (path := folder / "feeds.toml").write_text("\n".join(lines))
    return str(path)


@pytest.fixture
def follow(tmp_path_factory, monkeypatch):
    """Start a service, and give it with a listener."""
    monkeypatch.setenv("FEED_SECRET", SECRET)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    started = []

    def follow(kind, path=None, restarts=True, **settings):
        started.append(service := kind(Clock()))
        spec = service.origin + (path or service.path)
        if settings:
            spec = config(tmp_path_factory.mktemp("config"), {"address": spec} | settings)
            service.token = service.password = SECRET * bool(SIGN_IN[kind].keys() & settings)
        return service, Listener(spec, service.clock, restarts)

    yield follow
    for service in started:
        service.stop()


def down(listener):
    with pytest.raises(FeedDown) as caught:
        listener.catch_up()
    return caught.value


@pytest.mark.parametrize("kind", ALL)
def test_every_service_names_its_columns_alike(follow, kind):
    service, listener = follow(kind)
    service.post(2)
    table = listener.poll().chunk.table
    roles = find_layout(table, Source("feed")).roles
    assert roles.keys() >= {"text", "time"}
    assert all(role == name for role, name in roles.items())
    assert sorted(listener.catch_up()) == ["post 1", "post 2"]


@pytest.mark.parametrize("kind", [GeoRss, Open311])
def test_two_feeds_may_both_count_from_one(follow, kind):
    ids = set()
    for service, listener in (follow(kind), follow(kind)):
        service.post(3)
        listener.catch_up()
        ids |= listener.posts.keys()
    assert len(ids) == 6


@pytest.mark.parametrize("kind", PAGED)
def test_a_long_backlog_has_no_gap_whatever_happens_between_pages(follow, kind):
    service, listener = follow(kind)
    chance = random.Random(0)
    service.post(450, apart=7)
    for _ in range(25):
        service.clock.now += (passed := chance.choice([1, 30, 4000]))
        service.post(chance.choice([0, 1, 60]), apart=passed / 61)
        service.faults += [(503, "", {})] * (chance.random() < 0.2)
        with suppress(FeedDown):
            listener.poll()
    listener.catch_up()
    assert (sorted(listener.catch_up()), listener.troubles) == (service.texts, [])


@pytest.mark.parametrize("kind", PAGED)
def test_a_post_that_turns_up_late_is_found(follow, kind):
    service, listener = follow(kind)
    service.post(200, apart=10)
    listener.catch_up()
    service.post(ago=100)
    assert "post 201" in listener.catch_up(after=30)
    service.post(ago=50_000 if kind is Open311 else 1800)
    assert "post 202" in listener.catch_up(after=4 * 3600 if kind is Open311 else 600)


@pytest.mark.parametrize("kind", PAGED)
def test_a_quiet_round_asks_little_and_the_distant_past_is_left_alone(follow, kind):
    service, listener = follow(kind)
    service.post(300, ago=90_000)
    service.post(200, ago=4000, apart=10)
    assert 200 <= len(listener.catch_up()) <= 280
    service.asked.clear()
    listener.catch_up(after=30)
    assert len(service.asked) == 1


def test_mastodon_reads_on_through_old_posts_that_have_just_arrived(follow):
    service, listener = follow(Mastodon)
    service.ids_by_arrival = True
    service.post(5)
    listener.catch_up()
    service.post(1)
    service.post(120, ago=50_000)
    assert sorted(listener.catch_up(after=30)) == service.texts


def test_an_empty_timeline_does_not_pass_for_a_quiet_one(follow):
    _, listener = follow(Mastodon, "/tags/unheard")
    assert "shows no post with #unheard" in listener.poll().trouble


@pytest.mark.parametrize("oldest_first", [True, False])
@pytest.mark.parametrize("ending", ["json", "xml"])
def test_open311_without_pages_is_asked_for_shorter_spans(follow, oldest_first, ending):
    service, listener = follow(Open311, Open311.path.replace("json", ending))
    service.pages, service.oldest_first = False, oldest_first
    service.post(170, apart=200)
    assert (sorted(listener.catch_up()), listener.troubles) == (service.texts, [])


def test_open311_is_never_asked_for_over_90_days(follow):
    service, listener = follow(Open311, history_hours=8000)
    service.post(4, apart=100 * 86_400)
    assert sorted(listener.catch_up()) == service.texts


def test_a_request_counts_once_it_has_its_id(follow):
    service, listener = follow(Open311)
    service.post(2)
    service.unnumbered = [2]
    assert listener.catch_up() == ["post 1"]
    service.unnumbered = []
    assert listener.catch_up(after=60) == ["post 1", "post 2"]


def test_bluesky_takes_the_cursor_where_time_cannot_part_posts(follow):
    service, listener = follow(Bluesky)
    service.post(50, ago=100)
    service.post(250)
    assert (sorted(listener.catch_up()), listener.troubles) == (service.texts, [])


@pytest.mark.parametrize("kind", [Open311, Bluesky])
def test_more_posts_in_one_moment_than_are_handed_out_are_reported(follow, kind):
    service, listener = follow(kind, history_hours=0.1)
    service.pages, service.deepest = False, 0
    service.post(ago=100)
    service.post(150)
    assert "post 1" in listener.catch_up()
    assert "than it hands out" in listener.troubles[0]


def test_bluesky_signs_in_once_and_renews_its_tokens(follow):
    service, listener = follow(Bluesky, restarts=False, **SIGN_IN[Bluesky])
    for expired in ([], [], ["access"], ["access", "refresh"]):
        vars(service).update(dict.fromkeys(expired, "expired"))
        service.post()
        assert sorted(listener.catch_up(after=30)) == service.texts
    calls = [each.path.rpartition(".")[2] for each in service.asked if each.method == "POST"]
    assert calls == ["createSession", "refreshSession", "refreshSession", "createSession"]
    assert "access" not in listener.stored


def test_a_refused_password_is_not_tried_again_soon(follow):
    service, listener = follow(Bluesky, **SIGN_IN[Bluesky])
    service.password = "another"
    error = down(listener)
    assert ("app password" in str(error), error.retry_after) == (True, 900)


@pytest.mark.parametrize(("kind", "setting"), [(Mastodon, "token_env"), (Bluesky, "password_env")])
def test_a_service_that_wants_sign_in_says_which_setting(follow, kind, setting):
    service, listener = follow(kind)
    service.token = service.password = SECRET
    assert setting in str(down(listener))


def test_georss_is_asked_only_for_changes_and_tells_of_a_gap(follow):
    service, listener = follow(GeoRss)
    service.post(15)
    listener.poll()
    assert len(listener.poll().chunk.table) == 0
    assert service.asked[-1].headers["If-Modified-Since"] == formatdate(0, usegmt=True)
    service.post(15)
    assert (sorted(listener.catch_up()), listener.troubles) == (service.texts, [])
    service.post(25)
    assert "come and gone" in listener.poll().trouble


def test_a_long_answer_comes_in_pieces(follow, monkeypatch):
    monkeypatch.setattr(feed, "MAX_ROWS", 6)
    service, listener = follow(GeoRss)
    service.post(20)
    assert len(listener.poll().chunk.table) == 6
    assert sorted(listener.catch_up()) == service.texts


@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": 120},
        {"Retry-After": formatdate(Clock()() + 120, usegmt=True)},
        {"X-RateLimit-Reset": stamp(Clock()() + 120)},
        {"ratelimit-reset": int(Clock()()) + 120},
        {"Date": formatdate(1.7e9, usegmt=True), "ratelimit-reset": 1_700_000_120},
    ],
)
def test_a_rate_limit_is_waited_out(follow, headers):
    service, listener = follow(Mastodon, restarts=False)
    service.post()
    service.faults = [(429, {"error": "Too many requests"}, headers)]
    assert down(listener).retry_after == 120
    service.clock.now += 100
    assert (down(listener).retry_after, len(service.asked)) == (20, 1)
    assert listener.catch_up(after=20) == ["post 1"]


def test_the_last_allowed_request_is_not_followed_by_another(follow):
    service, listener = follow(Mastodon, restarts=False)
    service.faults = [(200, [], {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 50})]
    listener.poll()
    assert (down(listener).retry_after, len(service.asked)) == (50, 1)


@pytest.mark.parametrize("kind", ALL)
def test_no_fault_shows_a_secret_or_costs_a_post(follow, kind, caplog):
    caplog.set_level(logging.DEBUG)
    service, listener = follow(kind, restarts=False, **SIGN_IN[kind])
    listener.catch_up()
    service.post(3)
    for fault, said in [
        ((403, SECRET, {}), "does not let us"),
        ((404, SECRET, {}), "Check its address"),
        ((500, SECRET, {}), "has a fault"),
        ((200, f"<html>{SECRET}</html>", {}), "not with posts"),
        ((200, {"error": SECRET}, {}), "not with posts"),
        ((200, "Back soon", {}), "not with posts"),
        ((200, "", {}), "not with posts"),
        ((200, "[]", {"Content-Length": 99}), "broke off"),
    ]:
        service.faults = [fault]
        error = down(listener)
        assert said in str(error)
        assert SECRET not in "".join(traceback.format_exception(error))
    assert sorted(listener.catch_up()) == service.texts
    assert SECRET not in listener.stored + repr(listener.feed) + caplog.text


@pytest.mark.parametrize("kind", ALL)
def test_a_secret_is_not_sent_on_to_another_server(follow, kind):
    service, listener = follow(kind, **SIGN_IN[kind])
    other, _ = follow(kind)
    service.faults = [(307, "", {"Location": f"{other.origin}/?api_key={SECRET}"})]
    assert "another server" in str(down(listener))
    assert other.asked == []


def test_a_redirect_within_a_server_is_followed_but_not_for_ever(follow):
    service, listener = follow(GeoRss, **SIGN_IN[GeoRss])
    service.post()
    service.faults = [(301, "", {"Location": "/new.rss"})]
    assert listener.catch_up() == ["post 1"]
    assert (service.asked[1].path, service.asked[1].token) == ("/new.rss", SECRET)
    service.faults = [(301, "", {"Location": "/new.rss"})] * 9
    assert "circle" in str(down(listener))


def test_an_answer_is_limited_in_size_and_in_time(follow, monkeypatch):
    service, listener = follow(GeoRss)
    bomb = gzip.compress(bytes(web.MAX_BYTES + 1), 1)
    service.faults = [(200, bomb, {"Content-Encoding": "gzip"})]
    assert "over 32 MB" in str(down(listener))
    monkeypatch.setattr(web, "TIMEOUT", 0.05)
    given_up = threading.Event()
    service.faults = [lambda: given_up.wait() and (200, "", {})]
    try:
        assert "too slow" in str(down(listener))
    finally:
        given_up.set()


def test_a_config_file_lists_feeds_by_their_usual_addresses(tmp_path):
    (tmp_path / "drop").mkdir()
    path = config(
        tmp_path,
        {"path": "drop", "every": 5},
        {"path": "later.jsonl", "name": "Calls"},
        {"address": f"https://ann:{SECRET}@town.example/tags/flood.rss?key={SECRET}"},
        {"address": f"https://town.example/v2/requests.xml?api_key={SECRET}"},
        {"address": "https://town.example/tags/crue%C3%A9"},
        {"address": "https://bsky.app/search?q=flood+Pau"},
    )
    feeds = feeds_from(path)
    assert [(each.name, each.every) for each in feeds] == [
        ("drop", 5),
        ("Calls", 0.5),
        ("town.example", 60),
        ("Open311 town.example", 60),
        ("#crueé on town.example", 30),
        ("Bluesky: flood Pau", 30),
    ]
    assert [each.key for each in feeds] == [each.key for each in feeds_from(path)]
    assert SECRET not in repr(feeds) + "".join(each.key for each in feeds)


TAG = {"address": "https://town.example/tags/flood"}


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ([], "lists no feeds"),
        ([{"name": "a"}], "feed 1: Give it either"),
        ([TAG, TAG], "feed 2: It is listed twice"),
        ([{"path": "no/such.csv"}], "no file or folder"),
        ([{"address": "ftp://town.example"}], "begins with https"),
        ([{"address": "https://town.example:x/"}], "begins with https"),
        ([{"address": "https://bsky.app/search"}], "address of a search"),
        ([TAG | {"kind": "radio"}], "Use one of"),
        ([TAG | {"every": "often"}], "must be a number"),
        ([TAG | {"evry": "5"}], "Use: every"),
        ([TAG | {"evry": 5}], "Use: every"),
        ([TAG | {"token": SECRET}], "name that in token_env"),
        ([TAG | {"token_env": SECRET}], "Set the environment variable"),
        ([{"address": "http://town.example/tags/a", "token_env": "PATH"}], "https://"),
    ],
)
def test_a_mistake_in_the_config_file_is_named(tmp_path, tables, said):
    with pytest.raises(AtlasError, match=said) as caught:
        feeds_from(config(tmp_path, *tables))
    assert SECRET not in str(caught.value)
