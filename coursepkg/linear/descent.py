"""Gradient descent and Newton's method, as the lessons derive them."""

from collections.abc import Callable

import numpy as np

from coursepkg._backend.minimizers import TOLERANCE, warn_not_converged
from coursepkg.arrays import Array

Derivative = Callable[[Array], Array]


def descent_step(theta: Array, grad: Array, lr: float) -> Array:
    """Return the parameters after one step of gradient descent (lesson 01)."""
    return theta - lr * grad


def gradient_descent(gradient: Derivative, theta: Array, lr: float, steps: int) -> Array:
    """Run gradient descent from theta, and return every iterate (lesson 01).

    Parameters
    ----------
    gradient : a function that takes parameters and returns the gradient of the cost there.
    theta : (p,) the starting point.
    lr : the learning rate.
    steps : how many steps to take.

    Returns
    -------
    The path, (steps + 1, p). Its first row is the start and its last row the result.
    """
    path = [theta]
    for _ in range(steps):
        theta = descent_step(theta, gradient(theta), lr)
        path.append(theta)
    return np.array(path)


def newton_method(gradient: Derivative, hessian: Derivative, theta: Array, steps: int) -> Array:
    """Repeatedly minimize the local quadratic model; return the (steps + 1, p) path (lesson 03).

    `gradient` and `hessian` take parameters, and return arrays of shape (p,) and (p, p).
    """
    path = [theta]
    for _ in range(steps):
        theta = theta - np.linalg.solve(hessian(theta), gradient(theta))
        path.append(theta)
    return np.array(path)


def descend_to_convergence(gradient: Derivative, theta: Array, max_steps: int = 100_000) -> Array:
    """Run gradient descent until the gradient vanishes. The curvature must be at most 1."""
    for _ in range(max_steps // 20):
        theta = gradient_descent(gradient, theta, lr=1.0, steps=20)[-1]
        if np.linalg.norm(gradient(theta)) < TOLERANCE:
            return theta
    warn_not_converged(f"Gradient descent did not reach the minimum in {max_steps:,} steps")
    return theta
