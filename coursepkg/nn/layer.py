"""What every layer has in common. Subclass `Layer` to write your own."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from coursepkg.arrays import Array
from coursepkg.nn._layer_base import LayerBase, compute_checksum, find_sublayers

_BIAS_NAME = re.compile(r"(^|_)(b|beta|bias|biases)\d*($|_)")


class Layer(LayerBase):
    """One step of a network, with its forward pass and its backward pass.

    `forward` keeps what `backward` will need in `self.saved`. Neither may change its argument. A
    layer that learns lists the names of its arrays in `trainable`, and `backward` stores the
    gradient of each, say `W`, in `grad_W`:

        class Scale(nn.Layer):
            trainable = ("s",)

            def __init__(self, n):
                self.s = np.ones(n)

            def forward(self, a):
                self.saved = a
                return a * self.s

            def backward(self, grad):
                self.grad_s = (grad * self.saved).sum(axis=0)
                return grad * self.s

    Layers that you keep as attributes, alone or in lists or dictionaries, are trained with it.
    Whatever `__init__` creates is saved with it.

    Attributes
    ----------
    training : whether `fit` is training the layer. `self.rng` is then its source of randomness.
    penalized : the names of the arrays that penalties and weight decay act on. By default these
        are all of `trainable` but the biases, which are named like `b`, `b2`, `beta` or `bias`.
    frozen : set it to True to exclude the layer, and those inside it, from training.
    """

    trainable: tuple[str, ...] = ()
    penalized: tuple[str, ...] | None = None
    saved: Any = None
    rng: np.random.Generator | None = None

    def __init__(self) -> None:
        """Create the layer's arrays. A subclass need not call this."""

    def forward(self, a: Array) -> Array:
        """Return the outputs for a batch of inputs."""
        raise NotImplementedError(f"{type(self).__name__} has no forward method.")

    def backward(self, grad: Array) -> Array:
        """Turn the gradient with respect to the last outputs into that for their inputs."""
        raise NotImplementedError(f"{type(self).__name__} has no backward method.")

    def __call__(self, a: Any) -> Array:
        return self.forward(a)

    @property
    def training(self) -> bool:
        return self.rng is not None

    @property
    def frozen(self) -> bool:
        """A frozen layer keeps its parameters, and stays in evaluation mode during `fit`."""
        return self._frozen and all(layer._frozen for layer in self.walk())

    @frozen.setter
    def frozen(self, value: bool) -> None:
        for layer in self.walk():
            layer._frozen = bool(value)

    @property
    def n_parameters(self) -> int:
        return sum(np.size(getattr(part, name)) for part in self.walk() for name in part.trainable)

    def set_training(self, rng: np.random.Generator | None) -> None:
        """Switch to training mode with this generator or, given None, to evaluation mode."""
        for layer in self.walk():
            layer.rng, layer.saved = None if layer.frozen else rng, None

    def walk(self) -> Iterator[Layer]:
        """Yield this layer, then all those inside it."""
        pending, visited = [self], set()
        while pending:
            if id(layer := pending.pop()) in visited:
                raise ValueError(
                    f"The same {type(layer).__name__} object appears twice, and would overwrite "
                    "what it saved for the backward pass. Create a new one for each use."
                )
            visited.add(id(layer))
            yield layer
            pending += find_sublayers(layer)[::-1]

    def initialize(self, rng: np.random.Generator) -> None:
        """Draw the initial weights. For a model's seed to apply, call `draw_unseeded`."""

    def draw_unseeded(self) -> None:
        """Call `initialize` now, and again from a seeded `Sequential` unless the weights change."""
        self.initialize(np.random.default_rng())
        self._initial_checksum = compute_checksum(self)


def is_penalized(owner: Any, name: str) -> bool:
    """Return whether penalties act on the trainable array `name` of a layer."""
    return not _BIAS_NAME.search(name) if owner.penalized is None else name in owner.penalized
