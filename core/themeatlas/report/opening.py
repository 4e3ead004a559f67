"""Reports with no dashboard: from some files, a project or an atlas."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from themeatlas.base.errors import AtlasError
from themeatlas.base.progress import Progress
from themeatlas.base.settings import Settings
from themeatlas.base.source import Source
from themeatlas.figures import printouts
from themeatlas.figures.privacy import included
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.testing import tested
from themeatlas.report import exports
from themeatlas.report.situation import HANDOVER, Situation
from themeatlas.workspace import projects, store
from themeatlas.workspace.keeper import Keeper
from themeatlas.workspace.setups import Setup
from themeatlas.workspace.showing import with_evidence, with_topics


def write_from(
    given: Atlas | Setup,
    project: str | None,
    path: Path,
    what: str | None,
    numbers: Sequence[int],
    notes: str | None,
    include: str | Sequence[str],
    progress: Progress,
) -> list[str]:
    """Write one file, and say what its user must know. Without `notes`, the project's stand."""
    asked = included(include)
    source = given.corpus.source if isinstance(given, Atlas) else given.source
    inputs = [*source.files, *filter(None, (source.gazetteer, source.boundaries))]
    exports.check_target(path, what, inputs)
    if isinstance(given, Atlas):
        situation = Situation(tested(given, progress=progress), progress=progress)
    elif project:
        situation = of_project(projects.find(project), given, progress)
    else:
        situation = of_files(given, progress)
    situation = replace(situation, include=asked, notes=situation.notes if notes is None else notes)
    exports.write(situation, path, what, numbers)
    remarks = *printouts.remarks(situation.atlas), *exports.remarks(situation, what)
    return [*remarks, f"Wrote {path}. {situation.privacy.notice}"]


def of_files(setup: Setup, progress: Progress) -> Situation:
    """Files that have a project are resumed as the dashboard would. No project is started."""
    keeper, setup = Keeper.resuming(setup, None)
    if projects.get(keeper.project):
        return _resumed(keeper, setup, progress)
    fit = fit_corpus(open_corpus(setup.source, progress), setup.settings, progress)
    return Situation(
        tested(fit.filtered(setup.filter), setup.test, progress), test=setup.test, progress=progress
    )


def of_project(project: projects.Project, wanted: Setup, progress: Progress) -> Situation:
    """As it was left, unless other settings are `wanted`."""
    if wanted.source != Source(wanted.source.path):
        raise AtlasError("A project remembers how to read its posts. Leave those options out.")
    setup = replace(project.setup, filter=wanted.filter)
    if wanted != Setup(wanted.source, Settings(), wanted.filter):
        setup = replace(wanted, source=setup.source)
    return _resumed(Keeper.of_project(project.id, setup), setup, progress)


def _resumed(keeper: Keeper, setup: Setup, progress: Progress) -> Situation:
    shown = with_topics(keeper, open_corpus(keeper.reading(), progress), setup, None, progress)
    kind, key = HANDOVER
    return Situation(
        with_evidence(shown, progress).atlas,
        keeper.project,
        notes=store.records(keeper.project, kind).get(key, ""),
        test=setup.test,
        progress=progress,
    )
