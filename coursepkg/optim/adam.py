"""Adam and AdamW (lesson 08)."""

import numpy as np

from coursepkg._backend.updates import apply_adam
from coursepkg.arrays import Array, require_range
from coursepkg.optim.base import Optimizer


def adam_step(
    theta: Array,
    grad: Array,
    v: Array,
    s: Array,
    t: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> tuple[Array, Array, Array]:
    """Take step number t, from 1, with moving averages v of the gradient and s of its square."""
    v = beta1 * v + (1 - beta1) * grad
    s = beta2 * s + (1 - beta2) * grad**2
    v_hat = v / (1 - beta1**t)  # both averages start at 0, and would be too small at first
    s_hat = s / (1 - beta2**t)
    return theta - lr * v_hat / (np.sqrt(s_hat) + eps), v, s


class Adam(Optimizer):
    """Momentum and RMSProp together, each with a bias correction: `adam_step`, in place.

    v = beta1 * v + (1 - beta1) * grad
    s = beta2 * s + (1 - beta2) * grad**2
    theta = theta - lr * v_hat / (np.sqrt(s_hat) + eps)
    """

    memory = ("v", "s")
    v: Array
    s: Array

    def __init__(
        self, lr: float = 1e-3, *, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8
    ) -> None:
        super().__init__(lr)
        self.beta1 = require_range("beta1", beta1, below=1)
        self.beta2 = require_range("beta2", beta2, below=1)
        self.eps = require_range("eps", eps, above=0)

    @property
    def v_hat(self) -> Array:
        """The bias-corrected first moment."""
        return self.v / (1 - self.beta1**self.t)

    @property
    def s_hat(self) -> Array:
        """The bias-corrected second moment."""
        return self.s / (1 - self.beta2**self.t)

    def update(self, theta: Array, grad: Array) -> None:
        apply_adam(theta, grad, self.v, self.s, self.t, self.lr, self.beta1, self.beta2, self.eps)


class AdamW(Adam):
    """Adam with decoupled weight decay, which bypasses the moments and the biases (lesson 08)."""

    def __init__(
        self,
        lr: float = 1e-3,
        *,
        weight_decay: float = 0.01,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
    ) -> None:
        super().__init__(lr, beta1=beta1, beta2=beta2, eps=eps)
        self.weight_decay = require_range("weight_decay", weight_decay)

    def update(self, theta: Array, grad: Array) -> None:
        theta[self.weights] *= 1 - self.lr * self.weight_decay
        super().update(theta, grad)
