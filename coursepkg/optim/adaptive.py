"""Optimizers with a learning rate for each parameter (lesson 08)."""

import numpy as np

from coursepkg.arrays import Array, require_range
from coursepkg.optim.base import Optimizer


def adagrad_step(theta: Array, grad: Array, s: Array, lr: float, eps: float) -> tuple[Array, Array]:
    """Divide each gradient by the root of s, the sum of its squares so far (lesson 08)."""
    s = s + grad**2
    return theta - lr * grad / (np.sqrt(s) + eps), s


def rmsprop_step(
    theta: Array, grad: Array, s: Array, lr: float, rho: float, eps: float
) -> tuple[Array, Array]:
    """Divide each gradient by the root of s, a moving average of its squares (lesson 08)."""
    s = rho * s + (1 - rho) * grad**2
    return theta - lr * grad / (np.sqrt(s) + eps), s


def adadelta_step(
    theta: Array, grad: Array, s: Array, u: Array, lr: float, rho: float, eps: float
) -> tuple[Array, Array, Array]:
    """Scale RMSProp's update by the root of u, a moving average of the squared updates."""
    s = rho * s + (1 - rho) * grad**2
    update = np.sqrt(u + eps) / np.sqrt(s + eps) * grad
    u = rho * u + (1 - rho) * update**2
    return theta - lr * update, s, u


class AdaGrad(Optimizer):
    """A learning rate for each parameter, which only ever shrinks."""

    memory = ("s",)
    s: Array

    def __init__(self, lr: float = 0.01, *, eps: float = 1e-10) -> None:
        super().__init__(lr)
        self.eps = require_range("eps", eps, above=0)

    def update(self, theta: Array, grad: Array) -> Array:
        theta, self.s = adagrad_step(theta, grad, self.s, self.lr, self.eps)
        return theta


class RMSProp(Optimizer):
    """AdaGrad with an exponential moving average in place of the sum."""

    memory = ("s",)
    s: Array

    def __init__(self, lr: float = 0.01, *, rho: float = 0.99, eps: float = 1e-8) -> None:
        super().__init__(lr)
        self.rho, self.eps = require_range("rho", rho, below=1), require_range("eps", eps, above=0)

    def update(self, theta: Array, grad: Array) -> Array:
        theta, self.s = rmsprop_step(theta, grad, self.s, self.lr, self.rho, self.eps)
        return theta


class AdaDelta(Optimizer):
    """RMSProp that takes its scale from its own recent updates."""

    memory = ("s", "u")
    s: Array
    u: Array

    def __init__(self, lr: float = 1.0, *, rho: float = 0.9, eps: float = 1e-6) -> None:
        super().__init__(lr)
        self.rho, self.eps = require_range("rho", rho, below=1), require_range("eps", eps, above=0)

    def update(self, theta: Array, grad: Array) -> Array:
        theta, self.s, self.u = adadelta_step(
            theta, grad, self.s, self.u, self.lr, self.rho, self.eps
        )
        return theta
