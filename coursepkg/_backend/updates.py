"""Optimizer updates in place. Allocating an array for every term would double their time."""

import math

import numpy as np

from coursepkg._backend import Array

FLUSH_INTERVAL = 64  # steps


def apply_sgd(theta: Array, grad: Array, v: Array, lr: float, mu: float, nesterov: bool) -> None:
    """Compute `optim.momentum_step` or `optim.nesterov_step` in theta and v."""
    if mu:
        v *= mu
        v += grad
        grad = grad + mu * v if nesterov else v
    theta -= lr * grad


def apply_adam(
    theta: Array,
    grad: Array,
    v: Array,
    s: Array,
    t: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> None:
    """Compute `optim.adam_step` in theta, v and s. The bias corrections rescale lr and eps."""
    v *= beta1
    v += (scratch := grad * (1 - beta1))
    s *= beta2
    np.square(grad, out=scratch)
    scratch *= 1 - beta2
    s += scratch
    root_correction = math.sqrt(1 - beta2**t)
    np.sqrt(s, out=scratch)
    scratch += eps * root_correction
    np.divide(v, scratch, out=scratch)
    scratch *= lr * root_correction / (1 - beta1**t)
    theta -= scratch


def flush_subnormals(array: Array) -> None:
    """Zero the entries that are about to become subnormal, which many processors handle slowly.

    The moving average of a gradient that stays zero, as a dead unit's does, decays that far.
    """
    array *= np.abs(array) > np.finfo(array.dtype).tiny * 1e6
