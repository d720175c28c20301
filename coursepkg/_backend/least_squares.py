"""Least squares with an optional L2 penalty, for large, ill-conditioned or rank-deficient data.

X is (m, n) with no column of ones, and y is centred. The weights w minimize
|(X - mean) w - y|**2 + l2 |w|**2. Centring removes the intercept from the problem.
"""

from collections.abc import Callable

import numpy as np

from coursepkg._backend import Array

EPS = float(np.finfo(np.float64).eps)
MAX_CONDITION = 1e10  # of X.T @ X; beyond it fewer than six digits survive


def compute_column_means(X: Array) -> Array:
    """Return `X.mean(axis=0)` as a matrix product, which is faster."""
    return np.ones(len(X)) @ X / len(X)


def solve_gram(X: Array, mean: Array, y: Array, l2: float) -> Array | None:
    """Solve through X.T @ X with iterative refinement, or return None if QR is more accurate."""
    m, n = X.shape
    if n >= m:
        return None
    gram = X.T @ X + l2 * np.eye(n)  # centred afterwards, which saves a copy of X
    norms = np.sqrt(np.diag(gram)) + np.finfo(np.float64).tiny ** 0.25
    scaled_gram = (gram - m * np.outer(mean, mean)) / np.outer(norms, norms)
    min_eigenvalue = np.linalg.eigvalsh(scaled_gram)[0]
    if min_eigenvalue < n / MAX_CONDITION:
        return None

    # Each iteration solves for the remaining error, and gains six digits or more.
    w, residuals = np.zeros(n), y
    for remaining_iterations in reversed(range(1 if min_eigenvalue > 1e-2 else 3)):
        negative_gradient = X.T @ residuals - mean * residuals.sum() - l2 * w
        w = w + np.linalg.solve(scaled_gram, negative_gradient / norms) / norms
        if remaining_iterations:
            residuals = y - (X @ w - mean @ w)
    return w


def solve_qr(
    X: Array, mean: Array, y: Array, l2: float, solve_full_rank: Callable[[Array, Array], Array]
) -> Array:
    """Solve by QR. For rank-deficient X, return the minimum-norm solution."""
    m, n = X.shape
    if n > m and l2 > 0:  # w lies in the span of the rows, which has only m dimensions
        Q, R = np.linalg.qr((X - mean).T)
        return Q @ solve_qr(R.T, np.zeros(m), y, l2, solve_full_rank)
    # The triangular factor poses the same problem in at most n + 1 rows.
    triangle = np.asarray(np.linalg.qr(np.column_stack([X - mean, y]), mode="r"))
    A, b = append_penalty_rows(triangle[:, :-1], triangle[:, -1], l2)

    # Rounding errors are relative to a column's norm before centring, so judge the rank there.
    norms = np.hypot(np.linalg.norm(A, axis=0), np.sqrt(m) * mean)
    norms[norms == 0] = 1
    U, s, Vt = np.linalg.svd(A / norms, full_matrices=False)
    nonzero = s > 10 * EPS * max(n, np.sqrt(m))
    if nonzero.sum() == n:
        return solve_full_rank(A, b)
    w = Vt[nonzero].T @ (U[:, nonzero].T @ b / s[nonzero]) / norms
    row_space = np.linalg.qr((Vt[nonzero] * norms).T).Q
    return row_space @ (row_space.T @ w)


def append_penalty_rows(A: Array, b: Array, l2: float) -> tuple[Array, Array]:
    """Express the penalty as one more equation per weight, `sqrt(l2) * w_j = 0`."""
    if l2 == 0:
        return A, b
    n = A.shape[1]
    return np.vstack([A, np.sqrt(l2) * np.eye(n)]), np.append(b, np.zeros(n))
