"""Theme life cycles and snapshots, after Mei, Liu, Su and Zhai (2006).

Both rest on p(topic | period, place) · p(period, place), with p(period, place) the cell's share of
all words. Here that product is in proportion to the words of the cell's posts on the topic.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from themeatlas.patterns.tally import Tally
from themeatlas.pooling.surprise import MIN_VOICES, excess

_RISEN = 1 / 3
"""A topic has risen in a place once it reaches this part of its peak share there."""


def life_cycle(tally: Tally, topic: int, places: Sequence[int] | None = None) -> pd.DataFrame:
    """When a topic was discussed, everywhere or in some places: `Tally.rates` for each period.

    `strength` is p(period | topic, places), and sums to one.
    """
    if places is None:
        rates = tally.rates(topic, "period")
    elif len(places) == 1:
        cells = tally.rates(topic, "place", "period")
        rates = cells[cells.index.isin(places, "place")].droplevel("place")
    else:  # people who post from two of the places must still count once
        rates = tally.where(np.isin(tally.place, places)).rates(topic, "period")
    return rates.assign(strength=rates["words"] / max(rates["words"].sum(), 1))


def snapshots(tally: Tally, topic: int, by_period: bool = True) -> pd.DataFrame:
    """Where a topic was discussed: `Tally.rates` for each place and period, or for each place.

    `strength` is p(topic, place | period). Over all topics and places it sums to one.
    """
    by = ("place", "period") if by_period else ("place",)
    rates, cells = tally.rates(topic, *by), tally.counts("topic", *by)
    found = (cells["topic"] >= 0) & ~cells["topic"].isin(tally.followed)
    themed = cells[found & (cells["place"] >= 0)]
    total = max(themed["words"].sum(), 1)
    if by_period:
        totals = themed.groupby("period")["words"].sum().clip(1)
        total = totals.reindex(rates.index.get_level_values("period"), fill_value=1).to_numpy()
    return rates.assign(strength=rates["words"] / total)


def in_period(cells: pd.DataFrame, period: int) -> pd.DataFrame:
    """One period's rows of a table by place and period."""
    return cells[cells.index.get_level_values("period") == period].droplevel("period")


def first_rises(tally: Tally, topic: int) -> pd.DataFrame:
    """The places where a topic rose, earliest first, each with the `period` and its rates then.

    A rise is beyond chance against the place's other periods, and thin cells never have one.
    """
    cells = tally.rates(topic, "place", "period")
    elsewhen = cells.groupby("place")[["people", "all_people"]].transform("sum") - cells
    usual = (elsewhen["people"] + 0.5) / (elsewhen["all_people"] + 1)
    clear = excess(cells["people"].to_numpy(float), (usual * cells["all_people"]).to_numpy()) > 0
    raised = cells[clear & ~cells["thin"] & (cells["people"] >= MIN_VOICES)]
    raised = raised[raised["share"] >= _RISEN * raised.groupby("place")["share"].transform("max")]
    firsts = raised.reset_index().drop_duplicates("place")
    return firsts.sort_values(["period", "people"], ascending=[True, False]).set_index("place")


def topic_by_time(tally: Tally, topics: Sequence[int]) -> pd.DataFrame:
    """Topics x periods: the share of people who posted about each. NaN where nobody posted."""
    counts, everything = tally.counts("topic", "period"), tally.counts("period").set_index("period")
    people = counts.pivot(index="topic", columns="period", values="people")
    people = people.reindex(index=topics, columns=everything.index).fillna(0)
    return (people / everything["people"]).drop(columns=-1, errors="ignore")


def company(tally: Tally, topics: int) -> np.ndarray:
    """Topics x topics: the cosine of their people by place, or by period if that is lower."""
    cosines = np.ones((topics, topics))
    for by in ("place", "period"):
        counts = tally.counts("topic", by).loc[lambda rows: rows["topic"] >= 0]
        where = counts["topic"], counts[by] + 1
        people = sparse.csr_array(
            (counts["people"].astype(float), where), (topics, getattr(tally, by).max() + 2)
        )
        overlap = (people @ people.T).toarray()
        size = np.sqrt(np.diag(overlap)).clip(1)
        cosines = np.minimum(cosines, overlap / np.outer(size, size))
    return cosines
