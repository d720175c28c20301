"""Layers that hold other layers, and merge their paths by addition or concatenation."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from coursepkg.arrays import Array, require_count
from coursepkg.nn.hooks import Pass
from coursepkg.nn.layer import Layer


def dense_block_forward(x: Array, forwards: Sequence[Pass]) -> Array:
    """Give each layer all channels so far, and concatenate its output to them (lesson 10)."""
    for forward in forwards:
        x = np.concatenate([x, forward(x)], axis=1)
    return x


def dense_block_backward(grad: Array, backwards: Sequence[Pass], widths: Sequence[int]) -> Array:
    """Return the gradient for a dense block's input. Layer k read the first widths[k] channels."""
    for backward, width in zip(reversed(backwards), reversed(widths), strict=True):
        grad = grad[:, :width] + backward(grad[:, width:])  # concatenation plus this layer
    return grad


def cross_stage_forward(x: Array, keep: int, forward: Pass) -> Array:
    """Let the first `keep` channels bypass a block, and concatenate its output to them."""
    return np.concatenate([x[:, :keep], forward(x[:, keep:])], axis=1)


def cross_stage_backward(grad: Array, keep: int, backward: Pass) -> Array:
    """Return the gradient for a cross stage's input (lesson 11)."""
    return np.concatenate([grad[:, :keep], backward(grad[:, keep:])], axis=1)


class Residual(Layer):
    """`body(x) + x`, or `body(x) + shortcut(x)` where the body changes the shape.

    See lesson 10.
    """

    def __init__(self, body: Layer, shortcut: Layer | None = None) -> None:
        self.body, self.shortcut = body, shortcut
        self.layers = (body,) if shortcut is None else (body, shortcut)

    def forward(self, a: Array) -> Array:
        residual = self.body.forward(a)
        skip = a if self.shortcut is None else self.shortcut.forward(a)
        if residual.shape != skip.shape:
            raise ValueError(
                f"Residual cannot add its body's output, {residual.shape}, to {skip.shape}. "
                "Pass a shortcut, such as a 1 x 1 convolution, that gives the same shape."
            )
        return residual + skip

    def backward(self, grad: Array) -> Array:
        skip = grad if self.shortcut is None else self.shortcut.backward(grad)
        return self.body.backward(grad) + skip


class DenseBlock(Layer):
    """Each layer takes the block's input and the outputs of all earlier layers, as channels.

    See lesson 10.
    """

    def __init__(self, *layers: Layer) -> None:
        self.layers = layers

    def forward(self, a: Array) -> Array:
        self.saved = []  # the number of input channels of each layer
        return dense_block_forward(
            a, [partial(self._forward_layer, layer) for layer in self.layers]
        )

    def backward(self, grad: Array) -> Array:
        widths = self.saved
        return dense_block_backward(grad, [layer.backward for layer in self.layers], widths)

    def _forward_layer(self, layer: Layer, x: Array) -> Array:
        self.saved.append(x.shape[1])
        return layer.forward(x)


class CrossStage(Layer):
    """The first `keep` channels bypass the body, and are concatenated with its output.

    See lesson 11.
    """

    def __init__(self, keep: int, body: Layer) -> None:
        require_count("keep", keep, minimum=0)
        self.keep, self.body, self.layers = keep, body, (body,)

    def forward(self, a: Array) -> Array:
        return cross_stage_forward(a, self.keep, self.body.forward)

    def backward(self, grad: Array) -> Array:
        return cross_stage_backward(grad, self.keep, self.body.backward)
