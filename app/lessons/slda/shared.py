"""What this page's views have in common."""

import numpy as np

from app.figures import theme
from app.figures.basics import literal
from app.figures.marks import dots, lines, patches
from app.figures.panel import Trace
from app.lessons.scene import Scene
from engine.continual.experiments.slda import SldaResult
from engine.continual.experiments.slda_plane import ellipse
from engine.continual.experiments.slda_settings import SldaSettings
from engine.continual.last_layer import LastLayer

ImageScene = Scene[SldaSettings, SldaResult]

NAMES = ("Streaming LDA", "SGD head")


def on_images(settings: SldaSettings) -> dict[str, SldaSettings]:
    return {"this": settings.but(plane=False)}


def regions(layer: LastLayer, classes: np.ndarray, reach: float) -> list[Trace]:
    """Shades where each row of the layer wins, in its class's colour, and draws the borders."""
    won = [
        (k, corners.round(3))
        for k, corners in zip(classes, layer.regions(reach), strict=True)
        if len(corners)
    ]
    return [
        *(patches([tuple(corners.T)], theme.class_colour(k), opacity=0.15) for k, corners in won),
        lines([tuple(np.vstack([corners, corners[:1]]).T) for _, corners in won], theme.MUTED, 1.5),
    ]


def class_points(
    label: int, points: np.ndarray, size: int = 8, opacity: float = 0.8, name: str = ""
) -> Trace:
    marker = {"color": theme.class_colour(label), "symbol": theme.symbol(label), "size": size}
    x, y = points.astype(float).round(2).T
    return dots(x, y, marker | {"opacity": opacity}, **({"name": literal(name)} if name else {}))


def means_and_ellipses(means: np.ndarray, covariance: np.ndarray, classes: np.ndarray) -> list[Trace]:
    outline = ellipse(covariance, corners=25)
    marker = {
        "color": [theme.class_colour(k) for k in classes],
        "symbol": [theme.symbol(k) for k in classes],
        "size": 17,
        "opacity": 1,
        "line": {"color": theme.INK, "width": 2.5},
    }
    rings = lines([(mean + outline).T for mean in means], theme.INK, 1.5)
    rings["line"]["shape"] = "spline"
    return [rings, dots(means[:, 0].round(3), means[:, 1].round(3), marker)]
