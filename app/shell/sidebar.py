"""The training settings that a view uses."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app.lessons.link import Link
from app.shell import own_table, uploads
from app.shell.controls import row_controls, setting_control, sidebar_controls
from engine.trees.edits import EDITS


def offered(link: Link) -> list[str]:
    # A sweep has no runs when all its values are left out, and its settings are the way to mend that.
    runs = link.view.runs(link.settings).values() or [link.settings] * (not link.view.waits)
    used = {name for run in runs for name in run.defaults().keys() - run.unused()} - {
        *link.view.hides,
        *EDITS,
    }
    used.update(link.view.shows)
    others = [name for name in link.settings.defaults() if name != "seed"]
    names = dict.fromkeys([*link.lesson.main_settings, *others, "seed"])
    return [name for name in names if name in used and name not in own_table.SETTINGS]


def settings(link: Link, row: DeltaGenerator) -> None:
    names, about = offered(link), link.settings.about
    controls = [setting_control(link.lesson, link.settings, name) for name in names]
    with row:  # text needs more width than the sidebar has
        row_controls((control for control in controls if control.kind == "text"), retrains=True)
    controls = [control for control in controls if control.kind != "text"]
    files = [name for name in names if about(name).accepts]
    main = {*link.lesson.main_settings, *(name for name in files if not about(name).choices)}
    with st.sidebar:
        sidebar_controls(control for control in controls if control.name in main)
        uploads.buttons(link, files)
        if more := [control for control in controls if control.name not in main]:
            with st.expander("More"):
                sidebar_controls(more)
        if not names:
            st.caption("This view needs no model: it is worked out as you change it.")
