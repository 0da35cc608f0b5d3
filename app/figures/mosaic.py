"""Rows of small images or matrices as one trace. Tile k of row r is centred on x = k, y = r."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.figures.basics import heatmap, picture
from app.figures.panel import Trace


def _tiled(rows: Sequence[np.ndarray], empty: float, kind: type) -> tuple[np.ndarray, dict[str, float]]:
    side = rows[0].shape[1]
    pitch = side + max(1, side // 12)
    sheet = np.full((len(rows) * pitch, max(map(len, rows)) * pitch, *rows[0].shape[3:]), empty, kind)
    for r, row in enumerate(rows):
        for k, tile in enumerate(row):
            sheet[r * pitch : r * pitch + side, k * pitch : k * pitch + side] = tile
    first = -(side - 1) / 2 / pitch
    return sheet, {"x0": first, "y0": first, "dx": 1 / pitch, "dy": 1 / pitch}


def mosaic(rows: Sequence[np.ndarray]) -> Trace:
    """Square uint8 images, grey or colour, with see-through gaps. A row may be short or empty."""
    layered = [row[..., None] if row.ndim == 3 else row for row in rows]
    opaque = [np.concatenate([row, np.full_like(row[..., :1], 255)], axis=-1) for row in layered]
    sheet, place = _tiled(opaque, 0, np.uint8)
    return picture(sheet, **place)


def heat_mosaic(rows: Sequence[np.ndarray], low: float, high: float, **more: Any) -> Trace:
    """Square matrices on one colour scale."""
    sheet, place = _tiled(rows, np.nan, np.float32)
    return heatmap(sheet, low, high, **place, **more)
