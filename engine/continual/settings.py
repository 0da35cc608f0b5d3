"""Settings that continual-learning experiments share. A subclass restates one to change its default."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Annotated, Any

from engine.data import images, streams
from engine.data.full_images import FULL_SETS
from engine.data.streams import Stream
from engine.downloads import Download
from engine.errors import BadSetting
from engine.settings import About, Settings

CLASSES = 10
ALL = 10_000  # more images than any class has
MOST_SPLIT_TASKS = CLASSES // 2  # a task of one class would leave nothing to tell apart

Dataset = Annotated[
    str, About("Data", "The images to learn from.", choices={k: v.title for k, v in images.DATASETS.items()})
]
StreamKind = Annotated[str, About("Task stream", "How the data is made into tasks.", choices=streams.STREAMS)]
Tasks = Annotated[int, About("Tasks", "How many tasks arrive, one after another.", 2, 10, range(2, 11))]
Rotation = Annotated[
    float, About("Rotation", "Degrees between one task and the next.", 0, 180, (2, 5, 10, 20, 30, 45, 90))
]
TrainPerClass = Annotated[
    int,
    About(
        "Images a class",
        "Training images of each class in each task; all that there are, if the data has fewer.",
        low=5,
        high=ALL,
        stops=(20, 50, 100, 200, 300, 500, 1000, ALL),
        labels={ALL: "All"},
    ),
]
Epochs = Annotated[int, About("Epochs", "Passes over each task's data.", 1, 200, (1, 2, 3, 5, 10, 20))]
BatchSize = Annotated[int, About("Batch size", "Examples in one step.", 1, 4096, (16, 32, 64, 128, 256))]
LearningRate = Annotated[
    float,
    About(
        "Learning rate",
        "The size of each step. Adam needs a far smaller one than SGD.",
        low=1e-6,
        high=1000,
        stops=(0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.05, 0.1, 0.3, 1, 3),
    ),
]
Optimizer = Annotated[
    str, About("Optimiser", "Started afresh for each task.", choices={"sgd": "SGD", "adam": "Adam"})
]
Hidden = Annotated[
    int, About("Units a layer", "Width of both hidden layers.", 2, 2000, (16, 32, 64, 100, 128, 256, 400))
]
Memory = Annotated[
    int,
    About(
        "Memory",
        "Old examples kept for replay, in all, shared evenly among the classes.",
        low=0,
        high=60_000,
        stops=(0, 20, 50, 100, 200, 500, 1000, 2000),
    ),
]
ReplayMode = Annotated[
    str,
    About(
        "Replay",
        "Append the memory to the task's data, or add a batch from it to every step.",
        choices={"appended": "Appended", "balanced": "Balanced"},
    ),
]


class SplitSettings(Settings):
    """Training on a data set whose classes arrive a few at a time."""

    dataset: Dataset = "fashion"
    tasks: Tasks = 5
    train_per_class: TrainPerClass = 500
    epochs: Epochs = 3
    batch_size: BatchSize = 64
    lr: LearningRate = 0.05
    hidden: Hidden = 128

    def splits_classes(self) -> bool:
        return True

    def make_stream(self) -> Stream:
        return streams.split(images.load(self.dataset), self.tasks, self.train_per_class, self.seed)

    def downloads(self) -> Sequence[Download]:
        wanted = self.dataset in FULL_SETS and "dataset" not in self.unused()
        return [FULL_SETS[self.dataset]] if wanted else []

    def check(self) -> None:
        if self.splits_classes() and self.tasks > MOST_SPLIT_TASKS:
            reason = f"{CLASSES} classes split into at most {MOST_SPLIT_TASKS} tasks, not {self.tasks}."
            raise BadSetting("tasks", reason)

    def offers(self) -> Mapping[str, Mapping[Any, str]]:
        return {"tasks": {n: str(n) for n in range(2, MOST_SPLIT_TASKS + 1)}} if self.splits_classes() else {}

    def examples(self) -> int:
        """At most how many training examples the whole stream holds."""
        return CLASSES * min(self.train_per_class, images.DATASETS[self.dataset].train_per_class)

    def cost(self) -> float:
        """For a plain two-layer network. A method scales this by the extra work in its step."""
        weights = self.hidden * (images.DATASETS[self.dataset].pixels + self.hidden)
        steps = self.epochs * ceil(self.examples() / self.batch_size)
        return 0.1 + 1.5e-6 * weights + steps * (2e-4 + weights * (1e-9 + 4e-11 * self.batch_size))


class StreamSettings(SplitSettings):
    """Training on any of the task streams."""

    stream: StreamKind = "split"
    rotation: Rotation = 30.0

    def splits_classes(self) -> bool:
        return self.stream == "split"

    def make_stream(self) -> Stream:
        if self.stream == "mixed":
            return streams.mixed(self.train_per_class, self.seed)
        shared = (images.load(self.dataset), self.tasks, self.train_per_class, self.seed)
        if self.stream == "rotated":
            return streams.rotated(*shared, self.rotation)
        return streams.permuted(*shared) if self.stream == "permuted" else streams.split(*shared)

    def unused(self) -> set[str]:
        fixed = {"dataset", "tasks"} if self.stream == "mixed" else set()
        return fixed if self.stream == "rotated" else fixed | {"rotation"}

    def examples(self) -> int:
        return super().examples() * {"split": 1, "mixed": 2}.get(self.stream, self.tasks)
