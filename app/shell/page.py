"""The frame of a lesson's page: heading, settings, tabs, the picture and the notes under it."""

import html
from collections.abc import Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app.lessons import catalog
from app.lessons.link import Drawing, Link
from app.shell import address, guides, notes, own_table, stage, uploads
from app.shell.controls import row_controls, setting_control, sidebar_controls
from app.shell.text import flashed, notice
from app.shell.waiting import Trainer
from engine.jobs.queue import Job


def show(page: catalog.Page, trainer: Trainer) -> None:
    st.html(f'<header class="ls-heading"><h1>{page.title}</h1><p>{html.escape(page.question)}</p></header>')
    bar = st.container(key="progress")
    messages = st.container(key="messages")
    link = uploads.current_link(catalog.load(page.name))
    ours = address.is_ours()  # then a value that no longer fits is nobody's mistake, and resets quietly

    _tabs(link)
    row = st.container(key="controls", horizontal=True, vertical_alignment="bottom", gap="medium")
    _settings(link, row)
    provenance = st.sidebar.empty()
    picture = st.container(key="picture")

    runs = link.runs()
    with picture:
        jobs = trainer.wait_for_first(runs, bar) if trainer.may_start(runs) else trainer.jobs({})
    ended = {label: job for label, job in jobs.items() if job.done}  # read once, as more may end
    results = {label: job.run.result for label, job in ended.items() if job.run}
    needed = link.view.runs(link.settings)
    drawing = link.draw(results) if not needed or needed.keys() & results.keys() else None

    with messages:
        _messages(link, drawing, jobs, ours)
        if link.guide and len(results) == len(runs):
            guides.verdict(link, results)
    if drawing:
        address.showing(link.params(drawing))
        if ours:
            address.go(link.params(drawing))
        with row:
            row_controls(drawing.scene.controls.values(), retrains=False)
        with picture:
            stage.show(drawing)
    if results:
        provenance.caption(_provenance(ended))
    notes.show(link, drawing)

    if len(ended) < len(jobs):
        with bar:
            trainer.watch_the_rest(runs, jobs, len(ended))


def _tabs(link: Link) -> None:
    views = {view.title: view.name for view in link.lesson.views}

    def switch() -> None:
        name = views[st.session_state["view"]]
        address.change("view", None if name == link.lesson.views[0].name else name, keep_step=False)

    st.session_state["view"] = link.view.title
    # The tabs stay empty: the picture keeps one place below them, and so is redrawn, not remounted.
    st.tabs(list(views), key="view", on_change=switch)


def _settings(link: Link, row: DeltaGenerator) -> None:
    settings, main = link.settings, link.lesson.main_settings
    runs = link.view.runs(settings).values()
    used = {name for run in runs for name in run.defaults().keys() - run.unused()} - set(link.view.hides)
    used.update(link.view.shows)
    names = [*main, *(name for name in settings.defaults() if name not in (*main, "seed")), "seed"]
    offered = [name for name in dict.fromkeys(names) if name in used and name not in own_table.SETTINGS]
    controls = [setting_control(link.lesson, settings, name) for name in offered]
    with row:
        row_controls((control for control in controls if control.kind == "text"), retrains=True)
    controls = [control for control in controls if control.kind != "text"]
    with st.sidebar:
        files = [name for name in offered if settings.about(name).accepts]
        main = [*main, *(name for name in files if not settings.about(name).choices)]
        sidebar_controls(control for control in controls if control.name in main)
        uploads.buttons(link, files)
        if more := [control for control in controls if control.name not in main]:
            with st.expander("More"):
                sidebar_controls(more)
        if not runs:
            st.caption("This view needs no model: it is worked out as you change it.")
        st.button(
            "Reset", type="tertiary", icon=":material/restart_alt:", on_click=address.start_afresh, args=({},)
        )


def _messages(link: Link, drawing: Drawing | None, jobs: Mapping[str, Job], ours: bool) -> None:
    flashed((link.settings, link.view.name))
    uploads.notes(link)
    if not ours:
        for text in [*link.notices, *(drawing.notices if drawing else [])]:
            notice(f"In the link, {text}")
    for error in dict.fromkeys(job.error for job in jobs.values() if job.error):
        failed = [label for label, job in jobs.items() if job.error == error]
        notice(error if len(failed) == len(jobs) else f"{', '.join(failed)}: {error}", "error")
    for text in dict.fromkeys(job.run.notice for job in jobs.values() if job.run and job.run.notice):
        notice(text)


def _provenance(jobs: Mapping[str, Job]) -> str:
    runs = [job.run for job in jobs.values() if job.run]
    places = sorted({"the CPU" if run.device == "cpu" else f"the GPU ({run.device})" for run in runs})
    what = "Computed" if len(runs) == 1 else f"{len(runs)} runs, computed"
    return f"{what} on {' and '.join(places)} in {sum(run.seconds for run in runs):.2f} s."
