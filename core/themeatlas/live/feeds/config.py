"""Feeds from what a user writes: a path, an address, or a config file that lists them."""

import os
import re
import time
import tomllib
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from themeatlas.base.errors import AtlasError, choose
from themeatlas.base.source import may_hold_posts, typed_path
from themeatlas.live.feeds.bluesky import SEARCH, Bluesky
from themeatlas.live.feeds.feed import Feed
from themeatlas.live.feeds.files import Files
from themeatlas.live.feeds.georss import GeoRss
from themeatlas.live.feeds.ids import digest
from themeatlas.live.feeds.mastodon import Mastodon
from themeatlas.live.feeds.open311 import Open311
from themeatlas.live.feeds.rounds import Rounds, Service
from themeatlas.live.feeds.web import Server, is_private

_ADDRESS = ("name", "every", "kind", "address", "address_env")
_SERVICE = (*_ADDRESS, "history_hours", "late_hours")
_SETTINGS = {
    "files": ("name", "every", "path"),
    "georss": (*_ADDRESS, "token_env"),
    "open311": (*_SERVICE, "key_env"),
    "mastodon": (*_SERVICE, "token_env"),
    "bluesky": (*_SERVICE, "handle", "password_env", "server"),
}
_NAMES = {name for names in _SETTINGS.values() for name in names}
_NUMBERS = {"every": (0.1, 86_400), "history_hours": (0, 8_760), "late_hours": (0, 720)}
_PATHS = {
    "open311": r".*/requests\.(?:json|xml)",
    "mastodon": r"(?:/api/v1/timelines/tag|/tags)/([^/.]+)/?",
    "bluesky": re.escape(SEARCH),
}
_OUR_PARAMETERS = {
    *("start_date", "end_date", "page", "page_size", "api_key"),
    *("limit", "max_id", "min_id", "since_id", "since", "until", "sort", "cursor"),
}


def feeds_from(spec: str, clock: Callable[[], float] = time.time) -> list[Feed]:
    """The feed at a folder, a file or an address, or those that a .toml file lists."""
    if "://" in spec:
        return [_feed({"address": spec}, Path(), clock)]
    if not is_config(spec):
        return [_feed({"path": spec}, Path(), clock)]
    path = typed_path(spec)
    feeds: dict[str, Feed] = {}
    for number, table in enumerate(_tables(path), 1):
        try:
            feed = _feed(table, path.parent, clock)
            if feeds.setdefault(feed.key, feed) is not feed:
                raise AtlasError("It is listed twice. Remove one.")
        except AtlasError as error:
            raise AtlasError(f"{path.name}, feed {number}: {error}") from None
    return list(feeds.values())


def is_config(spec: str) -> bool:
    return "://" not in spec and spec.lower().endswith(".toml")


def read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise AtlasError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise AtlasError(f"{path.name} is not valid TOML in UTF-8: {error}.") from None


def check_names(owner: str, given: Iterable[str], allowed: Sequence[str]) -> None:
    """Refuse a setting that is not known, as a slip in its name would silently do nothing."""
    for name in sorted({*given} - {*allowed}):
        if f"{name}_env" in allowed:
            raise AtlasError(
                f"Keep the {name} in an environment variable, and name that in {name}_env."
            )
        likely = get_close_matches(name, allowed, 1) or allowed
        raise AtlasError(f"{owner} has no setting '{name}'. Use: {', '.join(likely)}.")


def _tables(path: Path) -> list[dict[str, Any]]:
    tables = read_config(path).get("feed")
    if not tables or not isinstance(tables, list) or any(type(t) is not dict for t in tables):
        raise AtlasError(f"{path.name} lists no feeds. Begin each with a line [[feed]].")
    return tables


