"""From a corpus to its claims to check."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.progress import Progress, part, silent
from themeatlas.base.settings import Filter, typed_phrases
from themeatlas.base.windowing import Windowing
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.curves import Curve
from themeatlas.pipeline.labels import lexicon
from themeatlas.pipeline.stories import Claims, Story
from themeatlas.pipeline.streams import Timeline
from themeatlas.rumors import diversity, signals
from themeatlas.rumors.cues import CUES, negations
from themeatlas.rumors.diversity import Windowed
from themeatlas.rumors.linking import Linked, link_stories
from themeatlas.rumors.stream import Stance, Stream
from themeatlas.rumors.typical import most_typical, telling_words
from themeatlas.text.terms import Terms, term_lists

MAX_FOUND = 100
"""How many of the stories that are found without a keyword or a column are listed."""
MAX_STORIES = 20_000
_NAME_LETTERS = 240
_DENIED = 0.02
_CLUTTER = re.compile(r"^[\s\"“]*(?:(?:RT|MT|re):?\s+|@\w+:?\s*)+|https?://\S*", re.IGNORECASE)


def find_claims(
    corpus: Corpus,
    how: Windowing,
    keywords: str | Sequence[str] = (),
    wanted: Filter | None = None,
    own_cues: Terms | None = None,
    progress: Progress = silent,
) -> Claims:
    """The stories are the keywords' posts, or else a story column's, or else are found."""
    progress("Reading the posts for doubt", 0)
    timeline, cues = Timeline.of(corpus, wanted or Filter()), term_lists(CUES, own_cues)
    keywords = tuple(dict.fromkeys(typed_phrases(keywords)))
    if len(keywords) > MAX_FOUND:
        raise AtlasError(f"Give at most {MAX_FOUND} keywords at a time.")
    names, posts = _given(timeline, keywords)
    used = replace(how, window=_window(timeline, posts)) if how.window == "auto" else how
    windows = timeline.windows(used.window)
    stream, key = timeline.stream(windows, cues), cache.digest(timeline.key, used)
    subtopics = cache.cached(
        "subtopics",
        key,
        Windowed,
        lambda: diversity.subtopics_by_window(
            stream.words, stream.window, used, part(progress, 0.2, 0.7)
        ),
    )
    baseline = Curve("All posts", timeline, np.arange(len(stream)), used.window, windows, subtopics)
    progress("Following the stories", 0.7)
    if posts is None:
        key = cache.digest(key, sorted(cues.items()))
        linked = cache.cached("stories", key, Linked, lambda: link_stories(stream, subtopics))
        posts = _pairs(linked.story).assign(stance=lambda pairs: linked.stance[pairs["row"]])
        progress("Ranking the stories", 0.85)
        if posts["story"].nunique() > MAX_FOUND:
            leading = signals.score(_measured(stream, baseline, posts, used)[0]).nlargest(MAX_FOUND)
            posts = posts[posts["story"].isin(leading.index)].reset_index(drop=True)
    else:
        posts["stance"] = stream.stance[posts["row"]]
    if keywords or not names:
        posts = _with_negations(timeline, posts, cues)
    progress("Ranking the stories", 0.95)
    stories = _described(baseline, stream, posts, names, used)
    cache.trim()
    stories.sort(key=lambda story: -story.score)
    return Claims(timeline, how, baseline, tuple(stories), keywords)


def _given(timeline: Timeline, keywords: Sequence[str]) -> tuple[list[str], pd.DataFrame | None]:
    """The names of the stories that the user gave, and each `story`'s `row`s."""
    if keywords:
        rows = [timeline.holding(keyword) for keyword in keywords]
        story = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        return list(keywords), pd.DataFrame({"story": story, "row": np.concatenate(rows)})
    if "story" not in timeline.corpus.roles:
        return [], None
    names, story = timeline.stories
    if len(names) > MAX_STORIES:
        raise AtlasError(
            f"The story column has {len(names):,} different values; the limit is {MAX_STORIES:,}. "
            "Choose a column that many posts share a value of."
        )
    return names, _pairs(story)


def _pairs(story: np.ndarray) -> pd.DataFrame:
    rows = np.flatnonzero(story >= 0)
    rows = rows[np.argsort(story[rows], kind="stable")]
    return pd.DataFrame({"story": story[rows], "row": rows})


