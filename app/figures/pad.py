"""A small image that the viewer draws on. Its pixels are exactly what a model is then given."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np


@dataclass(frozen=True)
class Pad:
    start: np.ndarray  # uint8, (height, width) or (height, width, 3)
    image: np.ndarray

    @staticmethod
    def continuing(start: np.ndarray, sketch: str) -> "Pad":
        """`sketch` comes from the browser: the mark of the image drawn on, a colon, and the pixels."""
        mark, _, pixels = sketch.partition(":")
        if mark == _mark(start):
            with suppress(ValueError):
                return Pad(start, np.frombuffer(base64.b64decode(pixels), np.uint8).reshape(start.shape))
        return Pad(start, start)

    @property
    def drawn_on(self) -> bool:
        return not np.array_equal(self.start, self.image)

    def sent(self) -> dict[str, Any]:
        start, pixels = (base64.b64encode(image.tobytes()).decode() for image in (self.start, self.image))
        return {"shape": self.start.shape, "mark": _mark(self.start), "start": start, "pixels": pixels}


def _mark(image: np.ndarray) -> str:
    return str(crc32(image.tobytes()))
