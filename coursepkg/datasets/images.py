"""The bundled images, as float32 arrays with pixels from 0 to 1."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coursepkg.arrays import Array, Integers
from coursepkg.datasets.tabular import DATA

DIGIT_READER = DATA / "digit_reader.npz"  # the trained network that lesson 04 takes apart


class Part(NamedTuple):
    """Images X, (N, 1, 28, 28) or flat (N, 784), and their labels y, (N,)."""

    X: Array
    y: Integers


@dataclass(frozen=True, repr=False)
class Images:
    """A fixed split into three parts, each in shuffled order."""

    train: Part
    val: Part
    test: Part
    classes: tuple[str, ...]

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(part.y):,}" for part in (self.train, self.val, self.test))
        return f"<{sizes} images for training, validation and test>"


def digits(*, flat: bool = False) -> Images:
    """5,000 handwritten digits from MNIST, split 3,000 / 1,000 / 1,000."""
    with np.load(DATA / "digits.npz") as file:
        return split_images(file["images"], file["labels"], (3000, 4000), tuple("0123456789"), flat)


def photograph() -> Array:
    """A grey photograph of a man with a camera, (256, 256)."""
    return np.load(DATA / "photograph.npy") / np.float32(255)


def split_images(
    pixels: Integers, labels: Integers, cuts: tuple[int, int], classes: tuple[str, ...], flat: bool
) -> Images:
    X = pixels.reshape((-1, 784) if flat else (-1, 1, 28, 28)) / np.float32(255)
    train, val, test = map(Part, np.split(X, cuts), np.split(labels.astype(int), cuts), strict=True)
    return Images(train, val, test, classes)
