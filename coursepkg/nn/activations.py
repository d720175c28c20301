"""Activation functions. Each computes its derivative from its output a, so z is not saved."""

import numpy as np

from coursepkg._backend.activations import compute_relu
from coursepkg.arrays import Array, require_range
from coursepkg.linear.logistic import sigmoid
from coursepkg.nn.layer import Layer


def relu(z: Array) -> Array:
    """Keep the positive entries of z, and set the others to 0 (lesson 04)."""
    return np.maximum(z, 0)


def sigmoid_backward(grad_a: Array, a: Array) -> Array:
    """Backpropagate the gradient through a = sigmoid(z) (lesson 05)."""
    return grad_a * a * (1 - a)


class Activation(Layer):
    """A function applied elementwise."""

    def bend(self) -> Array | float:
        """Return the second derivative divided by the first, at the last input (lesson 07)."""
        raise ValueError(f"{type(self).__name__} needs a method bend() for tangent propagation.")


class Sigmoid(Activation):
    """a = 1 / (1 + exp(-z)), between 0 and 1."""

    def forward(self, a: Array) -> Array:
        self.saved = sigmoid(a)
        return self.saved

    def backward(self, grad: Array) -> Array:
        a = self.saved
        return sigmoid_backward(grad, a)

    def bend(self) -> Array:
        return 1 - 2 * self.saved


class Tanh(Activation):
    """a = tanh(z), between -1 and 1."""

    def forward(self, a: Array) -> Array:
        self.saved = np.tanh(a)
        return self.saved

    def backward(self, grad: Array) -> Array:
        a = self.saved
        return grad * (1 - a**2)

    def bend(self) -> Array:
        return -2 * self.saved


class ReLU(Activation):
    """a = max(z, 0)."""

    def forward(self, a: Array) -> Array:
        self.saved = compute_relu(a)  # relu(a)
        return self.saved

    def backward(self, grad: Array) -> Array:
        a = self.saved
        return grad * (a > 0).astype(grad.dtype)

    def bend(self) -> float:
        return 0.0


class LeakyReLU(Activation):
    """a = z where z is positive, and `slope * z` elsewhere, so that no gradient is ever 0.

    See lesson 04.
    """

    def __init__(self, slope: float = 0.01) -> None:
        self.slope = require_range("slope", slope, below=1)

    def forward(self, a: Array) -> Array:
        self.saved = np.maximum(a, self.slope * a)
        return self.saved

    def backward(self, grad: Array) -> Array:
        a = self.saved
        return grad * np.maximum((a > 0).astype(grad.dtype), self.slope)

    def bend(self) -> float:
        return 0.0
