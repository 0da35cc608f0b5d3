"""The one training loop. A method says what to minimise; an experiment looks in at each moment."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

import torch
from torch import Tensor

from engine.continual.plain_sgd import PlainSgd
from engine.continual.settings import SplitSettings
from engine.continual.tasks import TaskData
from engine.devices import private_generator
from engine.errors import Diverged
from engine.experiment import Context

OPTIMIZERS: dict[str, Any] = {
    "sgd": PlainSgd,
    "adam": torch.optim.Adam,
    "fused-adam": partial(torch.optim.Adam, fused=True),  # the same steps in one kernel, up to rounding
    "rmsprop": torch.optim.RMSprop,
}
DIVERGED_LOSS = 1e3  # a blown-up ReLU network often dies back to a finite loss, so NaN alone is too late


@dataclass(frozen=True)
class Batch:
    x: Tensor
    y: Tensor
    index: int  # within its epoch
    count: int  # batches in an epoch


@dataclass(frozen=True)
class Moment:
    """A point in training at which the loop pauses to be looked at."""

    task: int
    done: float  # share of the task's steps taken, from 0 to 1
    step: int  # steps taken on this task

    @property
    def time(self) -> float:
        """Tasks learned so far: the horizontal axis of a training curve."""
        return self.task + self.done


class Method(ABC):
    """A way of learning tasks in turn. The hooks are listed in the order that the loop calls them."""

    def before_task(self, task: TaskData) -> None:
        """Grow, copy or freeze parts of the model."""

    def training_set(self, task: TaskData) -> tuple[Tensor, Tensor]:
        return task.x, task.y

    @abstractmethod
    def parameters(self, task: TaskData) -> Iterable[Tensor]:
        """What this task may change."""

    @abstractmethod
    def loss(self, task: TaskData, batch: Batch) -> Tensor: ...

    def before_update(self, task: TaskData, batch: Batch) -> None:
        """Edit the gradients."""

    def after_update(self, task: TaskData) -> None:
        """Edit the parameters."""

    def after_task(self, task: TaskData) -> None:
        """Keep what later tasks will need."""

    @abstractmethod
    def logits(self, x: Tensor, task: TaskData) -> Tensor:
        """Outputs for every class, (n, classes). A method that needs no task label ignores `task`."""


def train(
    method: Method,
    tasks: Sequence[TaskData],
    settings: SplitSettings,
    context: Context,
    optimizer: str = "sgd",
    moments: int = 6,
) -> Iterator[Moment]:
    """Learn the tasks in turn, pausing at the start of each and then up to `moments` times.

    A task's last pause comes after `after_task`, with `done` equal to 1.
    """
    shuffler = private_generator(settings.seed, f"batches from task {tasks[0].index}")
    for position, task in enumerate(tasks):
        method.before_task(task)
        x, y = method.training_set(task)
        parameters = list(method.parameters(task))
        stepper = OPTIMIZERS[optimizer](parameters, lr=settings.lr)  # new, so no old momentum moves a weight
        steps = settings.epochs * ceil(len(y) / settings.batch_size)
        # Most of the change comes in a task's first steps, so the pauses crowd there.
        pauses = {ceil(steps * (k / moments) ** 2) for k in range(1, moments + 1)}
        worst_loss = x.new_zeros(())
        yield Moment(task.index, 0.0, 0)

        for step, batch in enumerate(batches(x, y, settings.epochs, settings.batch_size, shuffler), start=1):
            loss = method.loss(task, batch)
            stepper.zero_grad()
            loss.backward()
            method.before_update(task, batch)
            stepper.step()
            method.after_update(task)

            worst_loss = torch.maximum(worst_loss, loss.detach())
            if step % 16 == 1:
                context.progress((position + step / steps) / len(tasks), f"Learning task {task.index + 1}")
            if step in pauses:
                check_stable(worst_loss, parameters, settings.lr)
                if step == steps:
                    method.after_task(task)
                yield Moment(task.index, step / steps, step)


def batches(x: Tensor, y: Tensor, epochs: int, size: int, shuffler: torch.Generator) -> Iterator[Batch]:
    for _ in range(epochs):
        order = torch.randperm(len(y), generator=shuffler, device="cpu").to(x.device).split(size)
        for index, rows in enumerate(order):
            yield Batch(x.index_select(0, rows), y.index_select(0, rows), index, len(order))


def check_stable(worst_loss: Tensor, parameters: Iterable[Tensor], lr: float) -> None:
    sums = torch.stack([parameter.detach().sum() for parameter in parameters])
    if not (worst_loss < DIVERGED_LOSS and sums.isfinite().all()):
        raise Diverged(lr)
