"""Who may use a server: those who know its passphrase, or whom an identity provider vouches for.

Either way a browser holds a ticket, which lasts a day unless it is handed back.
"""

import hashlib
import hmac
import os
import secrets
import time
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from itsdangerous import BadData, URLSafeTimedSerializer
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from themeatlas.base.errors import AtlasError
from themeatlas.workspace import store

PASSPHRASE, PASSPHRASE_FILE = "THEMEATLAS_PASSPHRASE", "THEMEATLAS_PASSPHRASE_FILE"
TICKET_SECONDS = 86_400
MIN_LETTERS, MAX_LETTERS = 12, 200
MIN_COOKIE_SECRET = 32
GUESSES_EACH, GUESSES_IN_ALL = RateLimitItemPerMinute(5), RateLimitItemPerMinute(60)
"""Wrong ones. The second limit holds against someone with many addresses."""

_PROVIDER_KEYS = "redirect_uri", "client_id", "client_secret", "server_metadata_url"


class TooManyGuesses(AtlasError):
    """The guess was not looked at."""


def passphrase() -> str:
    """The passphrase as it stands now; "" if none is set."""
    if file := os.environ.get(PASSPHRASE_FILE):
        try:
            words = Path(file).read_text("utf-8-sig")
        except (OSError, UnicodeError):
            raise AtlasError(f"The passphrase file {file} cannot be read as UTF-8 text.") from None
    elif (words := os.environ.get(PASSPHRASE)) is None:  # type: ignore[assignment]
        return ""
    if not MIN_LETTERS <= len(words := _as_typed(words)) <= MAX_LETTERS:
        raise AtlasError(
            f"The passphrase needs {MIN_LETTERS} to {MAX_LETTERS} characters. "
            "Four random words will do."
        )
    return words


class Tickets:
    """Gives a signed ticket for the passphrase."""

    def __init__(self) -> None:
        # Were the passphrase the only key, whoever saw a ticket could guess at it unthrottled.
        self._key = store.preference("ticket_key", "") or secrets.token_hex(32)
        store.remember("ticket_key", self._key)
        self._guesses = MovingWindowRateLimiter(MemoryStorage())

    def issue(self, guess: str, address: str) -> str:
        limits = (GUESSES_EACH, address), (GUESSES_IN_ALL, "")
        if not all(self._guesses.test(*limit) for limit in limits):
            raise TooManyGuesses("Too many wrong tries. Wait a minute, then try again.")
        if not hmac.compare_digest(_digest(_as_typed(guess)), _digest(passphrase())):
            for limit in limits:
                self._guesses.hit(*limit)
            raise AtlasError("That is not the passphrase.")
        return self._signer().dumps(secrets.token_hex(16))

    def read(self, signed: str) -> str | None:
        """The ticket, if it was issued lately and for the present passphrase."""
        try:
            return self._signer().loads(signed, max_age=TICKET_SECONDS)
        except (BadData, AtlasError):  # a passphrase file that has gone bad admits nobody
            return None

    def _signer(self) -> URLSafeTimedSerializer:
        return URLSafeTimedSerializer(self._key, _digest(passphrase()))


class Returned:
    """Tickets that have been handed back, so that a copy of a cookie dies with the original."""

    def __init__(self) -> None:
        self._until: dict[str, float] = store.preference("returned_tickets", {})

    def __contains__(self, ticket: str) -> bool:
        return _digest(ticket) in self._until

    def add(self, ticket: str) -> None:
        now = time.time()
        self._until = {old: until for old, until in self._until.items() if until > now}
        self._until[_digest(ticket)] = now + TICKET_SECONDS
        store.remember("returned_tickets", self._until)


@dataclass(frozen=True)
class Allowed:
    """Which of an identity provider's accounts may enter: `a@b.org`, `*@b.org` or `sub:ID`."""

    entries: frozenset[str]

    @classmethod
    def of(cls, auth: Mapping[str, Any]) -> "Allowed":
        """From the `[auth]` section of Streamlit's secrets, which must be complete."""
        if missing := [key for key in _PROVIDER_KEYS if not auth.get(key)]:
            raise AtlasError(f"The [auth] section lacks {', '.join(missing)}.")
        if len(str(auth.get("cookie_secret", ""))) < MIN_COOKIE_SECRET:
            raise AtlasError(
                f"The [auth] section needs a random cookie_secret of {MIN_COOKIE_SECRET} "
                "characters or more."
            )
        entries = auth.get("allowed")
        if not (entries and isinstance(entries, list) and all(map(_is_entry, entries))):
            raise AtlasError(
                "The [auth] section must say who may enter, such as: "
                'allowed = ["duty@example.org", "*@example.net", "sub:ID"].'
            )
        return cls(frozenset(e if e.startswith("sub:") else e.lower() for e in entries))

    def admits(self, claims: Mapping[str, Any]) -> bool:
        """An address counts only if it is verified: some providers let people type in any."""
        names = {f"sub:{claims.get('sub', '')}"}
        email = str(claims.get("email", ""))
        if claims.get("email_verified") in (True, "true") and "@" in email and email.isascii():
            names |= {email.lower(), "*@" + email.lower().rpartition("@")[2]}
        return not names.isdisjoint(self.entries)


def _is_entry(entry: object) -> bool:
    if not isinstance(entry, str):
        return False
    name, _, domain = entry.rpartition("@")
    return bool(entry[4:] if entry.startswith("sub:") else name and domain and "*" not in domain)


def _as_typed(words: str) -> str:
    """Keyboards differ in how they spell an accent, and phones add spaces."""
    return " ".join(unicodedata.normalize("NFKC", words).split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
