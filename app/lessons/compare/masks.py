"""The three families of masks, side by side."""

from functools import partial

from app.figures.panel import Panel
from app.lessons.compare import measures, shared
from app.lessons.compare.shared import CompareScene, bar_panel, kilobytes, metric, points, spreads
from app.lessons.lesson import View
from engine.continual import hat, packnet, supsup

METHODS = ["piggyback", "supsup", "packnet", "hat"]
FAMILIES = {
    "Family": ["Fixed weights, hard masks", "Trained weights, hard masks", "Trained weights, soft gates"],
    "Methods": ["Piggyback, SupSup", "PackNet", "HAT"],
    "Can forget": ["No", "No", "Yes"],
    "Reuses what tasks learned": ["No", "Yes", "Yes"],
    "A task adds": ["One bit a weight", "An owner's number a weight", "One number a unit"],
}
HEIGHT = 220


def draw(scene: CompareScene) -> list[Panel]:
    def panel(heading: str, name: str, unit: str, remark: str = "") -> Panel:
        times, written = (1e-3, kilobytes) if unit == "kB" else (100, points)
        found = spreads(scene.results.values(), METHODS, metric(name, times))
        return bar_panel(heading, unit, METHODS, found, written, remark, height=HEIGHT)

    return [
        panel(
            "Forgetting, label given",
            "forgetting",
            "Points of accuracy",
            shared.left_out(scene.settings, METHODS),
        ),
        panel(
            "Forward transfer, label given",
            "forward_transfer",
            "Points of accuracy",
            " With fixed weights it is only chance.",
        ),
        panel("Added by each further task", "bytes_per_task", "kB", " The networks differ in size."),
        Panel("What each family allows", table=FAMILIES),
    ]


CODE = (supsup.masked_logits, packnet.PackNet, hat.gradient_mask)
VIEW = View(
    "masks",
    "Mask families",
    draw,
    measures.transfer_maths,
    CODE,
    partial(shared.runs, methods=METHODS),
    shared.HIDDEN,
)
