"""Show me the posts."""

import streamlit as st

from pages.ui import searching, state, urgent, widgets, word_lists

VIEWS = {"posts": "Search", "authors": "Authors", "urgent": "Urgent reports", "lists": "Word lists"}

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Show me the posts", width="content")
    view = widgets.switch("View", "search_view", VIEWS)
# Posts can be read even where no topic was found. With no fit at all, the page ends here.
atlas = state.drawn() or state.atlas()
if view == "urgent":
    urgent.page(state.desk(), atlas)
elif view == "lists":
    word_lists.page(state.desk())
elif index := searching.form(atlas):
    (searching.posts if view == "posts" else searching.authors)(index)
