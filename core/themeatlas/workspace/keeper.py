"""Saving as things change. A failure to save is told to the user, and never stops the work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from themeatlas.base import cache
from themeatlas.base.errors import EXPECTED, explained
from themeatlas.base.settings import Filter, Settings
from themeatlas.base.source import Source
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.resuming import SavedFit, restored
from themeatlas.workspace import copies, launch, projects
from themeatlas.workspace.copies import Files
from themeatlas.workspace.setups import Setup, is_plain, recipe


class Keeper:
    """Keeps one reading of some files, and the fits made from it, in their project."""

    def __init__(self, project: str, files: Files, name: str) -> None:
        self.project, self.files, self.name = project, files, name
        self.source: Source | None = None
        """The same reading on the project's own copies, once it has them."""
        self.saved, self.trouble = False, ""
        self._seen: Setup | None = None
        self._pinned: list[str] = []

    @classmethod
    def of_project(cls, project: str, setup: Setup) -> "Keeper":
        """For a setup on the project's own copies."""
        source = setup.source
        files = Files.named(source)
        if launch.is_sample(files.digests[source.path]):  # so that pages say it is invented
            files = Files.named(replace(source, path=launch.SAMPLE))
        keeper = cls(project, files, source.name)
        keeper.source, keeper._seen = source, replace(setup, filter=Filter())
        return keeper

    @classmethod
    def resuming(cls, setup: Setup, last: "Keeper | None") -> tuple["Keeper", Setup]:
        """The keeper of a source's project, and the setup with what that project remembers.

        Whatever the user has said of how to read the file stands. `last` is the desk's keeper.
        """
        if last and setup.source == last.files.source:
            return last, setup
        files = Files.of(setup.source)
        name = launch.SAMPLE_NAME if setup.source.path == launch.SAMPLE else setup.source.name
        setup = replace(setup, source=files.source)
        if last and last.files.identity == files.identity:
            return cls(last.project, files, name), setup
        if project := projects.get(files.identity):
            left = project.setup
            as_left = files.read_as(left.source)
            # The last settings may not suit another way of reading the file.
            if is_plain(setup.source) or as_left == files:
                files, setup = as_left, replace(setup, source=as_left.source)
                if setup.settings == Settings():
                    setup = replace(setup, settings=left.settings, test=left.test)
        return cls(files.identity, files, name), setup

    @property
    def deleted(self) -> bool:
        return bool(self.source) and not copies.folder(self.project).exists()

    def surviving(self, source: Source) -> Source:
        """A source with the project's copies in place of any of its files that have gone."""
        if not self.source:
            return source
        pairs = (copies.paths(vars(each)) for each in (self.files.source, self.source))
        gone: dict[Path, Path] = {
            path: copy for path, copy in zip(*pairs, strict=True) if not path.exists()
        }
        return copies.relocated(source, gone) if gone else source

    def reading(self) -> Source:
        """The project's files. Its copies are read if it has them, as originals may change."""
        return self.source or self.files.source

    @property
    def growing(self) -> bool:
        """Whether posts have arrived since."""
        return projects.batch_count(self.project) > 0

    def keep_files(self, corpus: Corpus) -> None:
        digests = [corpus.imported.digest, *self.files.digests.values()]
        if digests != self._pinned:
            with self._noting():
                if not self.source:
                    self.source = projects.keep(self.project, self.name, self.files, len(corpus))
                cache.pin(self.project, digests)
                self._pinned = digests

    def as_first_seen(self, fit: Atlas) -> Atlas:
        """A fit with the topics that people have seen and edited, even if the code has changed."""
        saved = self.source and projects.saved_fit(self.project, _recipe(self.source, fit))
        return restored(fit, saved) if saved else fit

    def keep_fit(self, setup: Setup, fit: Atlas, names: list[str]) -> None:
        """The project will open on it only if it was chosen here, not merely looked at."""
        self.saved = False
        if not self.source:
            return
        with self._noting():
            setup = replace(setup, source=self.source, filter=Filter())
            if not self.growing:  # a fit that grows is saved by its follower
                projects.save_fit(self.project, _recipe(self.source, fit), SavedFit.of(fit))
            project = projects.get(self.project)
            if setup != self._seen or (project and project.setup == setup):
                projects.leave_at(self.project, setup, names)
            self._seen, self.saved = setup, True

    def drop_fit(self, fit: Atlas) -> None:
        """Let this release find its own topics for these settings."""
        if self.source:
            with self._noting():
                projects.drop_fit(self.project, _recipe(self.source, fit))

    def forget(self) -> None:
        """Remove what was cached after another process deleted the project."""
        cache.pin(self.project, self._pinned)
        projects.forget_results(self.project)

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
            self.trouble = ""
        except EXPECTED as error:
            self.trouble = explained(error)


def _recipe(source: Source, fit: Atlas) -> str:
    return recipe(source, fit.asked, len(fit.corpus))
