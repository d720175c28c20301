"""Minimizing the cross-entropy of a linear model. Each solver returns theta, (n + 1, K)."""

import copy
from collections.abc import Callable

import numpy as np

from coursepkg._backend import Array, lasso, minimizers
from coursepkg._backend.logistic_objective import CrossEntropy, Whitened

MAX_NEWTON_PARAMETERS = 1000  # with more, a Hessian costs more than the steps that it saves
MAX_SPARSE_PARAMETERS = 10_000  # the Hessian then takes 800 MB
MAX_BLOCK_ELEMENTS = 2**18


def solve_smooth(cost: CrossEntropy, solver: str, descend: minimizers.Descend) -> Array:
    """Minimize a cost whose features are centred, by the method that `solver` names."""
    m, p = cost.X.shape
    if p - 1 > m:  # the weights lie in the span of the m rows
        Q, R = np.linalg.qr(cost.X[:, 1:].T)
        theta = solve_smooth(copy.replace(cost, X=np.hstack([cost.X[:, :1], R.T])), solver, descend)
        return np.vstack([theta[:1], Q @ theta[1:]])
    objective = Whitened(cost)
    is_small = objective.size <= MAX_NEWTON_PARAMETERS
    default_solver = "newton" if is_small else "lbfgs"
    if cost.l2 == 0:
        # At a minimum the Hessian is positive definite. On the way to none, it becomes singular.
        u = _run_solver(objective, default_solver, descend)
        min_eigenvalue = np.linalg.eigvalsh(objective.compute_hessian(u))[0]
        if objective.compute_cost(u) < 1e-9 or min_eigenvalue < (1e-12 if is_small else 1e-9):
            raise ValueError(
                "The classes are separable, wholly or in part, so with l2=0 the cost has no "
                "minimum: it keeps falling as the weights grow. Use l2 > 0."
            )
        if solver in ("auto", default_solver):
            return objective.to_theta(u)
    solver = default_solver if solver == "auto" else solver
    return objective.to_theta(_run_solver(objective, solver, descend))


def _run_solver(objective: Whitened, solver: str, descend: minimizers.Descend) -> Array:
    start = np.zeros(objective.size)
    if solver == "newton":
        return minimizers.run_newton(objective, start)
    if solver == "descent":
        return descend(objective.compute_gradient, start)
    return minimizers.run_lbfgs(objective, start)


def solve_from_subsample(
    X: Array, Y: Array, weights: Array, l2: float, activation: Callable[[Array], Array]
) -> Array | None:
    """Solve for an X with many rows and no column of ones, or return None if this does not apply.

    A subsample supplies the starting point and the Hessian. BFGS then needs about ten
    passes over all the rows, and X is never copied.
    """
    m, n = X.shape
    stride = m // max(2000, 40 * (n + 1) * Y.shape[1])
    if stride < 4 or l2 == 0:
        return None
    sample_X, sample_Y, sample_weights = X[::stride], Y[::stride], weights[::stride]
    if min(sample_Y.sum(axis=0).min(), (1 - sample_Y).sum(axis=0).min()) < 20:
        return None
    mean, sample_l2 = sample_X.mean(axis=0), l2 * len(sample_X) / m
    design = np.column_stack([np.ones(len(sample_X)), sample_X - mean])
    objective = Whitened(CrossEntropy(design, sample_Y, sample_weights, sample_l2, activation))
    if objective.P.shape[1] <= n:  # the subsample is rank-deficient
        return None
    start = minimizers.run_newton(objective, np.zeros(objective.size), min_decrease=1e-3)

    def to_theta(u: Array) -> Array:
        theta = objective.to_theta(u)
        theta[0] -= mean @ theta[1:]
        return theta

    def compute_gradient(u: Array) -> Array:
        theta, block_size = to_theta(u), max(1, MAX_BLOCK_ELEMENTS // n)
        grad = l2 * theta
        grad[0] = 0
        for first in range(0, m, block_size):  # each block is read from memory only once
            rows = slice(first, first + block_size)
            delta = weights[rows] * (activation(X[rows] @ theta[1:] + theta[0]) - Y[rows])
            grad[0] += delta.sum(axis=0)
            grad[1:] += X[rows].T @ delta
        grad[1:] -= np.outer(mean, grad[0])
        return objective.whiten_gradient(grad / m)

    u = minimizers.run_bfgs(compute_gradient, start, objective.compute_hessian(start))
    return None if u is None else to_theta(u)


def solve_sparse(cost: CrossEntropy, l1: float, sweep: lasso.Sweep) -> Array:
    """Add an L1 penalty, and minimize by the proximal Newton method: each step solves a lasso."""
    (m, p), K = cost.X.shape, cost.Y.shape[1]
    if p * K > MAX_SPARSE_PARAMETERS:
        raise ValueError(
            f"With l1 > 0 there may be at most {MAX_SPARSE_PARAMETERS:,} weights, got {p * K:,}."
        )

    def compute_cost(flat: Array) -> float:
        return cost.compute_cost(flat.reshape(p, K)) + l1 / m * float(np.abs(flat[K:]).sum())

    theta = np.zeros(p * K)  # the K intercepts come first
    value = compute_cost(theta)
    for _ in range(200):
        H = cost.compute_hessian(theta.reshape(p, K))
        c = H @ theta - cost.compute_gradient(theta.reshape(p, K)).ravel()
        step = theta - _minimize_quadratic(H, c, l1 / m, theta, K, sweep)
        if step @ H @ step < 1e-16:
            return (theta - step).reshape(p, K)
        theta, value = minimizers.search_line(compute_cost, theta, step, value)
    minimizers.warn_not_converged("Newton's method did not reach the minimum in 200 steps")
    return theta.reshape(p, K)


def _minimize_quadratic(
    H: Array, c: Array, l1: float, start: Array, K: int, sweep: lasso.Sweep
) -> Array:
    """Minimize t @ H @ t / 2 - c @ t + l1 * sum(abs(t[K:])), by eliminating the intercepts."""
    inverse = np.linalg.pinv(H[:K, :K], rcond=1e-12, hermitian=True)
    coupling = inverse @ H[:K, K:]
    G, reduced_c = H[K:, K:] - H[K:, :K] @ coupling, c[K:] - coupling.T @ c[:K]
    w = lasso.solve_lasso(lambda j: G[:, j], np.diag(G), reduced_c, l1, start[K:], sweep)
    return np.append(inverse @ c[:K] - coupling @ w, w)
