"""What a method that learns only the last layer is given: a stream as backbone features, or as pixels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from engine.continual import backbone
from engine.continual.settings import StreamSettings
from engine.continual.tasks import TaskData
from engine.data import images
from engine.data.streams import Stream
from engine.devices import to_tensor
from engine.errors import BadSetting
from engine.settings import About

FEATURES = {"backbone": "Backbone", "pixels": "Pixels"}
LEAKS = (
    "each embedded backbone was trained on one of the two data sets that a mixed stream holds, "
    "so it has seen the future. Use features=pixels, or another stream."
)


class FeatureSettings(StreamSettings):
    """Learning a last layer on top of features."""

    hidden: ClassVar[int] = 0  # type: ignore[misc]  # there are no hidden layers, so this is no setting

    features: Annotated[
        str,
        About(
            "Features",
            "A small CNN pretrained on other data, or the pixels themselves. "
            "The mixed stream needs pixels, since each CNN has seen a part of it.",
            choices=FEATURES,
        ),
    ] = "backbone"

    def check(self) -> None:
        super().check()
        if self.stream == "mixed" and self.features == "backbone":
            raise BadSetting("stream", LEAKS)

    def offers(self) -> Mapping[str, Mapping[Any, str]]:
        offered = dict(super().offers())
        if self.features == "backbone":
            offered["stream"] = {k: v for k, v in self.about("stream").choices.items() if k != "mixed"}
        if self.stream == "mixed":
            offered["features"] = {k: v for k, v in FEATURES.items() if k != "backbone"}
        return offered

    def width(self) -> int:
        """How many features an image has."""
        return backbone.FEATURES if self.features == "backbone" else images.DATASETS[self.dataset].pixels

    def cost(self) -> float:
        """Of the features alone."""
        return 0.1 + self.examples() * (7e-5 if self.features == "backbone" else 1e-8 * self.width())


@dataclass(frozen=True)
class Extractor:
    extract: Callable[[np.ndarray], np.ndarray]  # uint8 images -> (n, features)
    stored_bytes: int = 0


def extractor(settings: FeatureSettings, stream: Stream, device: str) -> Extractor:
    """The one place that knows what each choice of `features` means."""
    if settings.features == "pixels":
        return Extractor(lambda pictures: pictures.reshape(len(pictures), -1).astype(np.float32))
    if stream.class_names != images.load(settings.dataset).class_names:  # a caller's own, mixed stream
        raise BadSetting("features", LEAKS)
    source = backbone.source_for(settings.dataset)
    size = sum(weight.nbytes for weight in backbone.pretrained(source, "cpu").parameters())
    return Extractor(lambda pictures: backbone.features(pictures, source, device), size)


def typical_size(stream: Stream, features: Extractor) -> float:
    """The root mean square of the first task's features: a learner has not seen the others yet."""
    return float(np.sqrt(np.square(features.extract(stream.tasks[0].train.images)).mean())) or 1.0


def encoded(stream: Stream, features: Extractor, device: str, scale: float | None = None) -> list[TaskData]:
    """The tasks with features in place of images, all divided by one number so that they are about 1."""
    scale = scale or typical_size(stream, features)
    old = np.zeros(len(stream.class_names), bool)
    tasks = []
    for index, task in enumerate(stream.tasks):
        own = np.isin(np.arange(len(old)), task.classes)
        x, x_test = (features.extract(part.images) / scale for part in (task.train, task.test))
        arrays = (x, task.train.labels, x_test, task.test.labels, own, old)
        tasks.append(TaskData(index, *(to_tensor(array, device) for array in arrays)))
        old = old | own
    return tasks
