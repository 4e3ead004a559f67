"""Ten people on one server, one of them refitting: errors, and how long the others' clicks take.

python -m benchmarks.team [FILE] [--posts 220000] [--users 10] [--seconds 120]

The users are websocket clients that speak Streamlit's protocol, as ten browsers would take the
cores from the server. Each signs in, polls as a page does, and clicks at random. A click lasts from
its message until the server has sent the whole page.
"""

import argparse
import asyncio
import random
import secrets
import sys
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any

import httpx
import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Common_pb2 import StringArray
from streamlit.proto.Element_pb2 import Element
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import planted_corpus, print_row, scratch
from benchmarks.serving import serving

PAGES = "Overview", "Topics", "Snapshots", "Life cycles", "Rumors", "Posts"
PATIENCE_SECONDS = 600


class Tab:
    """As much of a browser tab as the server can tell."""

    def __init__(self, socket: ClientConnection) -> None:
        self.page, self.errors = PAGES[0], list[str]()
        self._socket, self._query = socket, ""
        self._pages: dict[str, str] = {}
        self._elements: dict[tuple[int, ...], Element] = {}
        self._polls: dict[str, tuple[float, float]] = {}
        """For each fragment that reruns by itself: when it is next due, and its interval."""

    def shown(self, kind: str) -> list[Any]:
        return [
            getattr(each, kind)
            for each in self._elements.values()
            if each.WhichOneof("type") == kind
        ]

    async def run(self, *changed: WidgetState, fragment: str = "") -> None:
        asking = BackMsg()
        state = asking.rerun_script
        state.query_string, state.page_script_hash = self._query, self._pages.get(self.page, "")
        state.fragment_id, state.is_auto_rerun = fragment, bool(fragment)
        state.widget_states.widgets.extend(changed)
        await self._socket.send(asking.SerializeToString())
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not self._take(ForwardMsg.FromString(await self._socket.recv(decode=False))):
                pass

    async def idle(self, seconds: float) -> None:
        end = perf_counter() + seconds
        while self._polls and min(self._polls.values())[0] < end:
            fragment, (due, interval) = min(self._polls.items(), key=lambda poll: poll[1])
            await asyncio.sleep(due - perf_counter())
            self._polls[fragment] = perf_counter() + interval, interval
            await self.run(fragment=fragment)
        await asyncio.sleep(end - perf_counter())

    async def until_done(self) -> None:
        while self.shown("progress"):
            await self.idle(0.3)

    def _take(self, message: ForwardMsg) -> bool:
        """Whether the message ends a run."""
        match message.WhichOneof("type"):
            case "new_session" if not message.metadata.run.fragment_ids:
                self._elements, self._polls = {}, {}
            case "navigation":
                pages = message.navigation.app_pages
                self._pages = {page.page_name: page.page_script_hash for page in pages}
            case "page_info_changed":
                self._query = message.page_info_changed.query_string
            case "auto_rerun":
                poll = message.auto_rerun
                self._polls[poll.fragment_id] = perf_counter() + poll.interval, poll.interval
            case "stop_auto_rerun":
                for fragment in message.stop_auto_rerun.fragment_ids:
                    self._polls.pop(fragment, None)
            case "delta" if message.delta.HasField("new_element"):
                element = message.delta.new_element
                self._elements[tuple(message.metadata.delta_path)] = element
                if element.HasField("exception") or 'class="trouble"' in element.html.body:
                    self.errors.append(f"{self.page}: {element.html.body or 'an exception'}")
            case "script_finished":
                return message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        return False


@asynccontextmanager
async def signed_in(port: int, passphrase: str) -> AsyncIterator[Tab]:
    async with httpx.AsyncClient(trust_env=False, follow_redirects=True, timeout=60) as client:
        form, page = {"passphrase": passphrase}, {"Accept": "text/html"}
        await client.post(f"http://127.0.0.1:{port}/sign-in", data=form, headers=page)
        cookies = {"Cookie": "; ".join(map("=".join, client.cookies.items()))}
    address = f"ws://127.0.0.1:{port}/_stcore/stream"
    async with connect(address, additional_headers=cookies, max_size=None, proxy=None) as socket:
        tab = Tab(socket)
        await tab.run()
        await tab.until_done()
        yield tab


