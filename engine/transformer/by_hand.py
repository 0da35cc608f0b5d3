"""Attention on a small matrix of scores that a person can edit and check with a calculator."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import BadSetting
from engine.transformer.stages import Stages, from_scores

WORDS = ("[BEGIN]", "John", "kicked", "the", "ball", "over", "a", "wall")
VALUES = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))  # points in a plane
MAX_SCORE = 1000


@dataclass(frozen=True)
class Preset:
    title: str
    scores: tuple[tuple[float, ...], ...]


PRESETS = {
    "lecture": Preset("The lecture's", ((10, -2, 6, 3), (0, 7, 2, -4), (-3, 4, 5, -8), (2, 1, 7, 6))),
    # Each query scores the next token highest. The past scores below 0, so writing 0 leaks as well.
    "leaky": Preset(
        "Each word wants the next", ((-2, 4, 1, 0), (-3, -1, 4, 1), (-4, -2, -1, 4), (-3, -1, 0, 1))
    ),
}


def attend_by_hand(scores: ArrayLike, mask: str) -> Stages:
    """The stages for (T, T) scores. Its tokens are the first T of WORDS, with the first T of VALUES."""
    checked = checked_scores(scores)
    return from_scores(checked, np.array(VALUES[: len(checked)]), mask)


def depends_on_later_scores(scores: ArrayLike, mask: str) -> np.ndarray:
    """For each row, whether its probabilities move when only its scores for later tokens do."""
    past = checked_scores(scores)
    future = np.triu(np.ones(past.shape, bool), 1)
    best = np.where(future, -np.inf, past).max(axis=1, keepdims=True)  # nearby, softmax is not saturated
    low, high = (from_scores(np.where(future, best + by, past), np.eye(len(past)), mask) for by in (-1, 1))
    return (low.probabilities != high.probabilities).any(axis=1)


def checked_scores(scores: ArrayLike) -> np.ndarray:
    try:
        matrix = np.array(scores, dtype=float)
    except (TypeError, ValueError):
        raise BadSetting("scores", "must be rows of numbers, all of one length.") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not 2 <= len(matrix) <= len(WORDS):
        shape = " × ".join(map(str, matrix.shape)) or "one number"
        raise BadSetting("scores", f"must be a square of 2 to {len(WORDS)} rows, not {shape}.")
    for row, column in np.argwhere(~(np.abs(matrix) <= MAX_SCORE)):  # NaN fails every comparison
        where = f"row {row + 1}, column {column + 1}"
        raise BadSetting("scores", f"{where} must be a number from -{MAX_SCORE} to {MAX_SCORE}.")
    return matrix
