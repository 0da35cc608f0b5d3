"""Labelled image sets, each with a fixed split into training and test images."""

from dataclasses import dataclass
from functools import cache

import numpy as np

import assets
from engine.data.full_images import FULL_SETS


@dataclass(frozen=True)
class Listing:
    """What is known of a set without loading it."""

    title: str
    pixels: int
    train_per_class: int  # on average


DATASETS = {
    "fashion": Listing("Fashion-MNIST", 784, 1000),
    "mnist": Listing("MNIST digits", 784, 400),
    "digits": Listing("8×8 digits", 64, 140),
    "fashion-full": Listing("Full Fashion-MNIST", 784, 6000),
    "mnist-full": Listing("Full MNIST", 784, 6000),
    "cifar10": Listing("CIFAR-10", 3072, 5000),
}
CIFAR_NAMES = ("Plane", "Car", "Bird", "Cat", "Deer", "Dog", "Frog", "Horse", "Ship", "Truck")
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
    names = {"fashion": FASHION_NAMES, "cifar10": CIFAR_NAMES}.get(name.removesuffix("-full"), DIGIT_NAMES)
    if name in FULL_SETS:
        return ImageSet(names, *(Examples(*part) for part in FULL_SETS[name].read()))
    with np.load(assets.FOLDER / "images" / f"{name}.npz") as stored:
        train, test = (
            Examples(stored[f"{part}_images"], stored[f"{part}_labels"].astype(np.int64))
            for part in ("train", "test")
        )
    return ImageSet(names, train, test)


def _small_digits() -> ImageSet:
    from sklearn.datasets import load_digits  # a second to import, and seldom needed

    digits = load_digits()
    everything = Examples((digits.images * 255 / 16).round().astype(np.uint8), digits.target)
    held_out = np.zeros(len(everything), bool)
    held_out[everything.first_of_each_class(40)] = True
    return ImageSet(DIGIT_NAMES, everything[~held_out], everything[held_out])
