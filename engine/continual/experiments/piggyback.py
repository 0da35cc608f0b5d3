"""The `piggyback` experiment: learn a mask a task, beside a head alone and full fine-tuning."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil
from typing import Annotated, Any

import numpy as np
import torch

from engine.continual import backbone, scores
from engine.continual.experiments.piggyback_records import (
    Flips,
    RecordedPiggyback,
    Snapshot,
    TrainedTask,
    sample,
)
from engine.continual.loop import Method, train
from engine.continual.masked_network import (
    SECONDS_AN_IMAGE,
    MaskedNetwork,
    for_cnn,
    head_bytes,
    refuse_mixed,
    tested,
)
from engine.continual.networks import state_bytes
from engine.continual.piggyback import Piggyback
from engine.continual.piggyback_rivals import fine_tuning, head_only
from engine.continual.settings import BatchSize, Epochs, LearningRate, StreamSettings, TrainPerClass
from engine.continual.tasks import TaskData
from engine.data.image_settings import Dataset
from engine.data.images import Examples
from engine.data.streams import Stream, Task
from engine.devices import to_numpy, to_tensor
from engine.experiment import Context, Experiment, Result
from engine.settings import About

KEPT_TEST_IMAGES = 200  # of each task, for trying other thresholds
THRESHOLDS = (0.0, 0.0025, 0.005, 0.0075, 0.01, 0.0125, 0.015)
PATIENCE = 10  # times the epochs, for a head that is given time to finish learning


class PiggybackSettings(StreamSettings):
    experiment = "piggyback"

    threshold: Annotated[
        float,
        About(
            "Threshold",
            "A weight is kept while its score is at least this. Every score starts at 0.01.",
            low=-1,
            high=1,
            stops=THRESHOLDS,
        ),
    ] = 0.005
    rivals: Annotated[
        bool, About("More rivals", "Also fine-tune a copy of the backbone, and train a head for far longer.")
    ] = False
    dataset: Dataset = "mnist"
    train_per_class: TrainPerClass = 500
    epochs: Epochs = 1
    batch_size: BatchSize = 16
    lr: LearningRate = 0.0003

    def check(self) -> None:
        super().check()
        refuse_mixed(self.stream)

    def unused(self) -> set[str]:
        return super().unused() | {"hidden"}

    def offers(self) -> Mapping[str, Mapping[Any, str]]:
        return {**super().offers(), "stream": self.streams_offered("mixed")}

    def training_cost(self) -> float:
        seen, steps = self.epochs * self.examples(), self.epochs * self.examples() / self.batch_size
        masks = 2e-4 * seen + 1.5e-3 * steps + SECONDS_AN_IMAGE * (self.examples() + tested(self, more=1))
        return 0.1 + masks + self.rivals * (2e-4 * seen + (1e-3 + 3e-4 * PATIENCE) * steps)


@dataclass(frozen=True)
class Way:
    """One way to adapt the backbone to each task."""

    accuracy: np.ndarray  # (tasks,) with the task label given
    bytes_a_task: float  # on average, beyond the one shared backbone


@dataclass(frozen=True)
class PiggybackResult(Result):
    task_names: list[str]
    weights: np.ndarray  # (layers, *SAMPLE) of the fixed backbone
    sizes: np.ndarray  # (layers,) how many weights each has
    snapshots: list[Snapshot]
    flips: list[Flips]  # by task
    trained: list[TrainedTask]
    ways: dict[str, Way]  # "piggyback" and "head"; with more rivals, "patient head" and "fine-tuned" too


def prepare(settings: PiggybackSettings, stream: Stream, device: str) -> tuple[MaskedNetwork, list[TaskData]]:
    body = backbone.pretrained(backbone.source_for(settings.dataset), device)
    with torch.device(device):
        network = MaskedNetwork(body, backbone.FEATURES, len(stream.class_names), len(stream.tasks))
    return network, for_cnn(stream, device)


def mask_bytes(network: MaskedNetwork) -> int:
    """One bit a weight. The real scores are thrown away once the task is learned."""
    return ceil(sum(weight.numel() for weight in network.weights.values()) / 8)


def report(settings: PiggybackSettings, stream: Stream, context: Context) -> scores.Report:
    network, tasks = prepare(settings, stream, context.device)
    method = Piggyback(network, settings.threshold)
    grid = [
        scores.accuracy_by_task(method, tasks, moment.task, task_given=True)
        for moment in train(method, tasks, settings, context, "adam", moments=1)
        if moment.done == 1
    ]
    added = sum(mask_bytes(network) + head_bytes(network, task) for task in tasks)
    return scores.Report(None, np.array(grid), state_bytes(network.body) + added)


def run(settings: PiggybackSettings, context: Context) -> PiggybackResult:
    stream, source = settings.make_stream(), backbone.source_for(settings.dataset)
    network, tasks = prepare(settings, stream, context.device)
    heads = float(np.mean([head_bytes(network, task) for task in tasks]))

    def rival(method: Method, data: list[TaskData], part: Context, extra: int = 0, patience: int = 1) -> Way:
        """Before the masks train, so that every way starts from the same heads."""
        longer = settings.model_copy(update={"epochs": patience * settings.epochs})
        list(train(method, data, longer, part, "adam", moments=1))
        return Way(scores.accuracy_by_task(method, data, len(data) - 1, task_given=True), heads + extra)

    featured = [
        _as_features(*pair, settings.dataset, context.device)
        for pair in zip(tasks, stream.tasks, strict=True)
    ]
    ways = {"head": rival(head_only(network), featured, context.part(0, 0.1))}
    begun = 0.6 if settings.rivals else 0.1
    if settings.rivals:
        ways["patient head"] = rival(head_only(network), featured, context.part(0.1, 0.3), patience=PATIENCE)
        copy = state_bytes(network.body)
        ways["fine-tuned"] = rival(fine_tuning(network), tasks, context.part(0.3, begun), copy)

    method, snapshots, rows = RecordedPiggyback(network, settings.threshold), [], []
    for moment in train(method, tasks, settings, context.part(begun, 1), "adam", moments=8):
        snapshots.append(method.look(moment))
        if moment.done == 1:
            rows.append(scores.accuracy_by_task(method, tasks, moment.task, task_given=True))
    grid, weights = np.array(rows), [to_numpy(weight) for weight in network.weights.values()]
    return PiggybackResult(
        metrics={
            "accuracy_task_given": float(grid[-1].mean()),
            "forgetting": scores.forgetting(grid),
            "accuracy_head_only": float(ways["head"].accuracy.mean()),
        },
        task_names=[task.name for task in stream.tasks],
        weights=np.array([sample(weight) for weight in weights]),
        sizes=np.array([weight.size for weight in weights]),
        snapshots=snapshots,
        flips=method.flips,
        trained=[_kept(method, index, task, source) for index, task in enumerate(stream.tasks)],
        ways=ways | {"piggyback": Way(grid[-1], heads + mask_bytes(network))},
    )


def _as_features(data: TaskData, task: Task, dataset: str, device: str) -> TaskData:
    source, kept = backbone.source_for(dataset), backbone.kept_for(dataset)
    x, x_test = (
        to_tensor(backbone.features(p.images, source, device, kept), device) for p in (task.train, task.test)
    )
    return replace(data, x=x, x_test=x_test)


def _kept(method: Piggyback, index: int, task: Task, source: str) -> TrainedTask:
    head, rows = method.network.heads[index], list(task.classes)
    test = task.test[task.test.first_of_each_class(KEPT_TEST_IMAGES // len(rows))]
    weight, bias = (to_numpy(parameter)[rows] for parameter in head.parameters())
    layers = [to_numpy(layer) for layer in method.scores[index]]
    return TrainedTask(
        source, layers, weight, bias, Examples(test.images, np.searchsorted(rows, test.labels))
    )


EXPERIMENT = Experiment(PiggybackSettings, run)
