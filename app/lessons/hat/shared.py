"""Controls and words that this page's views share."""

from app.lessons.continual import task_names
from app.lessons.scene import Scene
from engine.continual.hat_experiment import HatResult, HatSettings

HatScene = Scene[HatSettings, HatResult]

NO_CHANGE = 0.0005  # a difference in accuracy that would round to 0.0 points


def pick_task(scene: HatScene, default: int) -> int:
    """A view control that counts from 1, as the page does. Returns the task's index."""
    names = dict(enumerate(task_names(scene.result.task_names), start=1))
    return scene.choice("task", "Task", names, default) - 1


def pick_layer(scene: HatScene, default: int) -> int:
    return scene.choice("layer", "Layer", {1: "First", 2: "Second"}, default) - 1


def task_numbers(count: int) -> list[str]:
    return [str(task + 1) for task in range(count)]


def points(share: float) -> str:
    return f"{100 * abs(share):.1f} points"
