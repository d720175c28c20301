"""All of a model's parameters as one vector, so that an optimizer updates them in one operation."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from coursepkg.arrays import Array
from coursepkg.nn.layer import is_penalized


class Slot(NamedTuple):
    """One named array of a layer, as views of the two flat vectors."""

    owner: Any
    name: str
    value: Array
    grad: Array


class Parameters:
    """Moves the trainable arrays of the unfrozen layers into one vector, and leaves views of it.

    Copying or pickling a model detaches such views, so every `fit` creates a new one.

    Attributes
    ----------
    values, grads : the parameters and their gradients, flat.
    weights, weight_grads : the leading part of each, which is what penalties act on.
    """

    def __init__(self, owners: Iterable[Any], dtype: DTypeLike) -> None:
        self.owners = list(owners)
        self.layout = self.compute_layout()
        sizes = [math.prod(shape) for *_, shape in self.layout]
        self.values: Array = np.empty(sum(sizes), dtype)
        self.grads: Array = np.zeros(sum(sizes), dtype)
        self.slots: list[Slot] = []
        stop = weight_count = 0
        for (index, name, shape), size in zip(self.layout, sizes, strict=True):
            part = slice(stop, stop := stop + size)
            value, grad = self.values[part].reshape(shape), self.grads[part].reshape(shape)
            self.slots.append(Slot(self.owners[index], name, value, grad))
            weight_count = stop if is_penalized(self.owners[index], name) else weight_count
        self.weights, self.weight_grads = self.values[:weight_count], self.grads[:weight_count]
        self._gradient_sources = [(s.owner, f"grad_{s.name}", s.grad) for s in self.slots]
        self.bind_values()

    def compute_layout(self) -> list[tuple[int, str, tuple[int, ...]]]:
        """List the owner's index, the name and the shape of each array, the penalized first."""
        entries = [
            (index, name, np.shape(getattr(owner, name)))
            for index, owner in enumerate(self.owners)
            for name in owner.trainable
            if not getattr(owner, "_frozen", False)
        ]
        return sorted(entries, key=lambda entry: not is_penalized(self.owners[entry[0]], entry[1]))

    def bind_values(self) -> None:
        """Copy in any array that has been assigned to a layer, and restore the view."""
        for owner, name, value, _ in self.slots:
            if getattr(owner, name) is not value:
                value[...] = getattr(owner, name)
                setattr(owner, name, value)

    def gather_gradients(self) -> None:
        """Copy in the gradients that the backward pass has stored in the layers."""
        for owner, name, grad in self._gradient_sources:
            grad[...] = getattr(owner, name)

    def grad_of(self, owner: Any, name: str) -> Array:
        """Return the view of `grads` for one array or, if that is frozen, a scratch array."""
        grad = next((s.grad for s in self.slots if s.owner is owner and s.name == name), None)
        return np.zeros_like(getattr(owner, name)) if grad is None else grad
