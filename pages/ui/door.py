"""Sign-in, in front of every route: whatever is not needed to sign in needs a ticket."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from jinja2 import Template
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pages.ui import provider
from pages.ui.guards import SIGN_IN, SIGN_OUT, base, refusal
from themeatlas.base.errors import AtlasError
from themeatlas.workspace import sign_in
from themeatlas.workspace.sign_in import Allowed, Returned, Tickets, TooManyGuesses

TICKET = "themeatlas_ticket"
MAX_FORM_BYTES = 8192
SIGNED_OUT = "You are signed out. Reload this page to sign in."

_STATIC = Path(__file__).parents[1] / "static"
_PAGE = Template((_STATIC / "sign_in.html").read_text("utf-8"), autoescape=True)
_ICON = (_STATIC / "icon.svg").read_text("utf-8")
_ON_THIS_SERVER = re.compile(r"/(?!/)[\w/?&=%.~+-]*", re.ASCII)


class Door:
    def __init__(self, tickets: Tickets | None, allowed: Allowed | None) -> None:
        self._tickets, self._allowed, self._returned = tickets, allowed, Returned()
        provider_routes = provider.LOGIN, provider.CALLBACK, provider.LOGOUT
        self._open = {base() + route for route in provider_routes if allowed}

    @classmethod
    def configured(cls) -> "Door | None":
        tickets, allowed = Tickets() if sign_in.passphrase() else None, provider.allowed()
        return cls(tickets, allowed) if tickets or allowed else None

    def before(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "lifespan":
                return await app(scope, receive, send)
            asked, answer = HTTPConnection(scope), app
            if scope["type"] == "http":
                with suppress(ClientDisconnect):
                    answer = await self._intercept(Request(scope, receive)) or app
                    await answer(scope, receive, send)
                return None
            if not self._held(asked):
                answer = refusal(SIGNED_OUT, 401)
            return await answer(scope, self._while_signed_in(asked, receive, send), send)

        return guarded

    async def _intercept(self, request: Request) -> ASGIApp | None:
        """The door's own answer. With none, the request passes."""
        path, posted = request.scope["path"], request.method == "POST"
        if path == base() + SIGN_IN:
            return await self._sign_in(request) if posted else self._welcome(request)
        if path == base() + SIGN_OUT and posted:
            return self._sign_out(request)
        if (path in self._open and request.method == "GET") or self._held(request):
            return None
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            wanted = f"{quote(path)}?{request.scope['query_string'].decode('latin-1')}".rstrip("?")
            return RedirectResponse(f"{base()}{SIGN_IN}?{urlencode({'next': wanted})}", 303)
        return refusal(SIGNED_OUT, 401)

    def _held(self, asked: HTTPConnection) -> list[str]:
        """The good tickets that a browser holds."""
        held = [self._tickets and self._tickets.read(asked.cookies.get(TICKET, ""))]
        if self._allowed and (claims := provider.claims(asked.cookies)):
            held.append(claims if self._allowed.admits(json.loads(claims)) else None)
        return [ticket for ticket in held if ticket and ticket not in self._returned]

    def _while_signed_in(self, asked: HTTPConnection, receive: Receive, send: Send) -> Receive:
        """A socket outlives its handshake, so each of its messages is checked again."""

        async def checked() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and not self._held(asked):
                await send({"type": "websocket.close", "code": 1008})
                return {"type": "websocket.disconnect", "code": 1008}
            return message

        return checked

    def _welcome(self, request: Request) -> Response:
        if self._held(request):
            return RedirectResponse(_next(request), 303)
        if not self._allowed:
            return self._page()
        if "provider" in request.query_params:
            return RedirectResponse(provider.login_address(), 303)
        claims = provider.claims(request.cookies)
        if claims and not self._allowed.admits(json.loads(claims)):
            return self._page("That account is not on this server's list.", 403)
        return self._page()

    async def _sign_in(self, request: Request) -> Response:
        if not self._tickets:
            return self._page("This server takes no passphrase.", 403)
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_FORM_BYTES:
                return self._page("That is too long to be the passphrase.", 413)
        guess = dict(parse_qsl(body.decode(errors="replace"))).get("passphrase", "")
        try:
            ticket = self._tickets.issue(guess, request.client.host if request.client else "")
        except TooManyGuesses as error:
            return self._page(str(error), 429, {"Retry-After": "60"})
        except AtlasError as error:
            return self._page(str(error), 403)
        response = RedirectResponse(_next(request), 303)
        response.set_cookie(TICKET, ticket, sign_in.TICKET_SECONDS, **_cookie(request))
        return response

    def _sign_out(self, request: Request) -> Response:
        for ticket in self._held(request):
            with suppress(AtlasError):  # on a full disk it is still refused, until a restart
                self._returned.add(ticket)
        response = RedirectResponse(base() + (provider.LOGOUT if self._allowed else SIGN_IN), 303)
        response.delete_cookie(TICKET, **_cookie(request))
        return response

    def _page(self, trouble: str = "", status: int = 200, headers: dict | None = None) -> Response:
        ways = {"passphrase": self._tickets, "provider": self._allowed}
        return HTMLResponse(_PAGE.render(ways, trouble=trouble, icon=_ICON), status, headers)


def _next(request: Request) -> str:
    """The page that was asked for, so that a shared link survives signing in."""
    wanted = request.query_params.get("next", "")
    return wanted if _ON_THIS_SERVER.fullmatch(wanted) else f"{base()}/"


def _cookie(request: Request) -> dict[str, Any]:
    """The browser's Origin tells of TLS even if the proxy does not."""
    secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
    return {"path": base() or "/", "httponly": True, "samesite": "lax", "secure": secure}
