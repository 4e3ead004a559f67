"""From loaded posts and a setup to what is on show."""

from dataclasses import dataclass, replace

from themeatlas.base.executor import together
from themeatlas.base.progress import Progress
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.edits import Edit, edited
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.resuming import with_cached_evidence, with_shared_evidence
from themeatlas.pipeline.selection import areas
from themeatlas.pipeline.testing import tested
from themeatlas.workspace import store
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

    def is_current(self, keeper: Keeper) -> bool:
        return self.edits == store.edits(keeper.project) and keeper.still_holds(self.fit.corpus)


def with_topics(
    keeper: Keeper, corpus: Corpus, setup: Setup, last: Shown | None, progress: Progress
) -> Shown:
    """Whatever still holds of the `last` is used again."""
    if last and last.fit.corpus is corpus and last.fit.asked == setup.settings:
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
    if last and last.fit is fit and last.setup == setup:
        atlas = with_shared_evidence(atlas, last.atlas)
    atlas.prepare()
    areas(corpus)
    return Shown(setup, fit, atlas, edits, unmatched, [topic.label for topic in whole.notable])


def with_evidence(shown: Shown, progress: Progress) -> Shown:
    atlas, test = shown.atlas, shown.setup.test
    found = with_cached_evidence(atlas, test, lambda: tested(atlas, test, progress))
    return replace(shown, atlas=found)
