"""How far a server reaches: this machine alone, or others too, and under which names."""

import os
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from themeatlas.base.errors import AtlasError

LOOPBACK = "127.0.0.1"
NAMES = "THEMEATLAS_NAMES"
HOW_TO_SIGN_IN = (
    "Set THEMEATLAS_PASSPHRASE, or give `themeatlas serve` --passphrase-file or --oidc."
)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def is_everywhere(host: str) -> bool:
    return bool((address := _address(host)) and address.is_unspecified)


def host_name(host: str) -> str:
    """The name in a Host header, or in an address with no scheme."""
    try:
        return (urlsplit(f"//{host}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def public_names() -> list[str]:
    """What people type to reach this server, as through a proxy."""
    given = os.environ.get(NAMES, "").replace(",", " ").split()
    return [host_name(name.rpartition("://")[2]) for name in given]


def is_ours(name: str, listening: str) -> bool:
    """Another site can point a name of its own at this server, but cannot be a bare address."""
    machine = socket.gethostname().lower()
    ours = "localhost", listening.lower(), machine, f"{machine}.local", *public_names()
    return bool(name) and (name in ours or _address(name) is not None)


def require_sign_in(listening: str, has_sign_in: bool) -> None:
    """Refuse to serve other machines without it."""
    beyond = public_names() if is_loopback(listening) else [listening or "every address"]
    if beyond and not has_sign_in:
        raise AtlasError(f"Serving on {beyond[0]} needs sign-in. {HOW_TO_SIGN_IN}")


def _address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        address = ip_address(host)
        return getattr(address, "ipv4_mapped", None) or address
    return None
