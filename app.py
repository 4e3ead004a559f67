"""Start the dashboard: `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from pages.ui import server

app = st.App(
    Path(__file__).parent / "pages" / "shell.py",
    routes=server.ROUTES,
    middleware=server.middleware(),
    lifespan=server.lifespan,
)
