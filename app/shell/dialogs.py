"""One dialog at a time, which stays open while the page behind it is redrawn."""

from collections.abc import Callable
from typing import Literal

import streamlit as st


def ask_for(name: str) -> None:
    st.session_state["dialog"] = name


def is_open() -> bool:
    return "dialog" in st.session_state


def close() -> None:
    st.session_state.pop("dialog", None)


def offer(
    name: str, title: str, body: Callable[[], None], width: Literal["medium", "large"] = "medium"
) -> None:
    if st.session_state.get("dialog") == name:
        st.dialog(title, width=width, on_dismiss=close)(body)()