def _window(timeline: Timeline, posts: pd.DataFrame | None) -> str:
    if posts is None:
        return diversity.suited_window(timeline.time[: timeline.dated])
    dated = posts[posts["row"] < timeline.dated]
    return diversity.suited_window(timeline.time[dated["row"]], dated["story"].to_numpy())


def _measured(
    stream: Stream, baseline: Curve, posts: pd.DataFrame, how: Windowing
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each story's counts, and its windows."""
    rows = posts["row"].to_numpy()
    cells = posts.groupby(["story", pd.Series(stream.window[rows], name="window")])
    found = diversity.subtopics_by_window(stream.words[rows], cells.ngroup().to_numpy(), how)
    windows = cells.size().to_frame("posts").assign(subtopics=found.diversity)
    power = diversity.usual_power(np.bincount(stream.window), baseline.found.diversity)
    return signals.measure(stream, posts, windows, power), windows


def _with_negations(timeline: Timeline, posts: pd.DataFrame, cues: Terms) -> pd.DataFrame:
    """Also count as denials the posts that negate a claim which others deny outright.

    "The dam has not broken" has no cue of its own, and nearly all the words of the claim.
    """
    rows, stance = posts["row"].to_numpy(), posts["stance"].to_numpy(copy=True)
    denied = [
        (at, rows[at][stance[at] == Stance.CLAIM])
        for at in posts.groupby("story").indices.values()
        if Stance.CLAIM in stance[at] and np.mean(stance[at] == Stance.DENIAL) >= _DENIED
    ]
    terms = [negations(_words(timeline, claims), cues) for _, claims in denied]
    post, term = lexicon(timeline.corpus).find(terms)
    for number, (at, claims) in enumerate(denied):
        negating = post[term == number]
        # Where the claim is that something has not happened, a negation only repeats it.
        if timeline.posts[claims[most_typical(timeline.words, claims)]] not in negating:
            asking = stance[at] == Stance.QUESTION
            stance[at[np.isin(timeline.posts[rows[at]], negating) & ~asking]] = Stance.DENIAL
    return posts.assign(stance=stance)


def _described(
    baseline: Curve, stream: Stream, posts: pd.DataFrame, names: list[str], how: Windowing
) -> list[Story]:
    timeline = baseline.timeline
    if posts.empty:
        return []
    counts, windows = _measured(stream, baseline, posts, how)
    scores, facts = signals.score(counts), counts.to_dict("index")
    windows = windows.reset_index().loc[lambda rows: rows["window"] < len(baseline.periods)]
    windows.insert(0, "start", baseline.periods.starts[windows["window"]])
    spans = windows.groupby("story").indices
    windows = windows.set_index("window").drop(columns="story")
    members = {
        story: (posts["row"].to_numpy()[at], posts["stance"].to_numpy()[at])
        for story, at in posts.groupby("story").indices.items()
    }
    claims = [
        rows[stance == Stance.CLAIM] if Stance.CLAIM in stance else rows
        for rows, stance in members.values()
    ]
    typical = np.array([rows[most_typical(timeline.words, rows)] for rows in claims], int)
    wordings = map(_plain, timeline.table(typical)["text"])
    now = timeline.time[timeline.dated - 1]
    return [
        Story(
            name=names[story] if names else wording,
            wording=wording,
            words=_words(timeline, claiming),
            score=float(scores[story]),
            stage=signals.stage(timeline.time[rows[rows < timeline.dated]], stance, now),
            **facts[story],
            windows=windows.iloc[spans.get(story, [])],
            rows=rows,
            stance=stance,
        )
        for (story, (rows, stance)), claiming, wording in zip(
            members.items(), claims, wordings, strict=True
        )
    ]


def _words(timeline: Timeline, rows: np.ndarray) -> tuple[str, ...]:
    numbers = telling_words(timeline.words, rows, timeline.posts_with)
    return tuple(timeline.vocabulary.take(pa.array(numbers, pa.int32())).to_pylist())


def _plain(text: str) -> str:
    """A post without what only passes it on."""
    words = " ".join(_CLUTTER.sub(" ", text).split())
    return words if len(words) <= _NAME_LETTERS else words[:_NAME_LETTERS].rstrip() + "…"
