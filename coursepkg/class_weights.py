"""Class weights, for the classification losses and `LogisticRegression`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from coursepkg.arrays import Array, require_range

ClassWeight = Literal["balanced"] | Mapping[Any, float] | Sequence[float] | None


def compute_class_weights(class_weight: ClassWeight, classes: list[Any], counts: Array) -> Array:
    """Return a weight for each of `classes`, which occur `counts` times.

    "balanced" gives every class that occurs the same total weight, and the examples a mean weight
    of 1. A mapping gives weights by label, with 1 for the others. A sequence gives them in order.
    """
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        return counts.sum() / np.count_nonzero(counts) / np.where(counts > 0, counts, np.inf)
    if isinstance(class_weight, Mapping):
        if unknown := [label for label in class_weight if label not in classes]:
            raise ValueError(f"class_weight has the labels {unknown}; the classes are {classes}.")
        class_weight = [class_weight.get(label, 1.0) for label in classes]
    if np.shape(class_weight) != (len(classes),):
        raise ValueError(
            f'class_weight must be "balanced", a dictionary by label, or {len(classes)} numbers, '
            f"got {class_weight!r}."
        )
    return np.array([require_range("Each class_weight", w, above=0) for w in class_weight])
