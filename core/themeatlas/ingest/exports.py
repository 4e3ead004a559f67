"""Where each service's export keeps a post's fields. To read another service, add a map."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class FieldMap:
    """Paths are parted by spaces, and the first that is filled counts.

    A path is keys joined by dots. In a list, `0` is the first item, and any other key is the item
    of that `type`.
    """

    name: str
    signs: tuple[str, ...]
    """A record is of this kind if it has all of these. `key=value` also asks for that value."""
    columns: Mapping[str, str]
    """Paths joined by `+` must all be filled, and give their values with spaces between."""
    repost: str = ""
    """Filled if the record only passes another post on."""
    shape: str = ""
    """A point, a box or an outline, best first."""
    lat_first: bool = False
    markup: Mapping[str, str] = field(default_factory=dict)
    """The columns that are not plain text: "html", or "escaped" for line ends written as `\\n`."""
    rest: str = ""
    """Where further columns lie, if not at the top of the record."""


def _tweet(columns: dict[str, str], place: str, profile: str) -> dict[str, str]:
    return columns | {
        "place": f"{place} {profile}",
        "place_name": place,
        "profile_location": profile,
        "language": "lang",
    }


def _under(parents: str, paths: str) -> str:
    """Each path inside each parent, and then at the top."""
    inside = [f"{parent}.{path}" for parent in parents.split() for path in paths.split()]
    return " ".join([*inside, paths])


TWITTER_1 = FieldMap(
    "Twitter v1.1",
    signs=("id_str", "created_at", "user.id_str user.screen_name", "text full_text"),
    columns=_tweet(
        {
            "id": "id_str",
            "time": "created_at",
            "author": "user.screen_name user.id_str",
            "text": _under("retweeted_status", "extended_tweet.full_text full_text text"),
        },
        place="place.full_name",
        profile="user.location",
    ),
    repost="retweeted_status",
    shape="coordinates.coordinates place.bounding_box.coordinates",
)
TWITTER_2 = FieldMap(
    "Twitter v2",
    signs=("id", "text", "edit_history_tweet_ids conversation_id public_metrics includes"),
    columns=_tweet(
        {
            "id": "id",
            "time": "created_at",
            "author": "author.username author_id",
            "text": _under("referenced_tweets.retweeted", "note_tweet.text text"),
        },
        place="geo.full_name",
        profile="author.location",
    ),
    repost="referenced_tweets.retweeted",
    shape="geo.coordinates.coordinates geo.geo.bbox",
)
TWARC_CSV = FieldMap(
    "twarc-csv",
    signs=("id", "text", "conversation_id", "author.username", "geo.geo.bbox"),
    columns=TWITTER_2.columns,
    repost="referenced_tweets.retweeted.id retweeted_user_id",
    shape=TWITTER_2.shape,
    markup={"text": "escaped"},
)
BLUESKY = FieldMap(
    "Bluesky",
    signs=(_under("post", "record.createdAt"), _under("post", "author.did")),
    columns={
        "id": "post.uri+reason.by.did post.uri uri",
        "time": "reason.indexedAt " + _under("post", "record.createdAt"),
        "author": "reason.by.handle " + _under("post", "author.handle author.did"),
        "text": _under("post", "record.text"),
        "language": _under("post", "record.langs.0"),
    },
    repost="reason.by",
)
BLUESKY_STREAM = FieldMap(
    "Bluesky Jetstream",
    signs=("commit.collection=app.bsky.feed.post", "commit.record"),
    columns={
        "id": "did+commit.rkey",
        "time": "commit.record.createdAt time_us",
        "author": "did",
        "text": "commit.record.text",
        "language": "commit.record.langs.0",
    },
)
MASTODON = FieldMap(
    "Mastodon",
    signs=("account.acct", "content", "created_at"),
    columns={
        "id": "uri id",
        "time": "created_at",
        "author": "account.acct",
        "text": _under("reblog", "spoiler_text+content content"),
        "language": _under("reblog", "language"),
    },
    repost="reblog",
    markup={"text": "html"},
)
OPEN311 = FieldMap(
    "Open311",
    signs=("service_request_id", "requested_datetime", "service_name service_code"),
    columns={
        "id": "service_request_id",
        "time": "requested_datetime",
        "text": "description service_name",
        "category": "service_name",
        "place": "address",
        "lat": "lat",
        "lon": "long",
    },
)
GEORSS = FieldMap(
    "GeoRSS",
    signs=("element.tag=item element.tag=entry",),
    columns={
        "id": "guid id link",
        "time": "pubDate published date updated",
        "author": "author.name creator author",
        "text": "description summary content encoded title",
        "title": "title",
        "place": "featurename featureName",
        "lat": "lat Point.lat",
        "lon": "long Point.long",
    },
    shape="point where.Point.pos box line polygon",
    lat_first=True,
    markup={"text": "html"},
)
GEOJSON = FieldMap(
    "GeoJSON",
    signs=("type=Feature", "properties"),
    columns={"id": "properties.id id"},
    shape="geometry.coordinates",
    rest="properties",
)

RECORD_MAPS = (TWITTER_1, TWITTER_2, BLUESKY, BLUESKY_STREAM, MASTODON, OPEN311, GEORSS, GEOJSON)
NOTICES = (
    FieldMap("Twitter v1.1", ("delete.status delete.id limit.track scrub_geo disconnect",), {}),
    FieldMap("Twitter v2", ("errors.0.title",), {}),
    FieldMap("Bluesky Jetstream", ("did", "commit identity account"), {}),
)
"""What a stream sends between its posts. A record that also fits a map above is a post."""
TABLE_MAPS = (TWARC_CSV,)

ENVELOPES = (
    *("data", "features", "statuses", "tweets", "posts", "feed", "service_requests", "requests"),
    *("results", "items", "records", "rows", "messages", "reports"),
)
"""The keys under which a service's answer lists its records."""
