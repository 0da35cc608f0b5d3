"""Attention on a small matrix of scores that a person can edit and check with a calculator."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.transformer.tracing.stages import Stages, from_scores

WORDS = ("[BEGIN]", "John", "kicked", "the")
VALUES = ((1, 0), (0, 1), (-1, 0), (0, -1))  # points in a plane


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
    """The stages for (T, T) scores, with the first T of VALUES."""
    matrix = np.array(scores, float)
    return from_scores(matrix, np.array(VALUES[: len(matrix)]), mask)


def depends_on_later_scores(scores: ArrayLike, mask: str) -> np.ndarray:
    """For each row, whether its probabilities move when only its scores for later tokens do."""
    past = np.array(scores, float)
    future = np.triu(np.ones(past.shape, bool), 1)
    best = np.where(future, -np.inf, past).max(axis=1, keepdims=True)  # nearby, softmax is not saturated
    low, high = (from_scores(np.where(future, best + by, past), np.eye(len(past)), mask) for by in (-1, 1))
    return (low.probabilities != high.probabilities).any(axis=1)
