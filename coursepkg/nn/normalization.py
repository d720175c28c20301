"""Batch normalization (lesson 10)."""

import math

import numpy as np

from coursepkg._backend import normalization
from coursepkg.arrays import Array, require_count, require_range
from coursepkg.nn._image_checks import require_channels, require_images
from coursepkg.nn.layer import Layer


def batch_norm(x: Array, gamma: Array, beta: Array, eps: float) -> Array:
    """Standardize each channel of (N, C, H, W) over the batch, then scale and shift it."""
    mean = x.mean(axis=(0, 2, 3), keepdims=True)
    variance = x.var(axis=(0, 2, 3), keepdims=True)
    x_hat = (x - mean) / np.sqrt(variance + eps)
    return gamma[:, None, None] * x_hat + beta[:, None, None]


class BatchNorm(Layer):
    """Standardize each channel of (N, C, H, W), or each column of (N, C), then scale and shift it.

        x_hat = (x - mean) / np.sqrt(variance + eps)
        z = gamma * x_hat + beta

    Training uses the batch's own mean and variance, as `nn.batch_norm` does, and so

        grad_x = gamma / std * (grad - mean(grad) - x_hat * mean(grad * x_hat))

    Evaluation uses exponential moving averages of the two statistics, in which each new batch has
    the weight `momentum`.
    """

    trainable = ("gamma", "beta")
    penalized = ()

    def __init__(self, channels: int, *, momentum: float = 0.1, eps: float = 1e-5) -> None:
        require_count("channels", channels)
        self.channels = channels
        self.momentum = require_range("momentum", momentum, above=0, below=1)
        self.eps = require_range("eps", eps, above=0)
        self.gamma: Array = np.ones(channels, np.float32)
        self.beta: Array = np.zeros(channels, np.float32)
        self.running_mean: Array = np.zeros(channels, np.float32)
        self.running_var: Array = np.ones(channels, np.float32)

    def forward(self, a: Array) -> Array:
        if a.ndim != 2:
            require_images(self, a)
        require_channels(self, a, self.channels)
        mean, variance, count = self.running_mean, self.running_var, math.inf
        if self.training:
            mean, variance, count = normalization.compute_moments(a)
            self._update_averages(mean, variance, count)
        std = np.sqrt(variance + self.eps)
        self.saved = a, mean, std, count
        return normalization.compute_output(a, mean, std, self.gamma, self.beta)

    def backward(self, grad: Array) -> Array:
        a, mean, std, count = self.saved
        gradients = normalization.compute_gradients(grad, a, mean, std, self.gamma, count)
        grad_a, self.grad_gamma, self.grad_beta = gradients
        return grad_a

    def _update_averages(self, mean: Array, variance: Array, count: float) -> None:
        if count < 2:
            raise ValueError(
                "BatchNorm needs at least 2 values per channel to estimate a variance, got 1. "
                "Use a batch_size of 2 or more."
            )
        unbiased_variance = variance * (count / (count - 1))
        self.running_mean = self.running_mean + self.momentum * (mean - self.running_mean)
        self.running_var = self.running_var + self.momentum * (unbiased_variance - self.running_var)

    def _get_shapes(self) -> dict[str, tuple[int, ...]]:
        return dict.fromkeys(["gamma", "beta", "running_mean", "running_var"], (self.channels,))
