"""Minimizers with stopping rules, for smooth convex costs whose curvature is at most 1.

The estimators rescale their parameters to meet that bound. A learning rate of 1 is then always
stable, and one tolerance suits every data set.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np
lazy from scipy.optimize import minimize

from coursepkg._backend import Array, blas

TOLERANCE = 1e-10  # on the norm of the gradient

Descend = Callable[[Callable[[Array], Array], Array], Array]  # of the gradient and the start


class ConvergenceWarning(UserWarning):
    """A solver stopped before it reached the minimum."""


class Objective(Protocol):
    """A cost and its derivatives, as functions of one flat vector."""

    def compute_cost(self, u: Array) -> float: ...
    def compute_gradient(self, u: Array) -> Array: ...
    def compute_hessian(self, u: Array) -> Array: ...


def run_newton(
    objective: Objective, u: Array, max_steps: int = 200, min_decrease: float = 1e-16
) -> Array:
    """Run Newton's method with a backtracking line search."""
    cost = objective.compute_cost(u)
    for _ in range(max_steps):
        grad = objective.compute_gradient(u)
        # The small ridge keeps the system solvable where the cost has become flat.
        step = np.linalg.solve(objective.compute_hessian(u) + 1e-15 * np.eye(len(u)), grad)
        predicted_decrease = grad @ step / 2
        if predicted_decrease < min_decrease or cost < 1e-11:  # one last step squares the error
            return u - step
        u, cost = search_line(objective.compute_cost, u, step, cost)
    warn_not_converged(f"Newton's method did not reach the minimum in {max_steps} steps")
    return u


def search_line(
    compute_cost: Callable[[Array], float], u: Array, step: Array, initial_cost: float
) -> tuple[Array, float]:
    """Halve `step` until it does not raise the cost. Return the new point and its cost."""
    for halvings in range(60):
        trial = u - step / 2**halvings
        if (cost := compute_cost(trial)) <= initial_cost + 1e-14:  # allow for rounding
            break
    return trial, cost


def run_bfgs(
    compute_gradient: Callable[[Array], Array], u: Array, hessian: Array, max_steps: int = 40
) -> Array | None:
    """Run BFGS from a point near the minimum. Return None if it does not converge.

    SciPy's minimizers also evaluate the cost for their line search, which takes 30% longer.
    """
    inverse, grad = np.linalg.inv(hessian + 1e-12 * np.eye(len(u))), compute_gradient(u)
    for _ in range(max_steps):
        s = -inverse @ grad
        if max(np.linalg.norm(s), np.linalg.norm(grad)) < 1e-7:
            return u + s
        y = compute_gradient(u := u + s) - grad
        if not s @ y > 0:
            break
        grad, projection = grad + y, np.eye(len(u)) - np.outer(s, y) / (s @ y)
        inverse = projection @ inverse @ projection.T + np.outer(s, s) / (s @ y)
    return None


def run_lbfgs(objective: Objective, u: Array, max_steps: int = 10_000) -> Array:
    """Run L-BFGS, which estimates the curvature from recent gradients and needs no Hessian."""
    options = {"gtol": TOLERANCE, "ftol": 0, "maxiter": max_steps, "maxcor": 30}
    with blas.limit_scipy_to_one_thread():
        result = minimize(
            objective.compute_cost, u, (), "L-BFGS-B", objective.compute_gradient, options=options
        )
    if np.linalg.norm(result.jac) > 1e-6:
        warn_not_converged(f"L-BFGS did not reach the minimum in {result.nit:,} steps")
    return result.x


def warn_not_converged(message: str) -> None:
    warnings.warn(
        f"{message}: the cost is ill-conditioned. Use the default solver, or a larger l2.",
        ConvergenceWarning,
        skip_file_prefixes=(str(Path(__file__).parents[1]),),
    )
