"""All that decides what is on show, and how a project spells it."""

import json
from dataclasses import MISSING, asdict, dataclass, field, fields, is_dataclass
from typing import Any

from themeatlas.base.errors import choose
from themeatlas.base.plain import from_plain, to_json
from themeatlas.base.settings import HOTSPOT_TESTS, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.workspace import copies


@dataclass(frozen=True)
class Setup:
    source: Source
    settings: Settings = field(default_factory=Settings)
    filter: Filter = field(default_factory=Filter)
    test: str = HOTSPOT_TESTS[0]

    def __post_init__(self) -> None:
        choose("hotspot test", self.test, HOTSPOT_TESTS)

    @classmethod
    def read(cls, project: str, spelled: dict[str, Any]) -> "Setup":
        source = copies.moved(spelled["source"], copies.folder(project).joinpath)
        return from_plain(cls, spelled | {"source": source})

    def spelled(self) -> dict[str, Any]:
        """As JSON values. The source must be on the project's copies: the workspace may move."""
        source = copies.moved(asdict(self.source), copies.inside)
        return json.loads(to_json(asdict(self) | {"source": source}))


def recipe(source: Source, settings: Settings, posts: int) -> str:
    """Names a fit. Defaults are left out, so that a release with more settings agrees."""
    return to_json([posts, copies.moved(_chosen(source), copies.inside), _chosen(settings)])


def is_plain(source: Source) -> bool:
    """Whether it names posts, and says nothing of how to read them."""
    return set(_chosen(source)) <= copies.POST_FIELDS


def _chosen(value: Any) -> Any:
    """The fields that differ from their defaults."""
    if not is_dataclass(value):
        return value
    defaults = {
        part.name: part.default if part.default_factory is MISSING else part.default_factory()
        for part in fields(value)
    }
    return {k: _chosen(getattr(value, k)) for k in defaults if getattr(value, k) != defaults[k]}
