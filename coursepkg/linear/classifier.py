"""Logistic, one-vs-all and softmax regression as one estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coursepkg import features, metrics
from coursepkg._backend import logistic_solvers
from coursepkg._backend.logistic_objective import CrossEntropy
from coursepkg._backend.memory_layout import copy_column_major
from coursepkg.arrays import (
    Array,
    as_labels,
    as_matrix,
    require_choice,
    require_range,
    require_same_length,
)
from coursepkg.class_weights import ClassWeight, compute_class_weights
from coursepkg.estimator import Estimator
from coursepkg.linear.descent import descend_to_convergence
from coursepkg.linear.lasso import coordinate_sweep
from coursepkg.linear.least_squares import center_columns
from coursepkg.linear.logistic import sigmoid
from coursepkg.linear.multiclass import softmax


class LogisticRegression(Estimator):
    """Minimize `mean cross-entropy + l2 * sum(coef_**2) / 2m` (lesson 03).

    The features need no scaling for the solver's sake, though their units decide how strongly
    each weight is penalized.

    Parameters
    ----------
    l2 : strength of the penalty, which scikit-learn calls `alpha`. Intercepts are not penalized.
    l1 : strength of a further penalty, `l1 * sum(abs(coef_)) / m`, which sets weights to zero.
    multiclass : "softmax" or "one-vs-all", for three classes or more.
    solver : "auto", "newton", "lbfgs" or "descent".
    class_weight : multiplies each example's loss: "balanced", or a dictionary by label.

    Attributes
    ----------
    classes_ : (K,) the labels, sorted.
    coef_ : (K, n) weights. For two classes (1, n), and the logit is that of `classes_[1]`.
    intercept_ : (K,), or (1,) for two classes.
    """

    _estimator_type = "classifier"

    def __init__(
        self,
        *,
        l2: float = 1.0,
        l1: float = 0.0,
        multiclass: str = "softmax",
        solver: str = "auto",
        class_weight: ClassWeight = None,
    ) -> None:
        self.l2 = l2
        self.l1 = l1
        self.multiclass = multiclass
        self.solver = solver
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from inputs X, (m, n) with no column of ones, and labels y: numbers or text."""
        require_range("l2", self.l2)
        require_range("l1", self.l1)
        if self.l1 and self.solver != "auto":
            raise ValueError('With l1 > 0, solver must be "auto".')
        require_choice("multiclass", self.multiclass, ["softmax", "one-vs-all"])
        require_choice("solver", self.solver, ["auto", "newton", "lbfgs", "descent"])
        inputs, y = as_matrix("X", X), as_labels("y", y)
        require_same_length(X=inputs, y=y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(
                f"y must have at least two classes, got only one class, {y[0].item()!r}."
            )

        Y = features.one_hot(labels, len(classes))
        class_weights = compute_class_weights(
            self.class_weight, classes.tolist(), np.bincount(labels) * 1.0
        )
        if len(classes) == 2:
            problems = [Y[:, 1:].copy()]
        else:
            problems = [Y] if self.multiclass == "softmax" else np.hsplit(Y, len(classes))
        theta = np.hstack(
            [self._minimize_cost(inputs, T, class_weights[labels, None]) for T in problems]
        )

        self.classes_, self.coef_, self.intercept_ = classes, theta[1:].T, theta[0]
        self.one_vs_all_ = self.multiclass == "one-vs-all"
        self._record_features(X, inputs)
        return self

    def _minimize_cost(self, X: Array, Y: Array, weights: Array) -> Array:
        """Return theta for targets Y: one column of 0 and 1, or one-hot rows."""
        activation = sigmoid if Y.shape[1] == 1 else softmax
        if self.solver == "auto" and not self.l1:
            theta = logistic_solvers.solve_from_subsample(X, Y, weights, self.l2, activation)
            if theta is not None:
                return theta
        X = copy_column_major(X)
        cost = CrossEntropy(
            features.add_intercept(center_columns(X)), Y, weights, self.l2, activation
        )
        if self.l1:
            theta = logistic_solvers.solve_sparse(cost, self.l1, coordinate_sweep)
        else:
            theta = logistic_solvers.solve_smooth(cost, self.solver, descend_to_convergence)
        theta[0] -= X.mean(axis=0) @ theta[1:]  # undo the centring
        return theta

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the logits: (m,) for two classes, else (m, K)."""
        z = self._check_features(X) @ self.coef_.T + self.intercept_
        return z[:, 0] if len(self.classes_) == 2 else z

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return (m, K) probabilities, in the order of `classes_`."""
        z = self.decision_function(X)
        if z.ndim == 1:
            return softmax(np.column_stack([np.zeros_like(z), z]))  # 1 - sigmoid(z), sigmoid(z)
        if self.one_vs_all_:
            return softmax(-np.logaddexp(0, -z))  # the K sigmoids, rescaled to sum to 1
        return softmax(z)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the most probable label for each row of X."""
        z = self.decision_function(X)
        best = (z > 0).astype(np.intp) if z.ndim == 1 else z.argmax(axis=1)
        return self.classes_[best]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the accuracy on these examples."""
        return metrics.accuracy(y, self.predict(X))
