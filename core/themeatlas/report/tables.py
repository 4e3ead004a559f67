"""The tables that can be exported. Topics are numbered from one, as on the pages."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from themeatlas.figures import claim_printouts, findings, matches, urgent
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.labels import categories
from themeatlas.pipeline.search import search
from themeatlas.report.situation import Situation

_WORDS = 15


def topics(situation: Situation) -> pd.DataFrame:
    atlas = situation.atlas
    category = categories(situation.unmasked, situation.records("categories"))
    columns = "topic name section category where_and_when posts people kind p_value deviation words"
    rows = [
        (
            *(
                topic.id + 1,
                topic.label,
                findings.SECTIONS[atlas.section(topic)],
                category[topic.id],
            ),
            *(findings.where_and_when(atlas, topic), topic.posts, topic.people),
            *(topic.kind, topic.p_value, topic.deviation, ", ".join(topic.words[:_WORDS])),
        )
        for topic in atlas.notable
    ]
    return pd.DataFrame(rows, columns=columns.split())


def hotspots(situation: Situation) -> pd.DataFrame:
    facts = ["place", "lat", "lon", "radius_km", "start", "end"]
    facts += ["observed", "expected", "ratio", "posts", "p_value"]
    rows = [
        (topic.id + 1, topic.label, *(getattr(found, name) for name in facts))
        for topic in situation.atlas.notable
        for found in topic.hotspots
    ]
    table = pd.DataFrame(rows, columns=["topic", "name", *facts])
    return table.round({"expected": 2, "ratio": 2})


def places(situation: Situation) -> pd.DataFrame:
    """Each place with posts, by its number: its counts, and the people there on each topic."""
    atlas = situation.atlas
    counts = atlas.tally.counts("place").loc[lambda rows: rows["place"] >= 0].set_index("place")
    ids = [topic.id for topic in atlas.notable]
    people = atlas.tally.counts("topic", "place").pivot(
        index="place", columns="topic", values="people"
    )
    people = people.reindex(index=counts.index, columns=ids).fillna(0).astype(int)
    leader = people.idxmax(axis=1).where(people.any(axis=1)) if ids else pd.Series(dtype=float)
    table = _where(atlas, counts.index).join(counts[["posts", "people"]])
    table["main_topic"] = leader.map({topic.id: topic.label for topic in atlas.notable})
    return table.join(people.rename(columns=lambda topic: f"topic_{topic + 1}"))


def cells(situation: Situation) -> pd.DataFrame:
    """A row for each topic in each place and period. Posts that lack either leave it blank."""
    return _counted(situation.atlas, "place", "period")


def life_cycles(situation: Situation) -> pd.DataFrame:
    return _counted(situation.atlas, "period")


def urgent_reports(situation: Situation) -> pd.DataFrame:
    handled = situation.records("handled")
    return urgent.download(situation.urgent.passing, handled, situation.unmasked, situation.privacy)


def claims(situation: Situation) -> pd.DataFrame:
    facts = ["name", "wording", "score", "stage", "posts", "claiming", "questioning", "denying"]
    rows = [
        (
            *(rank, *(getattr(claim.story, name) for name in facts)),
            "; ".join(claim_printouts.reasons(claim.story, situation.atlas.unit)),
            *(claim.mark.verdict, claim.mark.note),
        )
        for rank, claim in enumerate(situation.claims, 1)
    ]
    table = pd.DataFrame(rows, columns=["claim", *facts, "reasons", "mark", "note"])
    return table.round({"score": 1})


def diversity(situation: Situation) -> pd.DataFrame:
    """The posts and subtopics of each claim in each window."""
    rows = [
        (rank, *window)
        for rank, claim in enumerate(situation.claims, 1)
        for window in claim.story.windows[["start", "posts", "subtopics"]].itertuples(index=False)
    ]
    return pd.DataFrame(rows, columns=["claim", "start", "posts", "subtopics"])


def quiet(situation: Situation) -> pd.DataFrame:
    atlas = situation.atlas
    rows = [
        (
            "; ".join(atlas.places.names[place] for place in found.places),
            *atlas.periods.bounds(found.first_period, found.last_period),
            *(round(found.observed, 1), round(found.expected, 1)),
        )
        for found in atlas.quiet_places
    ]
    return pd.DataFrame(rows, columns=["places", "start", "end", "observed", "expected"])


def posts(situation: Situation) -> pd.DataFrame:
    """The latest, without reposts and copies."""
    seeds = situation.records("purposes")
    found = search(situation.unmasked, seeds=seeds, progress=situation.progress)
    return matches.download(found, "latest", situation.privacy)


TABLES: dict[str, Callable[[Situation], pd.DataFrame]] = {
    "topics": topics,
    "hotspots": hotspots,
    "urgent": urgent_reports,
    "claims": claims,
    "quiet": quiet,
    "places": places,
    "life-cycles": life_cycles,
    "diversity": diversity,
    "cells": cells,
    "posts": posts,
}


def _counted(atlas: Atlas, *by: str) -> pd.DataFrame:
    """Each topic's posts and people, beside everyone's."""
    labels = {topic.id: topic.label for topic in atlas.notable}
    counts = atlas.tally.counts("topic", *by)
    counts = counts[counts["topic"].isin(list(labels))].merge(
        atlas.tally.counts(*by), on=list(by), suffixes=("", "_all")
    )
    table = pd.DataFrame({"topic": counts["topic"] + 1, "name": counts["topic"].map(labels)})
    if "place" in by:
        table = table.join(_where(atlas, counts["place"]).reset_index(drop=True))
    table["start"] = pd.Series(atlas.periods.starts).reindex(counts["period"]).array
    table[["posts", "people"]] = counts[["posts", "people"]]
    share = (counts["people"] / counts["people_all"]).round(5)
    return table.assign(all_posts=counts["posts_all"], all_people=counts["people_all"], share=share)


def _where(atlas: Atlas, numbers: pd.Index | pd.Series) -> pd.DataFrame:
    known = atlas.places
    points = {axis: np.round(getattr(known, axis), 5) for axis in ("lat", "lon")}
    return pd.DataFrame({"place": pd.array(known.names, "str"), **points}).reindex(numbers)
