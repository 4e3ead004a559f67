"""How posts are located, and the user's own places."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.ui import state, widgets
from themeatlas.base.errors import explained
from themeatlas.figures import locating
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.uploads import keep_upload

_WAYS = {
    "auto": "Automatic",
    "coordinates": "Coordinates only",
    "place": "Coordinates, then place name",
    "text": "Coordinates, place name, then text",
}
_FILES = {
    "boundaries": (
        "Your boundaries (GeoJSON)",
        "Wards, districts or other areas to count by and draw. "
        "Posts are matched by their coordinates, or by the area's name.",
    ),
    "gazetteer": (
        "Your place names (CSV: name, lat, lon)",
        "Shelters, bridges, local nicknames. Optional columns: aliases (with | between) and km.",
    ),
}


def panel(desk: Desk) -> None:
    st.subheader("Where the posts are")
    way, *files = st.columns(3, gap="medium")
    with way:
        widgets.control(
            st.selectbox,
            "Locate posts by",
            desk.source.locate,
            lambda new: _reopen(desk, locate=new),
            options=_WAYS,
            format_func=_WAYS.get,
            help="Names are looked up on this machine, in GeoNames (CC BY 4.0).",
        )
        if desk.corpus:
            for line in locating.summary(desk.corpus):
                state.say(line)
    for column, name in zip(files, _FILES, strict=True):
        with column:
            _own_file(desk, name)
    if desk.corpus and len(names := locating.names(desk.corpus)):
        with st.expander("Check the commonest place names"):
            st.dataframe(names, hide_index=True)


def _own_file(desk: Desk, name: str) -> None:
    label, hint = _FILES[name]
    if path := getattr(desk.corpus.source if desk.corpus else desk.source, name):
        st.caption(label)
        state.say(path.name, "strong")
        without = {name: None} | ({"find_boundaries": False} if name == "boundaries" else {})
        st.button("Remove", key=f"remove-{name}", on_click=_reopen, args=(desk,), kwargs=without)
        return
    key = f"{name}-{hash(desk.source.path)}"

    def upload() -> None:
        try:
            if file := st.session_state[key]:
                _reopen(desk, **{name: keep_upload(file.name, file.getbuffer())})
        except OSError as error:
            desk.job.trouble = explained(error)

    st.file_uploader(label, key=key, on_change=upload, help=hint, max_upload_size=50)


def _reopen(desk: Desk, **changes: Any) -> None:
    desk.open(replace(desk.source, **changes))
