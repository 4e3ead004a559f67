"""What the web server does besides running pages."""

import asyncio
import gc
import json
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.file_util import get_static_dir

from pages.ui import guards
from pages.ui.door import Door
from pages.ui.state import PERSON
from themeatlas.base.errors import EXPECTED, explained
from themeatlas.figures import basemap
from themeatlas.live import watches
from themeatlas.workspace import reach
from themeatlas.workspace.desks import desk_for

STATIC = Path(__file__).parents[1] / "static"
_PAGES = ["", *(script.stem for script in STATIC.parent.glob("*.py"))]
_SCRIPTS = STATIC / "start.js", STATIC / "menus.js"
_COLLECTING_SECONDS = 20
_YEAR = 365 * 86_400


def tile(request: Request) -> Response:
    name, zoom, x, y = request.path_params.values()
    if name not in ("ground", "towns") or zoom > basemap.MAX_ZOOM or max(x, y) >= 2**zoom:
        return Response(status_code=404)
    if name == "towns":
        body = basemap.towns_tile(zoom, x, y)
    else:
        body = basemap.ground_tile(STATIC / "basemap.parquet", zoom, x, y)
    return Response(body, headers={"Cache-Control": "max-age=86400"}, media_type="application/json")


def front_page(request: Request) -> Response:
    """Streamlit's own, with our scripts first."""
    page = Path(get_static_dir(), "index.html").read_text("utf-8")
    facts = json.dumps({"base": guards.base(), "signIn": guards.standing.sign_in})
    script = f"const SERVER = {facts};\n{''.join(file.read_text('utf-8') for file in _SCRIPTS)}"
    return HTMLResponse(page.replace("</title>", f"</title><script>{script}</script>", 1))


def telling_apart(app: ASGIApp) -> ASGIApp:
    """Give each browser a random name with the page, so that it has its own desks and undo."""

    async def named(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{PERSON}={secrets.token_hex(8)}; Max-Age={_YEAR}; Path=/"
                MutableHeaders(scope=message).append(
                    "set-cookie", f"{cookie}; HttpOnly; SameSite=Lax"
                )
            await send(message)

        is_page = scope["type"] == "http" and "text/html" in Headers(scope=scope).get("accept", "")
        await app(
            scope,
            receive,
            with_cookie if is_page and PERSON not in Request(scope).cookies else send,
        )

    return named


async def _collect_garbage() -> None:
    """Python counts objects and not bytes, so by itself it leaves large arrays in cycles long."""
    while True:
        await asyncio.sleep(_COLLECTING_SECONDS)
        gc.collect()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Start on the opening file while the browser is still starting."""
    gc.freeze()  # what has been imported stays, and need not be looked through again
    collecting = asyncio.create_task(_collect_garbage())
    if not watches.awaiting():
        desk_for("")
    yield
    collecting.cancel()


def middleware() -> list[Middleware]:
    """Outermost first. A server that others could reach without sign-in ends here."""
    listening = st.get_option("server.address") or ""
    try:
        door = Door.configured()
        reach.require_sign_in(listening, door is not None)
        watches.begin()
    except EXPECTED as error:
        sys.exit(explained(error))
    return [
        Middleware(guards.with_policies),
        Middleware(guards.checking_hosts, listening, door is not None),
        *([Middleware(door.before)] if door else []),
        Middleware(telling_apart),
    ]


ROUTES = [
    Route(guards.base() + "/basemap/{name}/{zoom:int}/{x:int}/{y:int}.json", tile),
    *(Route(f"{guards.base()}/{page}", front_page) for page in _PAGES),
]
