"""The bundled tables, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coursepkg.arrays import Array, require_choice

DATA = Path(__file__).with_name("data")


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    """Inputs X, (m, n), and targets y, (m,). Class labels are positions in `classes`.

    `data["a"]` is one named column, (m,), and `data["a", "b"]` is several, (m, 2).
    """

    X: Array
    y: NDArray[Any]
    features: tuple[str, ...]
    target: str
    classes: tuple[str, ...] = ()

    def __getitem__(self, names: str | Sequence[str]) -> Array:
        if isinstance(names, str):
            require_choice("The column", names, self.features)
            return self.X[:, self.features.index(names)].copy()
        return np.column_stack([self[name] for name in names])

    def __repr__(self) -> str:
        return f"<{len(self.X)} examples of {self.target}, from {', '.join(self.features)}>"


def auto_mpg() -> Dataset:
    """392 cars of 1970-1982. The target is city fuel consumption in litres per 100 km."""
    return _read_dataset("auto_mpg.csv")


def ames_housing() -> Dataset:
    """2,930 house sales in Ames, Iowa. Areas are in m², prices in thousands of dollars."""
    return _read_dataset("ames_housing.csv")


def breast_cancer() -> Dataset:
    """569 biopsies, with 30 measurements of cell nuclei each. Class 1 is malignant."""
    return _read_dataset("breast_cancer.csv", labelled=True)


def concrete() -> Dataset:
    """1,030 concrete samples: ingredients in kg per m³, age in days, and strength in MPa."""
    return _read_dataset("concrete.csv")


def engel() -> Dataset:
    """The yearly income of 235 Belgian households in the 1850s, and what they spent on food."""
    return _read_dataset("engel.csv")


def penguins() -> Dataset:
    """342 penguins of three species, with four body measurements each."""
    return _read_dataset("penguins.csv", labelled=True)


def _read_dataset(name: str, labelled: bool = False) -> Dataset:
    """Read a table whose last column is the target."""
    cells = np.loadtxt(DATA / name, delimiter=",", dtype=str)
    *features, target = cells[0].tolist()
    X, last = cells[1:, :-1].astype(float), cells[1:, -1]
    if not labelled:
        return Dataset(X, last.astype(float), tuple(features), target)
    classes, y = np.unique(last, return_inverse=True)
    return Dataset(X, y, tuple(features), target, tuple(classes.tolist()))
