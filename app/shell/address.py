"""The browser's address bar, which holds a page's whole state."""

from collections.abc import Mapping

import streamlit as st

from app.lessons.link import Params


def current() -> Params:
    return st.query_params.to_dict()


def is_ours() -> bool:
    """Whether a control on this page wrote the address, as against a link that someone followed."""
    return st.session_state.get("written") == current()


def go(params: Mapping[str, str]) -> None:
    st.session_state["written"] = dict(params)
    if params != current():  # each write is an entry in the browser's history
        st.query_params.from_dict(params)


def start_afresh(params: Mapping[str, str]) -> None:
    """Go there, and have the player forget the step it was left at, which only the browser knows."""
    st.session_state["fresh starts"] = fresh_starts() + 1
    go(params)


def fresh_starts() -> int:
    return st.session_state.get("fresh starts", 0)


def showing(params: Params) -> None:
    """Note the valid part of the address, which the next change starts from."""
    st.session_state["showing"] = params


def change(name: str, value: str | None, *, keep_step: bool) -> None:
    """Set one parameter, or with None remove it."""
    params = dict(st.session_state.get("showing", {}))
    if not keep_step:
        params.pop("step", None)
    params.pop(name, None)
    go(params if value is None else params | {name: value})
