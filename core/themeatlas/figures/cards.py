"""Small pieces of HTML. Everything that came from a file is escaped here."""

from collections.abc import Iterable, Mapping
from html import escape

import numpy as np
import pandas as pd

from themeatlas.figures import findings, phrases
from themeatlas.figures.clouds import cloud
from themeatlas.figures.maps import TopicMaps, has_map
from themeatlas.figures.palette import GREY, colour, faded
from themeatlas.patterns.tally import THIN
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic

_SPARK_BARS = 46
_QUOTED_LETTERS, _POST_LETTERS = 160, 1_000


def text(words: str, kind: str = "") -> str:
    """A paragraph: plain, or "quiet", "strong", "notice" or "trouble"."""
    return f'<p class="atlas {kind}" {"role=alert" * (kind == "trouble")}>{escape(words)}</p>'


def heading(topic: Topic) -> str:
    number = f'<span class="number" style="background:{colour(topic.id)}">{topic.id + 1}</span>'
    pin = " 📌" * topic.pinned + ' <span class="tag new">New</span>' * topic.new
    return f'<div class="topic-name">{number}<span>{escape(topic.label)}{pin}</span></div>'


def category(name: str | None) -> str:
    return f'<span class="category">{escape(name)}</span>' if name else ""


def summary(atlas: Atlas, topic: Topic) -> str:
    """What, where, when and how much, with the trend and one typical post."""
    quotes = atlas.posts(topic.id, limit=1)["text"]
    quote = "".join(f"<q>{escape(shortened(post, _QUOTED_LETTERS))}</q>" for post in quotes)
    facts = text(_where_and_when(atlas, topic)) + text(findings.strength(atlas, topic), "quiet")
    trend = atlas.tally.derived(("spark", topic.id), lambda: _spark(atlas, topic))
    return f'<div class="summary"><div>{heading(topic)}{facts}</div>{trend}{quote}</div>'


def cloud_card(atlas: Atlas, topic: Topic) -> str:
    section = atlas.section(topic)
    usual = section == "event" or (section == "everyday" and not can_have_events(atlas))
    tag = "" if usual else f'<span class="tag">{findings.SECTIONS[section]}</span>'
    facts = _where_and_when(atlas, topic) or phrases.size(atlas, topic)
    return heading(topic) + cloud(topic) + text(facts, "quiet") + tag


def quiet_places(atlas: Atlas, most: int) -> str:
    lines = [findings.quiet(atlas, found) for found in atlas.quiet_places]
    if len(lines) > most:
        lines[most:] = [f"And {len(lines) - most} more{', marked on the map' * has_map(atlas)}."]
    warning = "<b>Gone quiet.</b> Silence can mean that a place is cut off."
    return (
        f'<div class="quiet-places"><p class="atlas">{warning}</p>{"".join(map(text, lines))}</div>'
    )


def why_no_topics(atlas: Atlas) -> str:
    """What to do about an atlas that has nothing to show."""
    if not len(atlas.tally):
        return "No post passes the filter. Widen or clear it."
    if any(topic.posts for topic in atlas.topics):
        return "Every topic is hidden. Bring them back on the Topics page."
    if atlas.filter:
        return (
            "The posts that pass the filter belong to no topic. "
            "Under Filter, choose “Find topics in these posts alone”."
        )
    return "No post fits any of the topics found. Try other settings on the Topics page."


def why_no_events(atlas: Atlas) -> str:
    if not can_have_events(atlas):
        return (
            "With no times or places to compare, events cannot be told from everyday talk. "
            "Here is what the posts are about."
        )
    return (
        "No event stands out in these posts. That does not show that all is well: "
        "here is what they are about."
    )


def can_have_events(atlas: Atlas) -> bool:
    return len(atlas.places) > 1 or len(atlas.periods) > 1


def posts(table: pd.DataFrame) -> str:
    items = []
    for post in table.to_dict("records"):
        body = escape(shortened(post["text"], _POST_LETTERS))
        items.append(f'<li><p dir="auto">{body}</p>{text(post_facts(post), "quiet")}</li>')
    return (
        f'<ul class="posts">{"".join(items)}</ul>'
        if items
        else text("No posts on this here.", "quiet")
    )


def post_facts(post: Mapping) -> str:
    """When, where, by whom and on what, as far as these are known."""
    when = "" if pd.isna(post.get("time")) else phrases.moment(post["time"])
    repeats = f"repeated {phrases.amount(post['copies'], 'times')}" if post["copies"] else ""
    known = (post.get("approximate") or post.get("place"), *map(post.get, ("author", "about")))
    return " · ".join(filter(None, (when, *known, repeats)))


def legend(maps: TopicMaps) -> str:
    hue, unit = colour(maps.topic), maps.atlas.unit
    what = f"of the {unit} there" if maps.measure == "share" else "of all topics' words"
    keys = [(faded(hue, 0.85), hue, f"strongest: {phrases.percent(maps.top)} {what}")]
    if maps.measure == "share":
        keys.append((faded(hue, 0.12), hue, f"under {THIN} {unit}: uncertain"))
    if not has_map(maps.atlas):  # bars need no more than that
        return key(keys)
    return key(
        [
            *keys,
            (faded(GREY, 0.2), GREY, "posts, but none on this"),
            ("none", "transparent", "blank: no posts"),
        ]
    )


def hotspot_key(topic: Topic) -> str:
    hue = colour(topic.id)
    others = GREY, GREY, "other posts (a sample)"
    return key([(hue, hue, "its posts"), others, ("none", hue, "hotspot")])


def key(entries: Iterable[tuple[str, str, str]]) -> str:
    """A legend from each entry's fill, outline and meaning."""
    spans = (
        f'<span><i style="background:{fill};border-color:{line}"></i>{escape(meaning)}</span>'
        for fill, line, meaning in entries
    )
    return f'<div class="legend">{"".join(spans)}</div>'


def shortened(words: str, letters: int) -> str:
    return words if len(words) <= letters else words[:letters].rstrip() + "…"


def _where_and_when(atlas: Atlas, topic: Topic) -> str:
    """Where there could be no hotspot, to say that there is none would reassure falsely."""
    return findings.where_and_when(atlas, topic) if can_have_events(atlas) else ""


def _spark(atlas: Atlas, topic: Topic) -> str:
    if len(atlas.periods) < 3:
        return "<div></div>"
    people = atlas.tally.rates(topic.id, "period")["people"].reindex(
        range(len(atlas.periods)), fill_value=0
    )
    heights = np.array(
        [part.max() for part in np.array_split(people.to_numpy(), min(len(people), _SPARK_BARS))]
    )
    bars = "".join(
        f'<i style="height:{height:.0%}"></i>' for height in heights / max(heights.max(), 1)
    )
    return f'<div class="spark" style="color:{colour(topic.id)}" aria-hidden="true">{bars}</div>'
