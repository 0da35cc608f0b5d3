"""What is kept of a Piggyback run: glimpses of the scores in training, and each task's last scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from engine.continual import backbone
from engine.continual.loop import Moment
from engine.continual.masked_network import MaskedNetwork
from engine.continual.piggyback import Piggyback, binary_mask
from engine.continual.tasks import TaskData
from engine.data.images import Examples
from engine.devices import to_numpy, to_tensor

SAMPLE = (16, 12)  # filters, and weights of each


def sample(layer: np.ndarray) -> np.ndarray:
    """An even spread of a layer's entries, with a filter in each row."""
    rows = layer.reshape(len(layer), -1)
    spread = (np.linspace(0, n - 1, k).astype(int) for n, k in zip(rows.shape, SAMPLE, strict=True))
    return rows[np.ix_(*spread)]


@dataclass(frozen=True)
class Snapshot:
    moment: Moment
    scores: np.ndarray  # (layers, *SAMPLE) of the task in training
    mask: np.ndarray  # the same entries
    off: np.ndarray  # (layers,) how many bits are 0


@dataclass(frozen=True)
class Flips:
    """One task's mask at every step, from step 0."""

    off: np.ndarray  # (steps + 1, layers) how many bits are 0
    went_off: np.ndarray  # (steps + 1,) how many changed from 1 to 0 in this step
    came_on: np.ndarray

    def first(self) -> int | None:
        """The first step in which any bit flipped."""
        return next(iter(np.flatnonzero(self.went_off + self.came_on).tolist()), None)


class RecordedPiggyback(Piggyback):
    def __init__(self, network: MaskedNetwork, threshold: float) -> None:
        super().__init__(network, threshold)
        self.flips: list[Flips] = []

    def before_task(self, task: TaskData) -> None:
        super().before_task(task)
        self.counts: list[torch.Tensor] = []
        self.previous: torch.Tensor | None = None
        self.after_update(task)

    @torch.no_grad()
    def after_update(self, task: TaskData) -> None:
        masks = self.masks(task.index)
        bits = torch.cat([mask.flatten() for mask in masks])
        change = bits - (bits if self.previous is None else self.previous)
        off = [mask.numel() - mask.sum() for mask in masks]
        self.counts.append(torch.stack([*off, (-change).relu().sum(), change.relu().sum()]))
        self.previous = bits

    def after_task(self, task: TaskData) -> None:
        counts = to_numpy(torch.stack(self.counts)).astype(int)
        self.flips.append(Flips(counts[:, :-2], counts[:, -2], counts[:, -1]))

    def look(self, moment: Moment) -> Snapshot:
        scores, masks = self.scores[moment.task], [to_numpy(mask) for mask in self.masks(moment.task)]
        glimpses = np.array([sample(to_numpy(layer)) for layer in scores])
        off = np.array([(mask == 0).sum() for mask in masks])
        return Snapshot(moment, glimpses, np.array([sample(mask) for mask in masks], np.uint8), off)


@dataclass(frozen=True)
class TrainedTask:
    """Enough to cut a task's scores at another threshold, and test the outcome."""

    source: str  # which backbone
    scores: list[np.ndarray]  # by layer
    head_weight: np.ndarray  # (the task's classes, features)
    head_bias: np.ndarray
    test: Examples  # some test images, labelled by their row of the head

    def all_scores(self) -> np.ndarray:
        return np.concatenate([layer.ravel() for layer in self.scores])

    def kept_at(self, thresholds: Sequence[float]) -> np.ndarray:
        """The share of the weights that each threshold keeps."""
        scores = to_tensor(self.all_scores())
        return np.array([float(binary_mask(scores, threshold).mean()) for threshold in thresholds])

    @torch.no_grad()
    def accuracy_at(self, thresholds: Sequence[float]) -> np.ndarray:
        """With the task label given, and the head as it was trained."""
        body = backbone.pretrained(self.source, "cpu")
        network = MaskedNetwork(body, backbone.FEATURES, classes=0, tasks=0)
        x, accuracy = backbone.as_input(self.test.images, "cpu"), []
        for threshold in thresholds:
            masks = [binary_mask(to_tensor(scores), threshold) for scores in self.scores]
            logits = to_numpy(network.features(x, masks)) @ self.head_weight.T + self.head_bias
            accuracy.append(np.mean(logits.argmax(axis=1) == self.test.labels))
        return np.array(accuracy)
