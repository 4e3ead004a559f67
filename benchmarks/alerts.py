"""How soon alerts come, and how many come by chance.

python -m benchmarks.alerts sample                      each planted event's delay
python -m benchmarks.alerts shuffled FILE [--seeds N]   false alerts, with texts dealt at random
python -m benchmarks.alerts quake DISASTERS SANDY       the Napa earthquake, bare and amid chatter
"""

import argparse
import json
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import themeatlas
from benchmarks.harness import print_row, scratch
from themeatlas.figures.alerts import what
from themeatlas.geo.sphere import distance_km
from themeatlas.pipeline.alerts import SCANNED, Alert
from themeatlas.workspace.launch import SAMPLE

EXPECTED = 20
NAPA, QUAKE = (38.22, -122.31), pd.Timestamp("2014-08-24 10:20:44Z")


def names(alert: Alert, words: list[str]) -> bool:
    """Whether what a reader sees of an alert holds one of these words."""
    return any(word in what(alert).lower() for word in words)


def km_from(alert: Alert, lat: float, lon: float) -> float:
    return float(distance_km(np.array(alert.lat or 0), np.array(alert.lon or 0), lat, lon))


def planted_delays(alerts: list[Alert]) -> dict[str, float | None]:
    """Minutes from each event's first post to a new alert that names it and lies in its area."""
    truth = json.loads(SAMPLE.with_name("truth.json").read_text())
    delays = {}
    for event in (topic for topic in truth["topics"] if "time" in topic["kind"]):
        start, end = (pd.Timestamp(event[name]).timestamp() for name in ("start", "end"))
        found = [
            (alert.raised - start) / 60
            for alert in alerts
            if alert.kind in SCANNED
            and start <= alert.raised <= end
            and names(alert, event["words"])
            and km_from(alert, **event["centre"]) <= event["radius_km"] + 10
        ]
        delays[event["name"]] = min(found, default=None)
    return delays


def sample(steps: int) -> None:
    alerts = themeatlas.replay(SAMPLE, steps=steps)
    delays = planted_delays(alerts)
    for name, minutes in delays.items():
        print_row(event=name, minutes=minutes and round(minutes))
    found = [minutes for minutes in delays.values() if minutes is not None]
    print_row(events=len(delays), alerted=len(found), median_minutes=median(found))
    print_row(**pd.Series([alert.kind for alert in alerts]).value_counts())


def posts_of(path: Path) -> pd.DataFrame:
    corpus = themeatlas.load(path)
    posts = corpus.table(np.arange(len(corpus))).assign(lat=corpus.marks.lat, lon=corpus.marks.lon)
    return posts[corpus.marks.dated].assign(time=lambda posts: posts["time"].dt.tz_convert("UTC"))


def shuffled(path: Path, seeds: int, steps: int, folder: Path) -> None:
    """The rate is set so that the replay's length allows `EXPECTED` false alerts."""
    posts = posts_of(path)
    rate = EXPECTED / posts["time"].dt.date.nunique()
    for seed in range(seeds):
        texts = np.random.default_rng(seed).permutation(posts["text"])
        posts.assign(text=texts).to_csv(copy := folder / "shuffled.csv", index=False)
        alerts = themeatlas.replay(copy, false_alerts=rate, steps=steps)
        kinds = pd.Series([alert.kind for alert in alerts], dtype=str).value_counts()
        by_chance = kinds.reindex([*SCANNED, "quiet"]).sum()
        print_row(seed=seed, a_day=rate, allowed=EXPECTED, raised=int(by_chance), **kinds)


def quake(disasters: Path, sandy: Path, steps: int, folder: Path) -> None:
    """September on the east coast is moved to Napa, so that its last day is the earthquake's."""
    posts, chatter = posts_of(disasters), posts_of(sandy)
    chatter = chatter[chatter["time"].dt.month == 9]
    chatter["time"] += QUAKE.floor("D") - chatter["time"].max().floor("D") + pd.Timedelta(hours=3)
    for axis, middle in zip(("lat", "lon"), NAPA, strict=True):
        chatter[axis] += middle - chatter[axis].median()
    for name, table in ("bare", posts), ("amid_chatter", pd.concat([posts, chatter])):
        table[table["time"] < QUAKE + pd.Timedelta(days=1)].to_csv(
            path := folder / "q.csv", index=False
        )
        alerts = [
            alert for alert in themeatlas.replay(path, steps=steps) if names(alert, ["quake"])
        ]
        first = min((a for a in alerts if a.raised >= QUAKE.timestamp()), key=lambda a: a.raised)
        raised = f"{pd.Timestamp(first.raised, unit='s'):%H:%M:%S}"
        print_row(posts=name, raised_utc=raised, km=km_from(first, *NAPA), place=first.place)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("check", choices=["sample", "shuffled", "quake"])
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--steps", type=int, default=60)
    asked = parser.parse_args()
    with scratch() as folder:
        if asked.check == "sample":
            sample(asked.steps)
        elif asked.check == "shuffled":
            shuffled(asked.files[0], asked.seeds, asked.steps, folder)
        else:
            quake(asked.files[0], asked.files[1], asked.steps, folder)


if __name__ == "__main__":
    main()
