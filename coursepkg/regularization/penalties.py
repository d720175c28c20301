"""Penalties on the size of a network's weights (lessons 06 and 07)."""

from collections.abc import Iterator, Sequence

import numpy as np

from coursepkg.arrays import Array, Seed, require_range
from coursepkg.nn import Batch, Layer, Penalty, Sequential
from coursepkg.nn.layer import is_penalized


class L2(Penalty):
    """`l2 / 2m` times the sum of the squared weights. Biases are not penalized; see `nn.Layer`."""

    def __init__(self, l2: float) -> None:
        self.l2 = require_range("l2", l2)

    def add_gradient(self, batch: Batch) -> float:
        w = batch.parameters.weights
        batch.parameters.weight_grads += self.l2 / batch.m * w
        return self.l2 / (2 * batch.m) * float(w @ w)


class L1(Penalty):
    """`l1 / m` times the sum of the absolute weights. SGD gives no exact zeros."""

    def __init__(self, l1: float) -> None:
        self.l1 = require_range("l1", l1)

    def add_gradient(self, batch: Batch) -> float:
        w = batch.parameters.weights
        signs = np.sign(w)
        batch.parameters.weight_grads += self.l1 / batch.m * signs
        return self.l1 / batch.m * float(signs @ w)


class GaussianPrior(Penalty):
    """An L2 penalty with a strength for each layer's weights and, optionally, for its biases.

    Each strength is the precision, 1 / variance, of a Gaussian prior. Give one for each layer that
    has weights, in order.
    """

    def __init__(self, weights: Sequence[float], biases: Sequence[float] | None = None) -> None:
        self.weights = tuple(weights)
        self.biases = (0.0,) * len(self.weights) if biases is None else tuple(biases)
        for strength in self.weights + self.biases:
            require_range("Each precision", strength)

    def add_gradient(self, batch: Batch) -> float:
        total = 0.0
        for layer, name, precision in self._list_precisions(batch.model):
            values: Array = getattr(layer, name)
            batch.parameters.grad_of(layer, name)[...] += precision / batch.m * values
            total += precision * float(np.sum(values**2))
        return total / (2 * batch.m)

    def sample(self, model: Sequential, seed: Seed | None = None) -> Sequential:
        """Return a copy of the model with all its parameters sampled from this prior."""
        sampled, rng = model.astype(model.dtype), np.random.default_rng(seed)
        for layer, name, precision in self._list_precisions(sampled):
            require_range(f"To draw from the prior, the precision of {name}", precision, above=0)
            setattr(layer, name, rng.normal(0, precision**-0.5, getattr(layer, name).shape))
        return sampled

    def _list_precisions(self, model: Sequential) -> Iterator[tuple[Layer, str, float]]:
        layers = [
            layer for layer in model.walk() if any(is_penalized(layer, n) for n in layer.trainable)
        ]
        if not len(layers) == len(self.weights) == len(self.biases):
            raise ValueError(
                f"The model has {len(layers)} layers with weights, but the prior has precisions "
                f"for {len(self.weights)} sets of weights and {len(self.biases)} of biases."
            )
        for layer, weights, biases in zip(layers, self.weights, self.biases, strict=True):
            for name in layer.trainable:
                yield layer, name, float(weights if is_penalized(layer, name) else biases)
