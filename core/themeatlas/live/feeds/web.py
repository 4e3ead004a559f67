"""Asking a server, within limits of time, size and rate, without giving a secret away."""

import ipaddress
import json
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.batches import batch_cells
from themeatlas.ingest.chunks import Chunk
from themeatlas.live.feeds.feed import FeedDown

MAX_BYTES = 32 * 2**20
TIMEOUT = 20.0
"""Seconds of silence. A whole answer may take three times as long."""
_MAX_REDIRECTS = 5
_USUAL_WAIT, _MAX_WAIT = 60.0, 86_400.0

# Its log quotes whole addresses, and many services want their key in the address.
logging.getLogger("urllib3").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    content: bytes

    def json(self) -> Any:
        """None if it is not JSON."""
        try:
            return json.loads(self.content)
        except (ValueError, RecursionError):
            return None

    def field(self, name: str) -> Any:
        value = self.json()
        return value.get(name) if isinstance(value, dict) else None


class Server:
    """No message quotes an address, an answer or a library's error: each may hold a secret."""

    def __init__(self, address: str, clock: Callable[[], float] = time.time) -> None:
        self.address, self.host, self.clock = address, urlsplit(address).hostname or "", clock
        self._session = _Session()
        self._session.headers["User-Agent"] = "ThemeAtlas"
        self._not_before = 0.0

    def ask(
        self,
        path: str = "",
        query: Any = None,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: Any = None,
        token: str = "",
        secret: bool = False,
    ) -> Answer:
        """The answer after any redirects. `secret` says that the query or the body holds one."""
        if (wait := self._not_before - self.clock()) > 0:
            raise self._limited(wait)
        address, secret = self.address + path, secret or bool(token)
        for _ in range(_MAX_REDIRECTS + 1):
            answer = self._send(method, address, query, headers, body, token)
            if answer.status not in (301, 302, 303, 307, 308):
                break
            address, query = self._moved(address, answer.headers.get("Location", ""), secret), None
        else:
            raise FeedDown(f"{self.host} redirects in a circle. Check the feed's address.")
        spent = "0" in map(answer.headers.get, ("X-RateLimit-Remaining", "RateLimit-Remaining"))
        if spent or answer.status == 429:
            wait = self._wait(answer.headers) or _USUAL_WAIT
            self._not_before = self.clock() + wait
            if answer.status == 429:
                raise self._limited(wait)
        return answer

    def checked(self, answer: Answer, sign_in: str = "Check its address and its key.") -> Answer:
        """A successful answer. `sign_in` says what to do if we are not let in."""
        status = answer.status
        if status == 200:
            return answer
        if status in (401, 403):
            raise FeedDown(f"{self.host} does not let us read this feed ({status}). {sign_in}")
        if status >= 500:
            wait = self._wait(answer.headers) if "Retry-After" in answer.headers else None
            raise FeedDown(f"{self.host} has a fault ({status}). It will be tried again.", wait)
        raise FeedDown(f"{self.host} does not know this feed ({status}). Check its address.")

    def cells(self, batch: bytes | list) -> Chunk:
        try:
            return batch_cells(batch)
        except AtlasError:
            raise self.garbled() from None

    def garbled(self) -> FeedDown:
        return FeedDown(
            f"{self.host} answered, but not with posts that can be read. Check the feed's address, "
            "and whether this network asks you to sign in."
        )

    def _send(
        self, method: str, address: str, query: Any, headers: Any, body: Any, token: str
    ) -> Answer:
        def bearer(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {token}"
            return request

        deadline = time.monotonic() + 3 * TIMEOUT
        try:
            with self._session.request(
                method,
                address,
                params=query,
                headers=headers,
                json=body,
                auth=bearer if token else None,
                timeout=TIMEOUT,
                stream=True,
            ) as response:
                content = bytearray()
                while part := response.raw.read1(2**16, decode_content=True):
                    content += part
                    if len(content) > MAX_BYTES:
                        raise FeedDown(
                            f"{self.host} sends over {MAX_BYTES // 2**20} MB at once, the limit. "
                            "Ask it for less."
                        )
                    if time.monotonic() > deadline:
                        raise requests.Timeout
                return Answer(response.status_code, response.headers, bytes(content))
        except requests.exceptions.SSLError:
            fault = "has a certificate that cannot be trusted. Check this computer's date."
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            fault = "is too slow to answer. It will be tried again."
        except (OSError, ValueError, urllib3.exceptions.HTTPError):
            fault = "cannot be reached, or broke off its answer. Check the network."
        raise FeedDown(f"{self.host} {fault}")

    def _moved(self, address: str, location: str, secret: bool) -> str:
        with suppress(ValueError):
            target = urljoin(address, location)
            old, new = urlsplit(address), urlsplit(target)
            same = (old.scheme, old.hostname, old.port) == (new.scheme, new.hostname, new.port)
            # A certificate keeps a server from pointing us at a machine on the local network.
            if same or (new.scheme == "https" and not secret):
                return target
        raise FeedDown(f"{self.host} has moved this feed to another server. Give its new address.")

    def _limited(self, wait: float) -> FeedDown:
        return FeedDown(f"{self.host} limits how often it may be asked, so we are waiting.", wait)

    def _wait(self, headers: Mapping[str, str]) -> float | None:
        """Servers give seconds to wait or a time to wait for, which is by their own clock."""
        now = moment(headers.get("Date")) or self.clock()
        for name in ("Retry-After", "X-RateLimit-Reset", "RateLimit-Reset"):
            value = headers.get(name, "")
            when = float(value) if value.replace(".", "", 1).isdecimal() else moment(value)
            if when is not None:
                return min(max(when - now if when > 1e9 else when, 1), _MAX_WAIT)
        return None


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Redirects are ours to follow. `requests` would send a body on, and read without limit."""


def is_private(address: str) -> bool:
    """Whether nobody on the way can read what is sent there."""
    parts = urlsplit(address)
    with suppress(ValueError):
        return parts.scheme == "https" or ipaddress.ip_address(parts.hostname or "").is_loopback
    return parts.hostname == "localhost"


def moment(written: Any) -> float | None:
    """Seconds since 1970, from ISO 8601 or an HTTP date."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            when = parse(str(written))
            return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    return None


def iso(seconds: float, precision: str = "seconds") -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat("T", precision).replace("+00:00", "Z")
