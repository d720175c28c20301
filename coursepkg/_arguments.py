"""The argument checks of `features` and `metrics`, kept apart so that those show only formulas."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coursepkg import arrays
from coursepkg.arrays import Array, Integers


def check_design(X: ArrayLike) -> tuple[Array]:
    X = arrays.as_floats("X", X)
    if X.ndim not in (1, 2):
        raise ValueError(f"X must have shape (m, n) or (m,), got {X.shape}.")
    return (X,)


def check_columns(X: ArrayLike) -> tuple[Array]:
    return (np.atleast_1d(arrays.as_numbers("X", X)),)


def check_scaling(X: ArrayLike, X_train: ArrayLike) -> tuple[Array, Array]:
    X = arrays.as_floats("X", arrays.align_columns("X", X, arrays.get_column_names(X_train)))
    X_train = np.atleast_1d(arrays.as_numbers("X_train", X_train))
    row_shape = X_train.shape[1:]
    if X.shape[X.ndim - len(row_shape) :] != row_shape and not (row_shape == (1,) and X.ndim < 2):
        raise ValueError(f"X must have the columns of X_train, got {X.shape} and {X_train.shape}.")
    return X, X_train


def check_powers(x: ArrayLike, degree: int) -> tuple[Array, int]:
    arrays.require_count("degree", degree, minimum=0)
    return arrays.squeeze_column("x", arrays.as_floats("x", x)), degree


def check_polynomial(X: ArrayLike, degree: int) -> tuple[Array, int]:
    arrays.require_count("degree", degree)
    return arrays.as_matrix("X", X), degree


def check_one_hot(labels: ArrayLike, K: int) -> tuple[Integers, int]:
    arrays.require_count("K", K)
    return arrays.as_class_indices("labels", labels, K), K


def check_split(m: int, m_val: int, m_test: int, rng: np.random.Generator) -> tuple[Any, ...]:
    for name, count in {"m": m, "m_val": m_val, "m_test": m_test}.items():
        arrays.require_count(name, count, minimum=0)
    if m_val + m_test > m:
        raise ValueError(f"m_val + m_test must be at most m={m}, got {m_val} + {m_test}.")
    return m, m_val, m_test, np.random.default_rng(rng)


def check_values(y: ArrayLike, predictions: ArrayLike) -> tuple[Array, Array]:
    """Return both as (m, outputs) matrices."""
    predictions = arrays.align_columns("predictions", predictions, _get_output_names(y))
    y = np.atleast_1d(arrays.as_numbers("y", y))
    predictions = np.atleast_1d(arrays.as_numbers("predictions", predictions))
    arrays.require_same_length(y=y, predictions=predictions)
    if y[0].size != predictions[0].size:
        raise ValueError(
            f"y and predictions must have the same shape, got {y.shape} and {predictions.shape}."
        )
    return y.reshape(len(y), -1), predictions.reshape(len(y), -1)


def _get_output_names(y: object) -> list[str]:
    names = arrays.get_column_names(y)
    return names if len(names) > 1 else []


def check_labels(y: ArrayLike, predictions: ArrayLike) -> tuple[Any, Any]:
    y, predictions = arrays.as_labels("y", y), arrays.as_labels("predictions", predictions)
    arrays.require_same_length(y=y, predictions=predictions)
    if y.dtype.kind != predictions.dtype.kind and {y.dtype.kind, predictions.dtype.kind} & {*"US"}:
        raise ValueError(
            f"y has labels like {y[0].item()!r}, but predictions has labels like "
            f"{predictions[0].item()!r}. A string never equals a label of another type."
        )
    return y, predictions


def check_class_indices(y: ArrayLike, predictions: ArrayLike, K: int) -> tuple[Any, ...]:
    arrays.require_count("K", K)
    y = arrays.as_class_indices("y", y, K)
    predictions = arrays.as_class_indices("predictions", predictions, K)
    arrays.require_same_length(y=y, predictions=predictions)
    return y, predictions, K


def check_binary_labels(y: ArrayLike, predictions: ArrayLike) -> tuple[Any, ...]:
    return check_class_indices(y, predictions, 2)[:2]


def check_binary_scores(y: ArrayLike, scores: ArrayLike) -> tuple[Integers, Array]:
    y, scores = arrays.as_class_indices("y", y, 2), arrays.as_vector("scores", scores)
    arrays.require_same_length(y=y, scores=scores)
    if y.min() == y.max():
        raise ValueError(f"y must hold both 0 and 1, got only {y[0]}. Use stratified folds.")
    return y, scores
