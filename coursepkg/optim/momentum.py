"""Stochastic gradient descent, plain or with momentum (lesson 08)."""

from coursepkg._backend.updates import apply_sgd
from coursepkg.arrays import Array, require_range
from coursepkg.optim.base import Optimizer


def momentum_step(theta: Array, grad: Array, v: Array, lr: float, mu: float) -> tuple[Array, Array]:
    """Decay the velocity v, add the gradient to it, and step against v (lesson 08)."""
    v = mu * v + grad
    return theta - lr * v, v


def nesterov_step(theta: Array, grad: Array, v: Array, lr: float, mu: float) -> tuple[Array, Array]:
    """Update v as momentum does, and step against what v is about to become (lesson 08)."""
    v = mu * v + grad
    return theta - lr * (grad + mu * v), v


class SGD(Optimizer):
    """Gradient descent, which with a momentum mu is `momentum_step` or `nesterov_step`, in place.

    v = mu * v + grad
    theta = theta - lr * v
    """

    memory = ("v",)
    v: Array

    def __init__(self, lr: float = 0.01, *, momentum: float = 0.0, nesterov: bool = False) -> None:
        super().__init__(lr)
        self.momentum, self.nesterov = require_range("momentum", momentum, below=1), nesterov
        if nesterov and not momentum:
            raise ValueError("nesterov=True needs a momentum above 0, such as 0.9.")

    def update(self, theta: Array, grad: Array) -> None:
        apply_sgd(theta, grad, self.v, self.lr, self.momentum, self.nesterov)
