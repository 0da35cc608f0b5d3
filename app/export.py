"""Writes a run to a folder: one HTML handout that works offline, and each panel's numbers as CSV."""

import csv
import html
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from app.figures import payload, theme
from app.figures.panel import Table
from app.lessons import catalog
from app.lessons.link import Drawing, Link
from engine.errors import LearnscopeError
from engine.experiment import Run, metric_text
from engine.settings import as_text

HANDOUT = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><link rel="icon" href="data:,">
<style>body {{ color: {ink}; font-family: {font}; margin: 32px auto; max-width: 1100px; padding: 0 16px; }}
section {{ margin-top: 40px; }}
{css}</style><script>{plotly}</script></head>
<body><h1>{title}</h1><p>{question}</p><p><code>{settings}</code></p>
<ul>{metrics}</ul>
{sections}
<script>{stage}
const payloads = {payloads};
document.querySelectorAll("section").forEach((section, index) => new Stage(section).show(payloads[index]));
</script></body></html>
"""


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LearnscopeError(
            f"--out: cannot write to {error.filename or folder}: {error.strerror}."
        ) from None


def make_folder(folder: Path) -> None:
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


def write(run: Run, folder: Path) -> Path:
    """Returns the handout's path. It holds every view that this one run is enough for."""
    name = run.settings.experiment
    views = list(_views(run))
    with _writing(folder):
        _write_csv(
            folder / f"{name}-metrics.csv", {"metric": list(run.metrics), "value": list(run.metrics.values())}
        )
        for link, drawing in views:
            for number, panel in enumerate(drawing.panels, start=1):
                if panel.table:
                    _write_csv(folder / f"{name}-{link.view.name}-{number}.csv", panel.table)
        handout = folder / f"{name}.html"
        handout.write_text(_handout(run, views), encoding="utf-8")
    return handout


def _views(run: Run) -> Iterator[tuple[Link, Drawing]]:
    lesson = catalog.load(run.settings.experiment)
    for view in lesson.views:
        link = Link(lesson, run.settings, view, guide=None, prediction=None, rest={})
        if list(link.runs().values()) == [run.settings]:
            yield link, link.draw(dict.fromkeys(link.runs(), run.result))


def _handout(run: Run, views: list[tuple[Link, Drawing]]) -> str:
    page = catalog.PAGES[run.settings.experiment]
    return HANDOUT.format(
        title=html.escape(page.title),
        question=html.escape(page.question),
        settings=html.escape(" ".join(f"{name}={as_text(value)}" for name, value in run.settings)),
        metrics="".join(f"<li>{html.escape(f'{k}: {metric_text(v)}')}</li>" for k, v in run.metrics.items()),
        sections="\n".join(
            f"<section><h2>{html.escape(link.view.title)}</h2></section>" for link, _ in views
        ),
        # No "<" may reach the script element, or a viewer's text could end it.
        payloads=json.dumps([payload.payload(drawing.panels) for _, drawing in views]).replace(
            "<", "\\u003c"
        ),
        ink=theme.INK,
        font=theme.FONT,
        css=payload.STAGE_CSS.read_text(encoding="utf-8"),
        plotly=payload.PLOTLY_JS.read_text(encoding="utf-8"),
        stage=payload.STAGE_JS.read_text(encoding="utf-8"),
    )


def _write_csv(path: Path, table: Table) -> None:
    path.write_bytes(csv_bytes(table))


def csv_bytes(table: Table) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows(map(_cell, row) for row in [table, *zip(*table.values(), strict=True)])
    return text.getvalue().encode("utf-8-sig")  # the mark tells Excel that it is UTF-8


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and re.match(r"[=+\-@\t\r](?![\d.]+$)", value) else value
