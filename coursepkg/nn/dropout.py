"""Dropout (lesson 06)."""

import numpy as np

from coursepkg.arrays import Array, require_range
from coursepkg.nn.layer import Layer


def dropout_mask(a: Array, p: float, rng: np.random.Generator) -> Array:
    """Return a mask in the shape of a: 0 with probability p, else 1 / (1 - p) (lesson 06)."""
    kept = rng.random(a.shape, dtype=np.float32) >= p
    return kept.astype(a.dtype) / (1 - p)


class Dropout(Layer):
    """In training, drop each entry with probability p and rescale the rest."""

    _is_random = True

    def __init__(self, p: float = 0.5) -> None:
        self.p = require_range("The dropout probability p", p, below=1)

    def forward(self, a: Array) -> Array:
        self.saved = 1 if self.rng is None else dropout_mask(a, self.p, self.rng)
        return a * self.saved

    def backward(self, grad: Array) -> Array:
        mask = self.saved
        return grad * mask
