"""Shows how an uploaded table was read."""

import streamlit as st

from app.lessons.link import Link

SETTINGS: tuple[str, ...] = ()


def preview(link: Link) -> None:
    st.text("\n".join(link.settings.notes()))
