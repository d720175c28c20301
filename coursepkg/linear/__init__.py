"""Linear and logistic regression: the lessons' formulas, and estimators built on them."""

from coursepkg.linear.classifier import LogisticRegression
from coursepkg.linear.descent import descent_step, gradient_descent, newton_method
from coursepkg.linear.lasso import coordinate_sweep, lasso_path, soft_threshold
from coursepkg.linear.least_squares import (
    normal_equation,
    qr_least_squares,
    squared_error_cost,
    squared_error_gradient,
)
from coursepkg.linear.logistic import (
    binary_cross_entropy,
    cross_entropy_gradient,
    cross_entropy_hessian,
    logistic_cost,
    logistic_gradient,
    logistic_hessian,
    sigmoid,
)
from coursepkg.linear.multiclass import (
    softmax,
    softmax_cost,
    softmax_cross_entropy,
    softmax_gradient,
    softmax_hessian,
)
from coursepkg.linear.regressor import LinearRegression

__all__ = [
    "LinearRegression",
    "LogisticRegression",
    "binary_cross_entropy",
    "coordinate_sweep",
    "cross_entropy_gradient",
    "cross_entropy_hessian",
    "descent_step",
    "gradient_descent",
    "lasso_path",
    "logistic_cost",
    "logistic_gradient",
    "logistic_hessian",
    "newton_method",
    "normal_equation",
    "qr_least_squares",
    "sigmoid",
    "soft_threshold",
    "softmax",
    "softmax_cost",
    "softmax_cross_entropy",
    "softmax_gradient",
    "softmax_hessian",
    "squared_error_cost",
    "squared_error_gradient",
]
