"""Piggyback between a head alone and full fine-tuning, in accuracy and in bytes."""

import numpy as np

from app.figures import theme
from app.figures.basics import axis, bars, figure, named_axis
from app.figures.panel import Panel
from app.lessons.continual import task_names
from app.lessons.lesson import View
from app.lessons.piggyback.shared import HIDES, PiggybackScene
from app.lessons.task_words import against
from engine.continual import piggyback_rivals
from engine.continual.experiments.piggyback import PATIENCE, PiggybackSettings, mask_bytes

WAYS = {
    "head": "Head only",
    "patient head": f"Head, {PATIENCE}× as long",
    "piggyback": "Piggyback",
    "fine-tuned": "Fine-tuned copy",
}
COLOURS = [theme.CHOSEN if way == "piggyback" else theme.PLAIN for way in WAYS]


def runs(settings: PiggybackSettings) -> dict[str, PiggybackSettings]:
    return {"this": settings.but(rivals=True)}


def draw(scene: PiggybackScene) -> list[Panel]:
    result, names = scene.result, list(WAYS.values())
    options = {0: "Mean of all", **dict(enumerate(task_names(result.task_names), start=1))}
    task = scene.choice("scored", "Task", options)
    ways = [result.ways[way] for way in WAYS]
    accuracy = [float(way.accuracy[task - 1] if task else way.accuracy.mean()) for way in ways]
    sizes = np.array([way.bytes_a_task for way in ways])
    head, patient, masked, tuned = accuracy
    errors, labels = 1 - np.array(accuracy), [f"{share:.1%} right" for share in accuracy]
    rows, down = np.arange(len(names)), named_axis("", names, downwards=True)
    return [
        Panel(
            "Mistakes, task label given",
            figure(
                [bars(rows, errors, COLOURS, across=True, width=0.6, text=labels, texttemplate="%{text}")],
                axis("Test images wrong", 0, max(0.01, 1.4 * errors.max()), tickformat=".1~%", nticks=5),
                down,
            ),
            f"Piggyback's accuracy is {against(masked - head)} the head alone, "
            f"{against(masked - patient)} a head trained {PATIENCE} times as long, and "
            f"{against(masked - tuned)} fine-tuning.",
            {"way": names, "accuracy, task label given": accuracy},
            width=6,
        ),
        Panel(
            "Bytes a task, beside the shared backbone",
            figure(
                [bars(rows, sizes / 1000, COLOURS, ".1f", across=True, width=0.6)],
                axis("Kilobytes", 0, 1.18 * sizes.max() / 1000),
                down,
            ),
            f"A mask adds **{sizes[2] - sizes[0]:,.0f} bytes** to the head. With it, a task takes "
            f"**{sizes[2] / sizes[3]:.1%}** of the room of a fine-tuned copy.",
            {"way": names, "bytes a task": sizes},
            width=6,
        ),
    ]


def maths(scene: PiggybackScene) -> str:
    weights, ways = scene.result.sizes.sum(), scene.result.ways
    head, masked, tuned = (ways[way].bytes_a_task for way in ("head", "piggyback", "fine-tuned"))
    return (
        "All four start from the same heads and use the same rate and batch size. The scores are "
        "thrown away, which leaves a bit for each weight, where a copy needs 32 for each weight and bias:"
        "\n\n"
        rf"$$\text{{Piggyback: }} {head:.0f} + \frac{{{weights}}}{{8}} = {masked:.0f} \text{{ bytes}} \qquad"
        rf" \text{{fine-tuning: }} {head:.0f} + 4 \times {(tuned - head) / 4:.0f} = {tuned:.0f}"
        r" \text{ bytes}$$"
        "\n\nNone of them forgets, and in none does one task help another: tasks share only what never "
        f"changes. Piggyback's measured forgetting is {scene.result.metrics['forgetting']:.3f}."
    )


CODE = (piggyback_rivals.head_only, piggyback_rivals.fine_tuning, mask_bytes)
VIEW = View("rivals", "Accuracy and bytes", draw, maths, CODE, runs, HIDES)
