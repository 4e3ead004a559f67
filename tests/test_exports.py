"""Each service's records, through its field map. All of them are invented."""

import json

import pytest
from builders import csv_of, problems, texts

from themeatlas.ingest.batches import batch_cells

WHEN = "2024-03-04T09:15:00Z"
BOX = [[[-75, 40], [-75, 41], [-74, 41], [-74, 40]]]
TWEET = {
    "id_str": "1168529001599533057",
    "created_at": "Mon Mar 04 09:15:00 +0000 2024",
    "text": "The river is…",
    "extended_tweet": {"full_text": "The river is rising"},
    "user": {"screen_name": "ann", "location": "Jersey"},
    "place": {"full_name": "Hoboken, NJ", "bounding_box": {"coordinates": BOX}},
}
SKEET = {
    "uri": "at://a/1",
    "author": {"did": "did:a", "handle": "ann"},
    "record": {"createdAt": WHEN, "text": "The river is rising"},
}
TOOT = {
    "id": "1",
    "created_at": WHEN,
    "account": {"acct": "ann"},
    "content": '<p>Wet &amp; cold</p><p>Go <a href="x">#<span>home</span></a></p>',
}


def row(batch, *names):
    (found,) = batch_cells(batch).table.to_pylist()
    return [found[name] for name in names]


def test_a_tweet_gives_its_full_text_and_the_middle_of_its_box():
    names = "text", "lat", "lon", "place", "profile_location", "precision_km"
    *found, km = row([TWEET], *names)
    assert found == ["The river is rising", "40.5", "-74.5", "Hoboken, NJ", "Jersey"]
    assert float(km) == pytest.approx(69.8, abs=0.3)


def test_an_exact_point_wins_over_a_box():
    tweet = TWEET | {"coordinates": {"coordinates": [-74.03, 40.74]}}
    assert row([tweet], "lat", "lon") == ["40.74", "-74.03"]
    assert "precision_km" not in batch_cells([tweet]).table.column_names


def test_a_retweet_counts_with_its_original_and_a_notice_is_no_post(load):
    retweet = TWEET | {"id_str": "2", "text": "RT @ann: The…", "retweeted_status": TWEET}
    records = [retweet | {"label": "true"}, {"delete": {"id": 3}}, TWEET]
    corpus = load("\n".join(map(json.dumps, records)))
    assert texts(corpus) == ["RT The river is rising", "The river is rising"]
    assert (corpus.voices.original.tolist(), problems(corpus)) == ([1, 1], {"not_a_post": [2]})
    assert (corpus.roles["place"], "label" in corpus.other_columns) == ("place", True)


def test_a_page_of_tweets_is_joined_to_what_it_includes():
    cited = [{"type": "retweeted", "id": "7"}]
    tweet = {"id": "1", "text": "RT @bo: The…", "author_id": "5", "referenced_tweets": cited}
    includes = {
        "users": [{"id": "5", "username": "ann"}],
        "tweets": [{"id": "7", "text": "The river is rising"}],
        "places": [{"id": "p", "full_name": "Fiji", "geo": {"bbox": [177, -19, -179, -16]}}],
    }
    page = {"data": [tweet | {"geo": {"place_id": "p"}}], "includes": includes}
    found = row([page], "text", "author", "place", "lon")
    assert found == ["RT The river is rising", "ann", "Fiji", "179.0"]


def test_twarc_csv_gains_points_and_line_ends_and_keeps_its_columns():
    cells = {"id": "1", "conversation_id": "1", "text": "Wet\\nCold", "author.username": "ann"}
    cells |= {"retweeted_user_id": "5", "geo.geo.bbox": "[-75, 40, -74, 41]"}
    content = csv_of(**{name: [cell] for name, cell in cells.items()}).encode()
    assert row(content, "text", "lat", "author.username") == ["RT Wet\nCold", "40.5", "ann"]


def test_a_bluesky_repost_belongs_to_its_reposter():
    reason = {"by": {"did": "did:b", "handle": "bo"}, "indexedAt": "2024-03-05T00:00:00Z"}
    assert row([{"feed": [{"post": SKEET}]}], "id", "author") == ["at://a/1", "ann"]
    found = row([{"post": SKEET, "reason": reason}], "id", "author", "time", "text")
    assert found == ["at://a/1 did:b", "bo", reason["indexedAt"], "RT The river is rising"]


def test_a_bluesky_stream_gives_only_its_posts():
    commit = {"collection": "app.bsky.feed.post", "rkey": "1", "record": SKEET["record"]}
    like = commit | {"collection": "app.bsky.feed.like", "record": {"createdAt": WHEN}}
    for commits in ([commit, like], [like, commit]):
        batch = batch_cells([{"did": "did:a", "commit": each} for each in commits])
        assert batch.table["text"].to_pylist() == ["The river is rising"]
        assert [aside.kind for aside in batch.aside] == ["not_a_post"]


def test_mastodon_loses_its_markup():
    assert row([TOOT], "text") == ["Wet & cold\nGo #home"]
    assert row([TOOT | {"content": "", "reblog": TOOT}], "text") == ["RT Wet & cold\nGo #home"]


@pytest.mark.parametrize(
    "feed",
    [
        '<rss xmlns:g="g"><channel><title>All</title><item><guid>a</guid><title>Flood</title>'
        f"<pubDate>{WHEN}</pubDate><g:point>40.5 -74.5</g:point></item></channel></rss>",
        f'<feed xmlns="a" xmlns:g="g"><entry><id>a</id><updated>{WHEN}</updated>'
        "<summary>&lt;b>Flood&lt;/b></summary><g:box>40 -75 41 -74</g:box></entry></feed>",
        "<service_requests><request><service_request_id>a</service_request_id><description/>"
        f"<service_name>Flood</service_name><requested_datetime>{WHEN}</requested_datetime>"
        "<lat>40.5</lat><long>-74.5</long></request></service_requests>",
    ],
)
def test_xml_feeds_give_the_same_columns(feed):
    found = row(feed.encode(), "id", "time", "text", "lat", "lon")
    assert found == ["a", WHEN, "Flood", "40.5", "-74.5"]


@pytest.mark.parametrize("batch", [[], b"", b"[]", b"id,text\n", b"<rss><channel/></rss>"])
def test_an_empty_batch_is_no_error(batch):
    assert batch_cells(batch).table.to_pydict() == {}
