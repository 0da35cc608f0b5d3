"""What this page's views share."""

from app.lessons import task_words
from app.lessons.scene import Scene
from engine.continual.experiments.piggyback import PiggybackResult, PiggybackSettings

PiggybackScene = Scene[PiggybackSettings, PiggybackResult]


def pick_task(scene: PiggybackScene) -> int:
    """Opens on task 2, since telling 0 from 1 is too easy to need a mask."""
    return task_words.pick_task(scene, scene.result.task_names, default=2)


def runs(settings: PiggybackSettings) -> dict[str, PiggybackSettings]:
    """Only the view that shows the slower rivals waits for them."""
    return {"this": settings.but(rivals=False)}


HIDES = ("rivals",)
