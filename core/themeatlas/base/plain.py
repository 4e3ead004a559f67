"""Dataclasses as JSON and back. A field that the JSON lacks takes its default."""

import json
from dataclasses import asdict, is_dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def to_json(value: object) -> str:
    return json.dumps(value, default=_simpler, sort_keys=True, separators=(",", ":"))


def from_json(kind: type[T], text: str | bytes) -> T:
    """Raises `ValueError` if the JSON is not of this kind."""
    return from_plain(kind, json.loads(text))


def from_plain(kind: type[T], value: object) -> T:
    return _adapter(kind).validate_python(value)  # type: ignore[arg-type]


def _simpler(value: Any) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.item() if isinstance(value, np.generic) else str(value)


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter  # a tenth of a second that most commands can do without

    return TypeAdapter(kind)
