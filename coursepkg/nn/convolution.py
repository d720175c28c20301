"""The convolutional layer (lesson 09)."""

import math

import numpy as np

from coursepkg._backend import Pair, convolution
from coursepkg.arrays import Array, require_count
from coursepkg.nn._image_checks import as_pair, require_channels, require_images
from coursepkg.nn.initializers import Initializer, draw_weights
from coursepkg.nn.layer import Layer


def output_size(size: int, kernel: int, stride: int, padding: int) -> int:
    """Count the positions of a window along one axis (lesson 09)."""
    return (size + 2 * padding - kernel) // stride + 1


def conv2d(x: Array, W: Array, b: Array, stride: int, padding: int) -> Array:
    """Slide filters W, (C_out, C, k, k), over images x, (N, C, height, width) (lesson 09)."""
    k = W.shape[2]
    rows = output_size(x.shape[2], k, stride, padding)
    columns = output_size(x.shape[3], k, stride, padding)
    x = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    z = np.zeros((len(x), len(W), rows, columns))
    for i in range(rows):
        for j in range(columns):
            patch = x[:, :, i * stride : i * stride + k, j * stride : j * stride + k]
            z[:, :, i, j] = patch.reshape(len(x), -1) @ W.reshape(len(W), -1).T + b
    return z


def conv2d_backward(grad_z: Array, x: Array, W: Array) -> tuple[Array, Array, Array]:
    """Return the gradients for x, W and b, for stride 1 and no padding (lesson 09)."""
    k = W.shape[2]
    grad_x, grad_W = np.zeros(x.shape), np.zeros(W.shape)
    for i in range(grad_z.shape[2]):
        for j in range(grad_z.shape[3]):
            patch, delta = x[:, :, i : i + k, j : j + k], grad_z[:, :, i, j]
            grad_W += (delta.T @ patch.reshape(len(x), -1)).reshape(W.shape)
            grad_patch = delta @ W.reshape(len(W), -1)
            grad_x[:, :, i : i + k, j : j + k] += grad_patch.reshape(patch.shape)
    return grad_x, grad_W, grad_z.sum(axis=(0, 2, 3))


class Conv2D(Layer):
    """Cross-correlate (N, C, H, W) images with filters W, (out_channels, in_channels, kh, kw).

        z[n, k, i, j] = b[k] + sum over c, u, v of W[k, c, u, v] * x[n, c, s * i + u, s * j + v]

    Here s is the stride, and x is padded with zeros. `nn.conv2d` and `nn.conv2d_backward` are the
    two passes as loops; the layer computes them as matrix products.

    `kernel_size`, `stride` and `padding` are each one number, or a pair (height, width). Before a
    batch normalization the bias has no effect, and `bias=False` leaves it out.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | Pair,
        *,
        stride: int | Pair = 1,
        padding: int | Pair = 0,
        bias: bool = True,
        init: str | Initializer = "he",
    ) -> None:
        require_count("in_channels", in_channels)
        require_count("out_channels", out_channels)
        self.in_channels, self.out_channels = in_channels, out_channels
        self.kernel_size, self.stride, self.padding = kernel_size, stride, padding
        self.bias, self.init = bias, init
        self._kernel, self._stride = as_pair("kernel_size", kernel_size), as_pair("stride", stride)
        self._padding = as_pair("padding", padding, minimum=0)
        self.trainable = ("W", "b") if bias else ("W",)
        self.draw_unseeded()

    def initialize(self, rng: np.random.Generator) -> None:
        shape = self._get_shapes()["W"]
        self.W = draw_weights(self.init, math.prod(shape[1:]), shape[0], rng).T.reshape(shape)
        if self.bias:
            self.b: Array = np.zeros(self.out_channels, np.float32)

    def forward(self, a: Array) -> Array:
        require_images(self, a)
        require_channels(self, a, self.in_channels)
        require_images(self, a, self._kernel, self._padding)
        b = self.b if self.bias else None
        z, self.saved = convolution.compute_output(a, self.W, b, self._stride, self._padding)
        return z

    def backward(self, grad: Array) -> Array:
        grad_a, self.grad_W = convolution.compute_gradients(grad, self.W, self.saved)
        if self.bias:
            self.grad_b = convolution.compute_bias_gradient(grad)  # grad.sum(axis=(0, 2, 3))
        return grad_a

    def _backward_parameters(self, grad: Array) -> None:
        self.grad_W = convolution.compute_filter_gradient(grad, self.W, self.saved)
        if self.bias:
            self.grad_b = convolution.compute_bias_gradient(grad)

    def _get_shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {"b": (self.out_channels,)} if self.bias else {}
        return {"W": (self.out_channels, self.in_channels, *self._kernel), **shapes}
