"""Named lists of terms that ship with the product, and that users may rewrite."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

Terms = Mapping[str, Sequence[str]]


def term_lists(path: Path, own: Terms | None = None) -> dict[str, tuple[str, ...]]:
    """The lists in a TOML file, with the user's `own` in place of those of the same name."""
    lists = tomllib.loads(path.read_text("utf-8")) | dict(own or {})
    return {name: tuple(terms) for name, terms in lists.items()}
