"""One dialog at a time, which stays open while the page behind it is redrawn."""

from collections.abc import Callable
from typing import Literal

import streamlit as st


def ask_for(name: str) -> None:
    st.session_state["dialog"] = name


def is_open(*names: str) -> bool:
    return st.session_state.get("dialog") in names


def close() -> None:
    st.session_state.pop("dialog", None)


def offer(
    name: str, title: str, body: Callable[[], None], width: Literal["medium", "large"] = "medium"
) -> None:
    if is_open(name):
        st.dialog(title, width=width, on_dismiss=close)(body)()
