"""The dense layer, in which every input is connected to every unit."""

import math

import numpy as np

from coursepkg._backend import dense, memory_layout
from coursepkg.arrays import Array, require_count
from coursepkg.nn.initializers import Initializer, draw_weights
from coursepkg.nn.layer import Layer


def dense_forward(a: Array, W: Array, b: Array) -> Array:
    """Return the (m, n_out) pre-activations of inputs a, (m, n_in) (lesson 04)."""
    return a @ W + b


def dense_backward(grad_z: Array, a: Array, W: Array) -> tuple[Array, Array, Array]:
    """Backpropagate the gradient through z = a @ W + b (lesson 05).

    Parameters
    ----------
    grad_z : (m, n_out) gradient of the cost with respect to z.
    a : (m, n_in) input of the forward pass.
    W : (n_in, n_out) weights.

    Returns
    -------
    The gradients with respect to a, W and b, each in the shape of its variable.
    """
    grad_a = grad_z @ W.T
    grad_W = a.T @ grad_z
    grad_b = grad_z.sum(axis=0)  # every example shares b, so their gradients add
    return grad_a, grad_W, grad_b


def dense_gradients(grad_z: Array, a: Array) -> tuple[Array, Array]:
    """Return only the gradients with respect to W and b, as a first layer needs (lesson 05)."""
    return a.T @ grad_z, grad_z.sum(axis=0)


class Dense(Layer):
    """z = a @ W + b, with W of shape (n_in, n_out), so that `W[j, k]` leads from j to k.

    Its passes are `nn.dense_forward` and `nn.dense_backward`. `init` is "xavier", "he", or a
    function of (n_in, n_out, rng). Biases start at zero.
    """

    trainable = ("W", "b")

    def __init__(self, n_in: int, n_out: int, *, init: str | Initializer = "xavier") -> None:
        require_count("n_in", n_in)
        require_count("n_out", n_out)
        self.n_in, self.n_out, self.init = n_in, n_out, init
        self.draw_unseeded()

    def initialize(self, rng: np.random.Generator) -> None:
        self.W = draw_weights(self.init, self.n_in, self.n_out, rng)
        self.b: Array = np.zeros(self.n_out, np.float32)

    def forward(self, a: Array) -> Array:
        if a.shape[1:] != (self.n_in,):
            advice = f" Put nn.Flatten() before it, which gives {math.prod(a.shape[1:])} features."
            raise ValueError(
                f"Dense expected input of shape (batch_size, n_in={self.n_in}), got {a.shape}."
                + (advice if a.ndim > 2 else "")
            )
        self.saved = a
        return dense.compute_output(a, self.W, self.b)  # a @ W + b

    def backward(self, grad: Array) -> Array:
        self._backward_parameters(grad)
        return dense.compute_input_gradient(grad, self.W)  # grad @ W.T

    def _backward_parameters(self, grad: Array) -> None:
        a = self.saved  # grad_W = a.T @ grad, and grad_b = grad.sum(axis=0)
        self.grad_W, self.grad_b = dense.compute_parameter_gradients(grad, a)

    def _get_shapes(self) -> dict[str, tuple[int, ...]]:
        return {"W": (self.n_in, self.n_out), "b": (self.n_out,)}


class Flatten(Layer):
    """Reshape each example, such as a (C, H, W) image, into one row."""

    def forward(self, a: Array) -> Array:
        self.saved = a
        return memory_layout.flatten_examples(a)  # a.reshape(len(a), -1)

    def backward(self, grad: Array) -> Array:
        a = self.saved
        return memory_layout.reshape_like(grad, a)  # grad.reshape(a.shape)
