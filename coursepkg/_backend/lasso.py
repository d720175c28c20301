"""The lasso on a working set, with an active-set step between sweeps of coordinate descent.

The cost is `w @ G @ w / 2 - c @ w + l1 * sum(abs(w))`, and `sweep` is `linear.coordinate_sweep`.
"""

from collections.abc import Callable

import numpy as np

from coursepkg._backend import Array, Integers
from coursepkg._backend.minimizers import warn_not_converged

Sweep = Callable[[Array, Array, Array, float], Array]
GetColumns = Callable[[Integers], Array]  # returns those columns of G


def solve_lasso(
    get_columns: GetColumns, diagonal: Array, c: Array, l1: float, w: Array, sweep: Sweep
) -> Array:
    """Descend from w until the optimality conditions hold.

    Only the non-zero weights and the worst violators are swept, so most of a wide G is never
    computed.
    """
    w, norms = w.copy(), np.sqrt(np.where(diagonal > 0, diagonal, np.inf))
    tolerance = 1e-11 * np.abs(c / norms).max()
    working = np.flatnonzero(w)
    G = get_columns(working)
    for _ in range(1000):
        grad = G @ w[working] - c
        violations = np.where(w == 0, np.abs(grad) - l1, np.abs(grad + l1 * np.sign(w))) / norms
        if violations.max() <= tolerance + 1e-14 * np.abs(w[working] * norms[working]).sum():
            return w
        candidates = np.flatnonzero((w == 0) & (violations > tolerance))
        worst = np.argsort(-violations[candidates])[: max(20, np.count_nonzero(w))]
        working = np.append(np.flatnonzero(w), candidates[worst])
        G = get_columns(working)
        swept = sweep(w[working], G[working], c[working], l1)
        w[working] = _solve_active_set(swept, G[working], c[working], l1)
    warn_not_converged("The lasso did not reach its minimum")
    return w


def _solve_active_set(w: Array, G: Array, c: Array, l1: float) -> Array:
    """Take Newton steps on the non-zero weights, where sweeps converge slowly.

    While no sign changes, the cost is quadratic. A weight that reaches zero leaves the active set.
    """
    while len(active := w.nonzero()[0]):
        hessian = G.take(active, axis=0).take(active, axis=1)
        negative_gradient = c[active] - hessian @ w[active] - l1 * np.sign(w[active])
        hessian.flat[:: len(active) + 1] *= 1 + 1e-13  # solvable even for collinear features
        step = np.linalg.solve(hessian, negative_gradient)
        overshoot = -step / w[active]  # above 1 where the step would cross zero
        first = overshoot.argmax()
        w[active] += step / max(1, overshoot[first])
        if overshoot[first] < 1:
            break
        w[active[first]] = 0
    return w


def solve_path(
    X: Array,
    mean: Array,
    y: Array,
    strengths: Array,
    l2: float,
    sweep: Sweep,
    center: Callable[[Array], Array],
) -> Array:
    """Return the weights for each l1 in `strengths`, with warm starts. y is centred."""
    m, n = X.shape
    gram = X.T @ X if n <= min(m, 2000) else None
    if gram is not None and np.all(m * mean**2 <= 0.999 * np.diag(gram)):
        gram -= m * np.outer(mean, mean)  # loses under three digits, and saves a copy of X
        diagonal = np.diag(gram)
    else:
        gram, X = None, center(X)
        diagonal = np.einsum("ij,ij->j", X, X)

    def get_columns(indices: Integers) -> Array:
        block = X.T @ X[:, indices] if gram is None else gram[:, indices]
        block[indices, np.arange(len(indices))] += l2
        return block

    c = X.T @ y
    weights: list[Array] = [np.zeros(n)]
    for l1 in strengths:
        weights.append(solve_lasso(get_columns, diagonal + l2, c, l1, weights[-1], sweep))
    return np.array(weights[1:])
