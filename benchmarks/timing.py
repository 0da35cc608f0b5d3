"""Processor time, taken so that a busy moment slows every contestant alike."""

from collections.abc import Callable
from time import process_time


def seconds(work: Callable[[], object]) -> float:
    start = process_time()
    work()
    return process_time() - start


def best_times(repeats: int, *contestants: Callable[[], object]) -> list[float]:
    """They take turns, and each keeps its best time."""
    rounds = [[seconds(work) for work in contestants] for _ in range(repeats)]
    return [min(column) for column in zip(*rounds, strict=True)]
