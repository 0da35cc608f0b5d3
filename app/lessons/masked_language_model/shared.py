"""Looks and sentences that several views use."""

from app.figures import theme
from engine.transformer.masked.checkpoint import PASSES

CLASS_TITLES = ("Plot summary", "Review")
PALE = str(theme.AMOUNT[1][1])  # the encoder's colour, with less pretraining
DEEP = str(theme.AMOUNT[2][1])  # and with far more


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,g} {noun if count == 1 else plural or noun + 's'}"


def passes(length: str) -> str:
    return counted(PASSES[length], "pass", "passes")


def chance(probability: float) -> str:
    """A percentage that never rounds a small chance to nothing."""
    if probability < 0.0005:
        return "under 0.1%"
    return f"{probability:.1%}" if probability < 0.0995 else f"{probability:.0%}"
