"""The main picture: many trees' regions, one of them opened, and their vote as trees are added."""

from itertools import chain

import numpy as np

from app.figures import theme
from app.figures.basics import NO_AXIS, figure
from app.figures.marks import Rectangle, around, lines, patches, tiles, words
from app.figures.panel import Panel, Step
from app.figures.partition import plane_figure, points, regions, vote_map
from app.lessons.forest.shared import ForestScene, against, chosen_tree, neighbours, recorded_counts
from app.lessons.lesson import View
from app.lessons.trees import SHORT, counted, score_name, score_text
from engine.trees.forest import Forest, grow_forest
from engine.trees.partition import is_whole_truth

ACROSS, DOWN = 3, 4


def draw(scene: ForestScene) -> list[Panel]:
    chosen, counts = chosen_tree(scene), recorded_counts(len(scene.result.forest.trees))
    return [_gallery(scene, chosen, counts), _opened(scene, chosen), _vote(scene, counts)]


def _frame(tree: int) -> Rectangle:
    line, place = divmod(tree % (ACROSS * DOWN), ACROSS)
    return place + 0.03, place + 0.97, -line - 0.77, -line - 0.02


def _gallery(scene: ForestScene, chosen: int, counts: list[int]) -> Panel:
    result, shown = scene.result, neighbours(scene, chosen, ACROSS * DOWN)
    forest, train, errors = result.forest, result.train, result.tree_errors()
    maps = [
        vote_map(forest.ballots(forest.trees[k])[result.plane_leaves[k]], train, _frame(k), 0.6)
        for k in shown
    ]
    labels = [
        (_frame(k)[0] + 0.47, _frame(k)[2] - 0.11, f"<b>{k + 1}</b> · {score_text(errors[k], train)}")
        for k in shown
    ]
    traces = [
        *chain(*maps),
        tiles([_frame(k) for k in shown], {"opacity": 0}, customdata=[k + 1 for k in shown]),
        lines([around(_frame(chosen))], theme.CHOSEN, 4),
        words(labels),
    ]
    steps = [
        Step(
            counted(count, "tree"),
            [patches([around(_frame(k)) for k in shown if k >= count], theme.PAPER, opacity=0.85)],
        )
        for count in counts
    ]
    x, y = NO_AXIS | {"range": [0, ACROSS]}, NO_AXIS | {"range": [-DOWN, 0.02]}
    picture = figure(traces, x, y, SHORT, barmode="overlay", margin=dict.fromkeys("lrtb", 0))
    worst, best = (score_text(error, train) for error in (errors.max(), errors.min()))
    spread = f"is **{best}** for each" if worst == best else f"runs from **{worst}** to **{best}**"
    caption = f"Alone, a tree's held-out {score_name(train)} {spread}."
    numbers = {"tree": np.arange(len(errors)) + 1, "held-out error": errors}
    title = f"Trees {shown[0] + 1} to {shown[-1] + 1}: click one" if len(shown) > 1 else "One tree"
    return Panel(title, picture, caption, numbers, width=4, steps=steps, click="tree")


def _opened(scene: ForestScene, chosen: int) -> Panel:
    result = scene.result
    tree, train, plane = result.forest.trees[chosen], result.train, result.plane
    seen = result.forest.copies[chosen] > 0
    traces = [*regions(tree, train, plane), *points(train, plane, lit=seen)]
    caption = (
        f"Its **{counted(len(tree.leaves()), 'leaf', 'leaves')}** fit the {seen.sum()} rows that it saw."
        + f" It never saw the {(~seen).sum()} grey ones." * (not seen.all())
    )
    if not is_whole_truth(tree, plane):
        caption = "It asks about other columns too. To see it whole, use **Only two columns**, under More."
    title = f"Tree {chosen + 1} alone{_slice(scene)}"
    return Panel(title, plane_figure(traces, train, plane, SHORT), caption, width=4)


def _vote(scene: ForestScene, counts: list[int]) -> Panel:
    result = scene.result
    train, plane, alone = result.train, result.plane, result.tree_errors()
    steps = []
    for count, shares in enumerate(result.forest.running_shares(result.plane_leaves), start=1):
        if count in counts:
            error, mean = result.held_out.errors[count - 1], alone[:count].mean()
            caption = (
                f"Held-out {score_name(train)} **{score_text(error, train)}**, {against(error, mean)} "
                f"the mean tree's **{score_text(mean, train)}**."
                + " Faint means a close vote."
                * (not train.regression)
            )
            steps.append(Step("", vote_map(shares, train, (*plane.spans[0], *plane.spans[1]), 0.5), caption))
    title = f"Their {'mean' if train.regression else 'vote'}{_slice(scene)}"
    return Panel(title, plane_figure(points(train, plane), train, plane, SHORT), width=4, steps=steps)


def _slice(scene: ForestScene) -> str:
    return ": a slice" * (len(scene.result.train.columns) > 2)


def maths(scene: ForestScene) -> str:
    result, settings = scene.result, scene.settings
    total = rf"\frac{{1}}{{{settings.trees}}} \sum_{{t=1}}^{{{settings.trees}}}"
    if result.train.regression:
        answer = f"{total} h_t(x)"
    else:
        answer = rf"\arg\max_c {total} " + (
            "[h_t(x) = c]" if settings.voting == "majority" else r"p_t(c \mid x)"
        )
    columns = len(result.train.columns)
    return (
        f"Each tree $h_t$ chooses every split from {settings.features()} of the {columns} columns, "
        f"and learns from {'its own resample of' if settings.bootstrap else 'all'} the rows. "
        rf"The forest answers $$\hat y(x) = {answer}$$ "
        "A kink that only a few trees have is outvoted, and a border that most of them share remains."
        + " The pictures are slices: every column but the two plotted is held at a typical value."
        * (columns > 2)
    )


VIEW = View(
    "gallery", "The forest", draw, maths, (grow_forest, Forest.ballots, Forest.shares, Forest.verdict)
)
