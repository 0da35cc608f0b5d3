"""The navigation, and what is drawn on every rerun."""

from functools import partial
from pathlib import Path

import streamlit as st

import assets
from app.lessons import catalog
from app.shell import home, page
from app.shell.waiting import Trainer

STYLE = Path(__file__).with_name("style.css")
LOGO = assets.FOLDER / "logo.svg"


def show(trainer: Trainer) -> None:
    st.set_page_config(page_icon=str(LOGO), layout="wide", initial_sidebar_state=250)
    st.html(STYLE)
    st.logo(str(LOGO), size="large")
    targets = {
        name: st.Page(partial(page.show, entry, trainer), title=entry.title, url_path=name)
        for name, entry in catalog.PAGES.items()
    }
    groups = {"": [st.Page(partial(home.show, targets), title="Learnscope", url_path="home", default=True)]}
    for name, entry in catalog.PAGES.items():
        groups.setdefault(entry.group, []).append(targets[name])
    st.navigation(groups, position="top").run()
