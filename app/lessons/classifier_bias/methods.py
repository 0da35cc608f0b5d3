"""The five methods side by side, on the same data."""

from collections.abc import Callable
from typing import Any

from app.figures import theme
from app.figures.basics import Axis, axis, bars, figure, named_axis, share_axis
from app.figures.panel import Panel, Table
from app.lessons.classifier_bias.shared import BiasScene
from app.lessons.continual import task_label_known
from app.lessons.lesson import View
from engine.continual import lucir
from engine.continual.experiments.classifier_bias import METHODS, ClassifierBiasSettings, Snapshot
from engine.continual.networks import CosineHead
from engine.continual.weight_aligning import WeightAligning

NAMES = list(METHODS.values())


def runs(settings: ClassifierBiasSettings) -> dict[str, ClassifierBiasSettings]:
    return {name: settings.but(method=method) for method, name in METHODS.items()}


def draw(scene: BiasScene) -> list[Panel]:
    known = task_label_known(scene)
    given = ", task label given" * known
    last = {name: result.snapshots[-1] for name, result in scene.results.items()}
    fair = scene.result.snapshots[-1].fair_share()

    def panel(
        title: str,
        measure: Callable[[Snapshot], float],
        form: str,
        scale: Axis,
        colour: str,
        even: float | None,
    ) -> Panel:
        values = {name: measure(snapshot) for name, snapshot in last.items()}
        high, low = max(values, key=values.__getitem__), min(values, key=values.__getitem__)
        highest, lowest = f"{values[high]:{form}}", f"{values[low]:{form}}"
        caption = (
            f"From **{lowest}** ({low}) to **{highest}** ({high})."
            if highest != lowest
            else f"**{lowest}** throughout."
        )
        shapes: list[dict[str, Any]] = []
        if even is not None:
            caption += f" The dotted line, at {even:{form}}, would be unbiased."
            line = {"color": theme.MUTED, "dash": "dot"}
            shapes.append(
                {
                    "type": "line",
                    "x0": even,
                    "x1": even,
                    "yref": "paper",
                    "y0": 0,
                    "y1": 1,
                    "line": line,
                    "layer": "below",
                }
            )
        trace = bars(
            [NAMES.index(name) for name in values],
            list(values.values()),
            colour,
            form,
            across=True,
            width=0.6,
        )
        methods = named_axis("", NAMES, downwards=True)
        table: Table = {"method": list(values), title.lower(): list(values.values())}
        return Panel(
            title, figure([trace], scale, methods, shapes=shapes, margin={"r": 30}), caption, table, width=4
        )

    longest = max(1.0, *(snapshot.norm_ratio() for snapshot in last.values()))
    shares = share_axis("Share of test images", tickvals=[0, 0.5, 1], showgrid=False)
    return [
        panel(f"Accuracy{given}", lambda s: s.accuracy(known), ".0%", shares, theme.PLAIN, None),
        panel(f"Predicted new{given}", lambda s: s.newest_share(known), ".0%", shares, theme.NEW, fair),
        panel(
            "Norm ratio",
            Snapshot.norm_ratio,
            ".2f",
            axis("New norm over old", 0, 1.15 * longest, showgrid=False),
            theme.NEW,
            1,
        ),
    ]


def maths(scene: BiasScene) -> str:
    last = scene.result.snapshots[-1]
    old, new = last.old.sum(), last.new.sum()
    return (
        f"**Replay** trains on {scene.settings.memory} stored examples as well. "
        "The next three add to it.\n\n"
        r"A **cosine head** scores by angle alone: $z_k = \eta \cos(w_k, f(x))$."
        "\n\n**LUCIR** freezes the old class vectors of a cosine head, and adds two losses. One keeps the "
        "features pointing where the previous network's $f^*$ did. "
        "The other makes an old example's own class "
        f"$y$ beat the {lucir.HARDEST} hardest new classes by a margin:\n\n"
        r"$$\lambda\,\bigl(1 - \cos(f(x), f^*(x))\bigr) + \sum_{k\,\text{hardest}}"
        rf"\max\bigl(0,\ {lucir.MARGIN} - \cos(w_y, f(x)) + \cos(w_k, f(x))\bigr)$$"
        "\n\n"
        rf"On the last task, $\lambda = {lucir.LESS_FORGET:g}\sqrt{{\text{{old}}/\text{{new}}}}"
        rf" = {lucir.LESS_FORGET:g}\sqrt{{{old}/{new}}}$."
        "\n\n**Weight aligning** multiplies the new class vectors, after each task, by "
        r"$\operatorname{mean}\lVert w_\text{old}\rVert \,/\, \operatorname{mean}\lVert w_\text{new}\rVert$."
    )


CODE = (CosineHead, lucir.Lucir, lucir.less_forget, lucir.margin_loss, WeightAligning)
VIEW = View("methods", "Five methods", draw, maths, CODE, runs, hides=("method",))