def some_change(tab: Tab, rng: random.Random) -> list[WidgetState]:
    """Another view or topic. A third of the time nothing, which stands for another page."""
    changes = [
        WidgetState(
            id=switch.id, string_array_value=StringArray(data=[rng.choice(switch.options).content])
        )
        for switch in tab.shown("button_group")
        if switch.required  # the others are marks, which would change the project
    ] + [
        WidgetState(id=box.id, string_value=rng.choice(box.options))
        for box in tab.shown("selectbox")
        if box.label == "Topic"
    ]
    return [rng.choice(changes)] if changes and rng.random() > 1 / 3 else []


async def browse(tab: Tab, rng: random.Random, pause: float, end: float) -> list[tuple[str, float]]:
    clicks = []
    while perf_counter() < end:
        await tab.idle(rng.uniform(0, 2 * pause))
        if not (change := some_change(tab, rng)):
            tab.page = rng.choice(PAGES)
        start = perf_counter()
        await tab.run(*change)
        clicks.append((tab.page, perf_counter() - start))
    return clicks


async def refit(tab: Tab, end: float) -> list[float]:
    """One fit after another, each with a new seed so that none comes from the cache."""
    tab.page, seconds, seeds = "Topics", [], count(1)
    await tab.run()
    while (start := perf_counter()) < end:
        (field,) = (each for each in tab.shown("number_input") if each.label == "Seed")
        await tab.run(WidgetState(id=field.id, double_value=next(seeds)))
        await tab.until_done()
        seconds.append(perf_counter() - start)
    return seconds


async def measure(port: int, passphrase: str, args: argparse.Namespace) -> list[str]:
    async with signed_in(port, passphrase) as first:  # fits, and compiles each page's kernels
        for first.page in PAGES:
            await first.run()
            await first.until_done()
    everyone, errors = asyncio.Barrier(args.users), first.errors

    async def user(number: int) -> list:
        start = perf_counter()
        async with signed_in(port, passphrase) as tab:
            if await everyone.wait() == 0:
                print_row(users=args.users, all_joined_s=perf_counter() - start)
            end, rng = perf_counter() + args.seconds, random.Random(number)
            done = await (browse(tab, rng, args.pause, end) if number else refit(tab, end))
        errors.extend(tab.errors)
        return done

    refits, *others = await asyncio.gather(*map(user, range(args.users)))
    by_page = defaultdict(list)
    for page, seconds in (click for clicks in others for click in clicks):
        by_page[page].append(seconds)
        by_page["all"].append(seconds)
    print_row(refits=len(refits), median_s=np.median(refits))
    for page in filter(by_page.get, (*PAGES, "all")):
        middle, high, worst = np.percentile(by_page[page], [50, 95, 100])
        print_row(page=page, clicks=len(by_page[page]), median_s=middle, p95_s=high, worst_s=worst)
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, nargs="?", help="default: planted posts")
    parser.add_argument("--posts", type=int, default=220_000)
    parser.add_argument("--users", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--pause", type=float, default=5, help="mean seconds between clicks")
    args, passphrase = parser.parse_args(), secrets.token_hex()
    with scratch() as folder:
        path = args.file or planted_corpus(folder, args.posts, seed=1)
        with serving(folder, path.absolute(), THEMEATLAS_PASSPHRASE=passphrase) as port:
            errors = asyncio.run(measure(port, passphrase, args))
        if "Traceback" in (log := (folder / "log").read_text()):
            errors.append(log)
    print_row(errors=len(errors))
    if errors:
        sys.exit("\n".join(dict.fromkeys(errors)))


if __name__ == "__main__":
    main()
