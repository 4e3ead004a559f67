"""Whether live data keeps up, and what a crash costs.

python -m benchmarks.live update [--posts 4700000]   10,000 new posts, from the feed to the page
python -m benchmarks.live pace [--seconds 600]       a replay at 1,000 posts a second
python -m benchmarks.live kills [--kills 20]         killed and restarted during a feed
"""

import argparse
import json
import re
import subprocess
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

from benchmarks.harness import THEMEATLAS, peak_mb, planted_corpus, print_row, scratch
from benchmarks.make_corpus import DAYS, invent_words
from benchmarks.serving import IDLE, laptop, serving
from benchmarks.session import opened
from themeatlas.base.source import Source
from themeatlas.live import watches
from themeatlas.live.lookout import Lookout
from themeatlas.live.plans import Plan
from themeatlas.workspace import alerting, projects, store
from themeatlas.workspace.desk import Desk

NEW_POSTS, POSTS_A_SECOND = 10_000, 1_000


def small_town(posts: int, fires: list[int]) -> list[dict]:
    """Chatter every five minutes. From each of `fires`, 30 posts in a row tell of one."""
    rng, start = np.random.default_rng(0), datetime(2024, 5, 1, tzinfo=UTC)
    words, rows = invent_words(rng, 300), []
    for row in range(posts):
        burning = [f"fire{n}x" for n, first in enumerate(fires) if first <= row < first + 30]
        north, east = rng.normal(0, 0.002 if burning else 0.05, 2)
        rows.append(
            {
                "id": str(10**18 + 1_001 * row + 1),
                "time": (start + timedelta(minutes=5 * row)).isoformat(),
                "lat": round(40.744 + north, 5),
                "lon": round(-74.032 + east, 5),
                "user": f"user{row % 400}",
                "text": " ".join([*burning, *rng.choice(words, 6)]),
            }
        )
    return rows


def redraw(app: AppTest, desk: Desk) -> int:
    """What the Overview does each second. Gives the posts on show."""
    desk.keep_up()
    desk.job.wait()
    assert not app.run().exception and not desk.job.trouble, desk.job.trouble
    return len(app.session_state["drawn"].corpus)


def update(posts: int, folder: Path) -> None:
    """From writing the posts to a file until Chromium shows the Overview with all of them."""
    later = pd.read_csv(planted_corpus(folder, 4 * NEW_POSTS, 1), parse_dates=["created_at"])
    start = later["created_at"].min().floor("D") + timedelta(DAYS)
    later["created_at"] = start + pd.to_timedelta(later.index // 5, "s")
    (feed := folder / "feed.csv").write_text(",".join(later.columns) + "\n")
    with (
        serving(folder, planted_corpus(folder, posts, 1), "--live", feed) as port,
        laptop() as page,
    ):
        page.goto(f"http://127.0.0.1:{port}")
        page.locator(".summary").first.wait_for()
        for number in range(4):
            time.sleep(20.3)
            began, end = time.perf_counter(), (number + 1) * NEW_POSTS
            later[end - NEW_POSTS : end].to_csv(feed, mode="a", header=False, index=False)
            counted = f"document.body.innerText.includes('{posts + end:,} posts')"
            page.wait_for_function(f"() => {counted} && {IDLE}", polling=50)
            print_row(loaded=posts, new=NEW_POSTS, on_screen_s=time.perf_counter() - began)


def pace(seconds: int, folder: Path) -> None:
    path = planted_corpus(folder, posts := seconds * POSTS_A_SECOND, 1)
    Plan(Source(path), speed=DAYS * 86_400 / seconds).hand_to_server()
    watches.begin()
    app, desk = opened()
    began, shown, minute, lags = time.perf_counter(), 0, 1, []
    (project,) = projects.listed()
    while shown < posts:
        shown, sent = redraw(app, desk), projects.find(project.id).posts
        examined = store.records(project.id, "lookout").get("examined", 0)
        lags.append([(sent - done) / POSTS_A_SECOND for done in (shown, examined)])
        if time.perf_counter() - began > 60 * minute or shown == posts:
            page, alerts = np.max(lags, axis=0)
            print_row(
                minute=minute, posts=sent, page_lag_s=page, alert_lag_s=alerts, peak_mb=peak_mb()
            )
            minute, lags = minute + 1, []
        time.sleep(3)


def killed(kills: int, folder: Path) -> dict:
    """Each `themeatlas watch` dies at a random moment after it has begun to read."""
    delivered: list[str] = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            delivered.extend(re.findall(r"Alert id: (\w+)", body))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    fires = [600 + 400 * number for number in range(kills)]
    rows, rng = small_town(fires[-1] + 100, fires), np.random.default_rng(0)
    text = "".join(json.dumps(row) + "\n" for row in rows).encode()
    (feed := folder / "feed.jsonl").touch()
    pieces = [part.tobytes() for part in np.array_split(np.frombuffer(text, "u1"), 4 * kills)]
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server, feed.open("ab", 0) as file:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        command = [THEMEATLAS, "watch", feed, "--false-alerts", "0.001"]
        command += ["--notify", f"json://127.0.0.1:{server.server_port}"]
        for turn in range(kills + 1):
            file.write(b"".join(pieces[4 * turn :][:1]))
            with subprocess.Popen(
                list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            ) as watch:
                assert watch.stderr and b"Watching" in watch.stderr.readline()
                for piece in pieces[4 * turn + 1 : 4 * turn + 4]:
                    file.write(piece)
                    time.sleep(rng.uniform(0, 1.2))
                (project,) = projects.listed()
                while (
                    turn == kills and not _is_done(project.id, len(rows)) and watch.poll() is None
                ):
                    time.sleep(0.1)
                watch.kill()
        server.shutdown()
    corpus = Lookout(project.id).follower.latest(patient=True).corpus
    held, alerts = corpus.table(np.arange(len(corpus)))["text"], alerting.alerts(project.id)
    return {
        "sent": len(rows),
        "held": len(held),
        "same_posts": held.tolist() == [row["text"] for row in rows],
        "fires": len(fires),
        "alerts": len(alerts),
        "deliveries": len(delivered),
        "delivered_ids": len({*delivered} & {alert.id for alert in alerts}),
    }


def _is_done(project: str, posts: int) -> bool:
    examined = store.records(project, "lookout").get("examined", 0) >= posts
    return examined and [*store.records(project, "delivered").values()] == [alerting.count(project)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("check", choices=["update", "pace", "kills"])
    parser.add_argument("--posts", type=int, default=4_700_000)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--kills", type=int, default=20)
    asked = parser.parse_args()
    with scratch() as folder:
        if asked.check == "update":
            update(asked.posts, folder)
        elif asked.check == "pace":
            pace(asked.seconds, folder)
        else:
            print_row(**killed(asked.kills, folder))
        for project in projects.listed():
            watches.delete_project(project.id)


if __name__ == "__main__":
    main()
