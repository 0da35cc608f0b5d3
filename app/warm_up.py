"""The runs that are worth having before anyone asks."""

from collections.abc import Iterator

from app.lessons import catalog
from app.lessons.link import guide_params, read
from engine.settings import Settings


def likely_runs() -> Iterator[list[Settings]]:
    """Page by page: the opening views first, then the guided experiments, then the other views."""
    for name in catalog.PAGES:
        yield list(read(catalog.load(name), {}).runs().values())
    for name in catalog.PAGES:
        lesson = catalog.load(name)
        yield [run for guide in lesson.guides for run in read(lesson, guide_params(guide)).runs().values()]
    for name in catalog.PAGES:
        lesson = catalog.load(name)
        yield [run for view in lesson.views for run in read(lesson, {"view": view.name}).runs().values()]
