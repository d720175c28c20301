"""Linear regression as an estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from coursepkg import metrics
from coursepkg._backend import lasso, least_squares
from coursepkg.arrays import (
    Array,
    as_matrix,
    as_vector,
    require_choice,
    require_range,
    require_same_length,
)
from coursepkg.estimator import Estimator
from coursepkg.linear.descent import descend_to_convergence
from coursepkg.linear.lasso import coordinate_sweep
from coursepkg.linear.least_squares import (
    center_columns,
    normal_equation,
    qr_least_squares,
    squared_error_gradient,
)


class LinearRegression(Estimator):
    """Least squares: minimize `sum(residuals**2) / 2m + l2 * sum(coef_**2) / 2m` (lesson 02).

    Where several weight vectors fit equally well (collinear or constant columns, more columns
    than rows), the default solver returns the one of minimum norm.

    Parameters
    ----------
    l2 : strength of the ridge penalty. The intercept is not penalized.
    l1 : strength of a further penalty, `l1 * sum(abs(coef_)) / m`, which sets weights to zero.
    solver : "auto" (as accurate as "qr", and faster), "qr", "normal" or "descent".

    Attributes
    ----------
    coef_ : (n,) the weights.
    intercept_ : the prediction at x = 0.
    """

    _estimator_type = "regressor"

    def __init__(self, *, l2: float = 0.0, l1: float = 0.0, solver: str = "auto") -> None:
        self.l2 = l2
        self.l1 = l1
        self.solver = solver

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from inputs X, (m, n) with no column of ones, and targets y, (m,)."""
        require_range("l2", self.l2)
        require_range("l1", self.l1)
        if self.l1 and self.solver != "auto":
            raise ValueError('With l1 > 0, solver must be "auto".')
        require_choice("solver", self.solver, ["auto", "qr", "normal", "descent"])
        inputs, y = as_matrix("X", X), as_vector("y", y)
        require_same_length(X=inputs, y=y)

        mean = least_squares.compute_column_means(inputs)
        self.coef_ = self._solve_centered(inputs, mean, y - y.mean())
        self.intercept_ = float(y.mean() - mean @ self.coef_)  # the fit passes through the means
        self._record_features(X, inputs)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return one prediction per row of X."""
        return self._check_features(X) @ self.coef_ + self.intercept_

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return R squared on these examples: 1 is perfect, 0 no better than their mean."""
        return metrics.r_squared(y, self.predict(X))

    def _solve_centered(self, X: Array, mean: Array, y: Array) -> Array:
        """Return the weights for centred targets y. Centring eliminates the intercept."""
        if self.l1:
            strengths = np.array([self.l1])
            return lasso.solve_path(
                X, mean, y, strengths, self.l2, coordinate_sweep, center_columns
            )[0]
        if self.solver in ("auto", "qr"):
            w = least_squares.solve_gram(X, mean, y, self.l2) if self.solver == "auto" else None
            return least_squares.solve_qr(X, mean, y, self.l2, qr_least_squares) if w is None else w
        A, b = least_squares.append_penalty_rows(center_columns(X), y, self.l2)
        norms = np.linalg.norm(A, axis=0)
        norms[norms == 0] = 1
        solve = _solve_normal_equation if self.solver == "normal" else _solve_by_descent
        return solve(A / norms, b) / norms


def _solve_normal_equation(A: Array, b: Array) -> Array:
    if len(A) < A.shape[1] or np.linalg.cond(A) ** 2 > least_squares.MAX_CONDITION:
        raise ValueError(
            "The normal equation cannot be solved accurately: some columns of X are constant or "
            "(nearly) collinear, or there are more columns than rows. Use the default solver."
        )
    return normal_equation(A, b)


def _solve_by_descent(A: Array, b: Array) -> Array:
    scale = np.linalg.norm(b) or 1.0
    max_curvature = np.linalg.norm(A, ord=2) ** 2 / len(A) or 1.0
    b = b / scale
    return scale * descend_to_convergence(
        lambda w: squared_error_gradient(w, A, b) / max_curvature, np.zeros(A.shape[1])
    )
