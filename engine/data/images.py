"""Labelled image sets, each with a fixed split into training and test images."""

from dataclasses import dataclass
from functools import cache

import numpy as np

import assets

DATASETS = {"fashion": "Fashion-MNIST", "mnist": "MNIST digits", "digits": "8×8 digits"}
DIGIT_NAMES = tuple("0123456789")
FASHION_NAMES = (
    "T-shirt",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Boot",
)


@dataclass(frozen=True)
class Examples:
    images: np.ndarray  # uint8, (n, height, width) or (n, height, width, 3)
    labels: np.ndarray  # (n,)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(self.images[rows], self.labels[rows])

    def first_of_each_class(self, count: int) -> np.ndarray:
        """Rows of the first `count` examples of every class, class by class."""
        return np.concatenate([np.flatnonzero(self.labels == k)[:count] for k in np.unique(self.labels)])

    @staticmethod
    def joined(parts: "list[Examples]") -> "Examples":
        return Examples(np.concatenate([p.images for p in parts]), np.concatenate([p.labels for p in parts]))


@dataclass(frozen=True)
class ImageSet:
    class_names: tuple[str, ...]
    train: Examples
    test: Examples


@cache
def load(name: str) -> ImageSet:
    if name == "digits":
        return _small_digits()
    with np.load(assets.FOLDER / "images" / f"{name}.npz") as stored:
        train, test = (
            Examples(stored[f"{part}_images"], stored[f"{part}_labels"].astype(np.int64))
            for part in ("train", "test")
        )
    return ImageSet(FASHION_NAMES if name == "fashion" else DIGIT_NAMES, train, test)


def _small_digits() -> ImageSet:
    from sklearn.datasets import load_digits  # a second to import, and seldom needed

    digits = load_digits()
    everything = Examples((digits.images * 255 / 16).round().astype(np.uint8), digits.target)
    held_out = np.zeros(len(everything), bool)
    held_out[everything.first_of_each_class(40)] = True
    return ImageSet(DIGIT_NAMES, everything[~held_out], everything[held_out])
