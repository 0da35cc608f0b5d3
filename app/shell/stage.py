"""Draws panels with the project's own component, which redraws a figure in place and plays recordings."""

from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import streamlit as st

from app.export import csv_bytes
from app.figures import payload, theme
from app.lessons.link import Drawing
from app.shell import address
from engine.settings import as_text

PLOTLY_ROUTE = f"vendor/plotly-{version('plotly')}.min.js"


@cache
def _component() -> Any:
    scripts = (payload.STAGE_JS, Path(__file__).with_name("mount.js"))
    return st.components.v2.component(
        "learnscope_stage",
        js="\n".join(script.read_text(encoding="utf-8") for script in scripts),
        css=payload.STAGE_CSS.read_text(encoding="utf-8"),
        isolate_styles=False,  # Plotly keeps its own styles in the document's head
    )


def show(drawing: Drawing) -> None:
    def pick() -> None:
        picked = st.session_state["stage"].picked
        if picked and picked["name"] in drawing.scene.controls:
            address.change(picked["name"], as_text(picked["value"]), keep_step=True)

    data = {
        "payload": payload.payload(drawing.panels, drawing.step),
        "dark": theme.DARK,
        "plotly": PLOTLY_ROUTE,
        "linkedStep": drawing.step,
        "freshStarts": address.fresh_starts(),
    }
    _component()(key="stage", data=data, on_picked_change=pick)
    for panel in drawing.panels:
        if panel.download:
            contents = partial(csv_bytes, panel.table)
            st.download_button(
                "Download as CSV",
                contents,
                panel.download,
                "text/csv",
                icon=":material/download:",
                on_click="ignore",
            )