def _feed(table: dict[str, Any], beside: Path, clock: Callable[[], float]) -> Feed:
    _check_values(table)
    if sum(name in table for name in ("path", "address", "address_env")) != 1:
        raise AtlasError("Give it either a path or an address.")
    if "path" in table:
        check_names("It", table, _SETTINGS["files"])
        path = typed_path(table["path"], beside)
        # A file may be started after us, but a mistyped folder should not be waited for.
        if not path.exists() and not (may_hold_posts(path) and path.parent.is_dir()):
            raise AtlasError(f"There is no file or folder at {path}.")
        return Files(path, table.get("name", ""), table.get("every", 0.5), clock)

    address = _address(table.get("address") or _secret(table, "address_env"))
    kind = table.get("kind") or _kind(address)
    choose("kind", kind, ("georss", *_PATHS))
    check_names("It", table, _SETTINGS[kind])
    query = [pair for pair in parse_qsl(address.query) if pair[0] not in _OUR_PARAMETERS]
    place = address.netloc.rpartition("@")[2] + address.path
    if kind == "georss":
        server = _server(address.geturl(), table, clock)
        return GeoRss(
            server,
            f"georss:{digest(table.get('address_env') or f'{place}?{address.query}')}",
            table.get("name") or server.host,
            table.get("every", 60),
            _secret(table, "token_env"),
        )
    build = {"open311": _open311, "mastodon": _mastodon, "bluesky": _bluesky}[kind]
    service, name = build(address, query, table, clock)
    return Rounds(
        service,
        f"{kind}:{digest(place, str(sorted(query)))}",
        table.get("name") or name[:60],
        table.get("every", 60 if kind == "open311" else 30),
        3600 * table.get("history_hours", 24),
        3600 * table.get("late_hours", 24 if kind == "open311" else 1),
    )


def _open311(
    address: SplitResult, query: list, table: dict, clock: Callable[[], float]
) -> tuple[Service, str]:
    folder = re.sub(r"/requests\.\w+$|/$", "", address.path)
    path = (
        address.path if re.fullmatch(_PATHS["open311"], address.path) else f"{folder}/requests.xml"
    )
    server = _server(_origin(address) + path, table, clock)
    key = _secret(table, "key_env") or dict(parse_qsl(address.query)).get("api_key", "")
    city = dict(query).get("jurisdiction_id", "")
    issuer = f"{server.host}:{address.port}{folder} {city}"
    return Open311(server, issuer, query, key), f"Open311 {city or server.host}"


def _mastodon(
    address: SplitResult, query: list, table: dict, clock: Callable[[], float]
) -> tuple[Service, str]:
    if not (found := re.fullmatch(_PATHS["mastodon"], address.path)):
        raise AtlasError("Give the address of a hashtag, as in https://mastodon.social/tags/flood.")
    server, tag = _server(_origin(address), table, clock), unquote(found[1])
    service = Mastodon(server, server.host, tag, query, _secret(table, "token_env"))
    return service, f"#{tag} on {server.host}"


def _bluesky(
    address: SplitResult, query: list, table: dict, clock: Callable[[], float]
) -> tuple[Service, str]:
    if not (words := dict(query).get("q")):
        raise AtlasError("Give the address of a search, as in https://bsky.app/search?q=flood.")
    handle = table.get("handle", "").removeprefix("@")
    if bool(handle) != ("password_env" in table):
        raise AtlasError("To sign in, set both handle and password_env.")
    origin = _origin(address)
    if re.fullmatch(r"(.+\.)?bsky\.app", address.hostname or ""):
        origin = "https://bsky.social" if handle else "https://api.bsky.app"
    server = _server(_origin(_address(table.get("server", origin))), table, clock)
    service = Bluesky(server, "bluesky", query, handle, _secret(table, "password_env"))
    return service, f"Bluesky: {words}"


def _kind(address: SplitResult) -> str:
    if (address.hostname, address.path) == ("bsky.app", "/search"):
        return "bluesky"
    return next((kind for kind in _PATHS if re.fullmatch(_PATHS[kind], address.path)), "georss")


def _address(written: str) -> SplitResult:
    try:
        address = urlsplit(written.strip())
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return address
    except ValueError:
        pass
    raise AtlasError("A feed's address begins with https:// or http:// and the name of a server.")


def _origin(address: SplitResult) -> str:
    return f"{address.scheme}://{address.netloc}"


def _server(address: str, table: dict[str, Any], clock: Callable[[], float]) -> Server:
    if table.keys() & {"token_env", "key_env", "password_env"} and not is_private(address):
        raise AtlasError("Anyone on the way could read its secret. Use an address with https://.")
    return Server(address, clock)


def _secret(table: dict[str, Any], setting: str) -> str:
    if setting not in table:
        return ""
    if secret := os.environ.get(table[setting], "").strip():
        return secret
    # The name is not repeated, since the secret itself is often put there by mistake.
    raise AtlasError(f"Set the environment variable that {setting} names, and start again.")


def _check_values(table: dict[str, Any]) -> None:
    for name, value in table.items():
        if name in _NUMBERS:
            least, most = _NUMBERS[name]
            if type(value) not in (int, float) or not least <= value <= most:
                raise AtlasError(f"{name} must be a number from {least} to {most:,}.")
        elif name in _NAMES and (not isinstance(value, str) or not value.strip()):
            raise AtlasError(f"{name} must be a text in quote marks.")
