"""The lasso by coordinate descent (lesson 06).

With centred data, G = X.T @ X and c = X.T @ y, the lasso minimizes
`w @ G @ w / 2 - c @ w + l1 * sum(abs(w))`, which is m times the course's cost, less a constant.
"""

import numpy as np
from numpy.typing import ArrayLike

from coursepkg._backend import lasso
from coursepkg.arrays import Array, as_matrix, as_vector, require_count, require_same_length
from coursepkg.linear.least_squares import center_columns


def soft_threshold(z: Array, t: float) -> Array:
    """Move z towards zero by t, and stop there if it is closer than that (lesson 06)."""
    return np.sign(z) * np.maximum(np.abs(z) - t, 0)


def coordinate_sweep(w: Array, G: Array, c: Array, l1: float) -> Array:
    """Set each weight in turn to its best value, given all the others (lesson 06)."""
    w = w.copy()
    for j in range(len(w)):
        unexplained = c[j] - G[j] @ w + G[j, j] * w[j]  # what the other features leave for j
        w[j] = soft_threshold(unexplained, l1) / G[j, j]
    return w


def lasso_path(X: ArrayLike, y: ArrayLike, *, steps: int = 100) -> tuple[Array, Array]:
    """Return decreasing values of l1, from where all weights are zero, and the (steps, n) weights.

    See lesson 06.
    """
    require_count("steps", steps)
    X, y = as_matrix("X", X), as_vector("y", y)
    require_same_length(X=X, y=y)
    mean, y = X.mean(axis=0), y - y.mean()
    strengths = np.abs(y @ (X - mean)).max() * np.logspace(0, -3, steps)
    return strengths, lasso.solve_path(X, mean, y, strengths, 0, coordinate_sweep, center_columns)
