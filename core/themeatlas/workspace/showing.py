"""From loaded posts and a setup to what is on show."""

from dataclasses import dataclass, replace

import numpy as np

from themeatlas.base.executor import together
from themeatlas.base.progress import Progress
from themeatlas.base.settings import HOTSPOT_TESTS
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.edits import Edit, edited
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.resuming import with_cached_evidence, with_shared_evidence
from themeatlas.pipeline.selection import areas
from themeatlas.pipeline.testing import tested
from themeatlas.workspace import store
from themeatlas.workspace.following import Follower
from themeatlas.workspace.keeper import Keeper
from themeatlas.workspace.setups import Setup


@dataclass(frozen=True)
class Shown:
    setup: Setup
    fit: Atlas
    """As the model found it."""
    atlas: Atlas
    """After the edits and the filter."""
    edits: list[Edit]
    unmatched: list[Edit]
    names: list[str]
    """Of the topics after the edits, whatever the filter."""
    follower: Follower | None = None
    """What keeps the fit up with the posts that arrive, if any have."""

    def is_current(self, keeper: Keeper) -> bool:
        """False once someone has edited the topics, or the cache has let the posts go."""
        return self.fit.is_cached and self.edits == store.edits(keeper.project)

    def is_behind(self, keeper: Keeper) -> bool:
        """Whether posts have arrived since, or been fitted again."""
        return not self.follower.is_latest(self.fit) if self.follower else keeper.growing

    def continues(self, last: "Shown") -> bool:
        """Whether its topics have the same ids as the `last`."""
        return self.fit.asked == last.fit.asked if self.follower else self.fit is last.fit


def with_topics(
    keeper: Keeper, corpus: Corpus, setup: Setup, last: Shown | None, progress: Progress
) -> Shown:
    """`corpus` is that of the project's files. Whatever still holds of the `last` is used again."""
    follower = None
    if keeper.growing:
        keeper.keep_files(corpus)
        follower = Follower.of(keeper.project, corpus, keeper.reading(), setup.settings)
        fit = follower.latest(progress).fit
    elif last and last.fit.corpus is corpus and last.fit.asked == setup.settings:
        fit = last.fit
        keeper.keep_files(corpus)
    else:
        # The files are copied into the project meanwhile, so that saving adds no wait.
        fit, _ = together(
            lambda: fit_corpus(corpus, setup.settings, progress), lambda: keeper.keep_files(corpus)
        )
        fit = keeper.as_first_seen(fit)
    progress("Counting the posts", 1)
    edits = store.edits(keeper.project)
    whole, unmatched = edited(fit, edits)
    atlas = whole.filtered(setup.filter)
    if setup.test != HOTSPOT_TESTS[0]:  # a follower's fit comes with the usual test
        atlas = replace(atlas, topics=tuple(topic.untested() for topic in atlas.topics))
    same = last and last.fit.settled is fit.settled and last.setup == setup
    if last and same and np.array_equal(last.fit.periods.edges[:1], fit.periods.edges[:1]):
        atlas = with_shared_evidence(atlas, last.atlas)
    atlas.prepare()
    areas(fit.settled.corpus)
    names = [topic.label for topic in whole.notable]
    return Shown(setup, fit, atlas, edits, unmatched, names, follower)


def with_evidence(shown: Shown, progress: Progress) -> Shown:
    atlas, test = shown.atlas, shown.setup.test
    if all(topic.kind for topic in atlas.topics if topic.posts):
        return shown
    found = with_cached_evidence(atlas, test, lambda: tested(atlas, test, progress))
    return replace(shown, atlas=found)
