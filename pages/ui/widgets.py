"""Widgets that show and change what is on the desk."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from pages.ui import state
from themeatlas.figures import phrases
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic

_TAKE_DEFAULT = "multiselect", "pills", "segmented_control"


def control(widget: Callable, label: str, value: Any, change: Callable, **options: Any) -> Any:
    """A widget that always shows `value`, and hands what the user sets to `change`.

    When the value changes for another reason, a new widget takes over. If the old one were told,
    the browser could still answer with its old value, which would be taken for the user's wish.
    So too when the value is worded anew, as the browser knows an option only by its wording.
    """
    name = options.pop("key", label)
    known = st.session_state.setdefault("controls", {})

    def worded(value: Any) -> tuple:
        wording, offered = options.get("format_func", str), options.get("options", ())
        picked = value if isinstance(value, list) else [value]
        return value, [wording(each) for each in picked if each in offered]

    version, shown = known.get(name, (0, worded(value)))
    version += shown != worded(value)
    known[name] = version, worded(value)
    key = f"{name}-{version}"

    def changed() -> None:
        # A widget that has left the page may repeat its last value, which is no new wish.
        if known[name][0] == version and known[name][1] != worded(st.session_state[key]):
            known[name] = version, worded(st.session_state[key])
            change(st.session_state[key])

    if widget.__name__ == "selectbox":
        offered = list(options["options"])
        if "index" not in options:
            options["index"] = offered.index(value) if value in offered else None
        elif key not in st.session_state and value in offered:
            st.session_state[key] = value  # only a box with no default can be emptied again
    else:
        options["default" if widget.__name__ in _TAKE_DEFAULT else "value"] = value
    return widget(label, key=key, on_change=changed, **options)


def choice(
    widget: Callable, label: str, name: str, options: Sequence, default: Any, **more: Any
) -> Any:
    """Pick among `options`. The pick is kept under `name` for every page, while it is on offer."""

    def change(new: Any) -> None:
        state.choose(**{name: new})

    value = state.desk().choices.get(name, default)
    picked = value if isinstance(default, list) else [value]
    value = value if all(each in options for each in picked) else default
    return control(widget, label, value, change, key=name, options=options, **more)


def unlabelled(
    widget: Callable, label: str, name: str, names: Mapping[Any, str], default: Any, **more: Any
) -> Any:
    """A `choice` whose options' `names` say enough, so that only a screen reader gets its label."""
    more |= {"format_func": names.get, "label_visibility": "collapsed"}
    return choice(widget, label, name, list(names), default, **more)


def switch(label: str, name: str, names: Mapping[str, str], **more: Any) -> str:
    """One of a few views or measures, the first by default."""
    more |= {"required": True, "wrap": True}  # unwrapped, a phone would hide the last views
    return unlabelled(st.segmented_control, label, name, names, next(iter(names)), **more)


def pick_topic(atlas: Atlas, label: str = "Topic", name: str = "topic", rank: int = 0) -> Topic:
    titles = {topic.id: phrases.title(topic) for topic in atlas.notable}
    default = atlas.notable[: rank + 1][-1].id
    return atlas.topics[unlabelled(st.selectbox, label, name, titles, default, width=300)]


def pick_period(atlas: Atlas, label: str, name: str, default: int) -> int:
    names = dict(enumerate(phrases.period_names(atlas.periods)))
    return unlabelled(st.select_slider, label, name, names, default)
