"""How good the topics are, and how other models compare."""

import streamlit as st

from pages.ui import show, state
from themeatlas.figures import charts, tables
from themeatlas.pipeline import judging
from themeatlas.pipeline.atlas import Atlas


def page(atlas: Atlas) -> None:
    quality, models = st.columns(2, gap="medium")
    with quality:
        st.subheader("Can each topic be trusted?")
        st.caption(
            "**Coherence:** its words share posts. **Distinctness:** no other topic is like it. "
            f"**Stability:** it comes back under {judging.SEEDS} other seeds."
        )
        scores = state.study(
            "quality", "Score the topics", lambda progress: judging.quality(atlas, progress)
        )
        if scores is not None:
            scores = tables.by_topic(atlas, scores)
            bar = st.column_config.ProgressColumn(
                format="%.2f", min_value=0, max_value=1, width=100
            )
            st.dataframe(scores, height=460, column_config=dict.fromkeys(scores.columns, bar))
    with models:
        st.subheader("Would another model find more?")
        st.caption(
            "This model, NMF, LDA and LSA on these cells, and NMF with no pooling. "
            "Δ is how far a topic's best hotspot stands above chance, by the published test."
        )
        if fits := state.study(
            "rivals", "Compare the models", lambda progress: judging.rivals(atlas, progress)
        ):
            show.chart(charts.deviations(fits))
            st.caption("The same topic under each model. A blank means that the model missed it.")
            st.dataframe(
                tables.by_topic(atlas, judging.matched(atlas, fits)),
                height=300,
                column_config=dict.fromkeys(("Topic", *fits), st.column_config.Column(width=118)),
            )
