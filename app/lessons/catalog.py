"""Every page by name. A lesson loads when it is first opened, so the home page paints before torch loads."""

from dataclasses import dataclass
from importlib import import_module
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.lessons.lesson import Lesson

CONTINUAL = "Continual learning"
TRANSFORMERS = "Transformers"
TREES = "Trees and ensembles"


@dataclass(frozen=True)
class Page:
    name: str  # its address, and with underscores its module
    group: str
    title: str
    question: str


PAGES = {
    page.name: page
    for page in (
        Page(
            "classifier-bias",
            CONTINUAL,
            "Classifier bias",
            "Why does a network favour the classes it saw last?",
        ),
        Page("hat", CONTINUAL, "Hard attention (HAT)", "Which units does each task claim for itself?"),
        Page("supsup", CONTINUAL, "SupSup", "Can one gradient tell which task an image belongs to?"),
        Page("expert-gate", CONTINUAL, "Expert Gate", "Can reconstruction errors pick the right expert?"),
        Page(
            "attention",
            TRANSFORMERS,
            "Causal attention",
            "How does a mask stop a token from seeing the future?",
        ),
        Page("tree", TREES, "Decision tree", "How does a tree choose where to split?"),
        Page("forest", TREES, "Random forest", "Why do many noisy trees beat one?"),
    )
}

_importing = Lock()  # two threads that import torch at once can each see it half loaded


def load(name: str) -> "Lesson":
    with _importing:
        return import_module(f"app.lessons.{name.replace('-', '_')}").LESSON
