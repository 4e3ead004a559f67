"""What every request must pass, with or without sign-in."""

from types import SimpleNamespace

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from themeatlas.workspace import reach

SIGN_IN, SIGN_OUT = "/sign-in", "/sign-out"
POLICIES = {
    # Should text from a file ever be taken for markup, it still could not fetch an image.
    "Content-Security-Policy": "img-src 'self' data: blob: https://*.cartocdn.com; "
    "object-src 'none'; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-store",  # or a proxy might hand one person's download to anyone
}
_RELAYED = "forwarded", "x-forwarded-", "x-real-ip", "via"
standing = SimpleNamespace(guards=False, sign_in=False)
"""What this process has put in front of its pages."""


def base() -> str:
    """The path under which the dashboard is served, with no slash at its end."""
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def checking_hosts(app: ASGIApp, listening: str, has_sign_in: bool) -> ASGIApp:
    """Refuse other sites' names and pages, and without sign-in all that comes from elsewhere.

    Streamlit checks only its socket. It would let in any page on this machine, and to judge the
    rest it would first ask an outside service for the machine's address.
    """
    standing.guards, standing.sign_in = True, has_sign_in

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await app(scope, receive, send)
        asked = HTTPConnection(scope)
        if not has_sign_in and not _is_local(asked):
            why = f"Theme Atlas serves other machines only with sign-in. {reach.HOW_TO_SIGN_IN}"
        elif not reach.is_ours(reach.host_name(asked.headers.get("host", "")), listening):
            why = "Theme Atlas does not answer to this name. Start it with --public-name."
        elif _is_from_another_site(asked):
            why = "This came from another site, or through a proxy that changes the Host header."
        else:
            return await app(scope, receive, send)
        return await refusal(why, 403)(scope, receive, send)

    return guarded


def with_policies(app: ASGIApp) -> ASGIApp:
    async def governed(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in POLICIES.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, with_headers)

    return governed


def refusal(why: str, status: int) -> ASGIApp:
    async def refuse(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse(why, status)(scope, receive, send)

    return refuse


def stop_if_bypassed() -> None:
    """A page script that Streamlit was pointed at directly has nothing in front of it."""
    if st.context.headers and not standing.guards:
        st.text("Start Theme Atlas with `themeatlas`, or with `streamlit run app.py`.")
        st.stop()


def sign_out_button() -> None:
    if standing.sign_in:
        form = f'<form class="sign-out" method="post" action="{base()}{SIGN_OUT}">'
        st.html(f"{form}<button>Sign out</button></form>", width="content")


def _is_local(asked: HTTPConnection) -> bool:
    """Whether it is from this machine, with no sign of a proxy. Only proxies speak HTTP/1.0."""
    ends = [(asked.scope.get(end) or [""])[0] for end in ("client", "server")]
    return (
        all(map(reach.is_loopback, [*ends, reach.host_name(asked.headers.get("host", ""))]))
        and not any(name.startswith(_RELAYED) for name in asked.headers)
        and asked.scope.get("http_version") != "1.0"
    )


def _is_from_another_site(asked: HTTPConnection) -> bool:
    origin = asked.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != asked.headers.get("host")
