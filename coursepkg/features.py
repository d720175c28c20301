"""Preparing inputs: the constant feature, scaling, polynomials, one-hot encoding and splits.

Each function also accepts lists and DataFrames, and computes in float64.
"""

from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from coursepkg import _arguments
from coursepkg.arrays import Array, Integers, checked_by


@checked_by(_arguments.check_design)
def add_intercept(X: Array) -> Array:
    """Prepend the constant feature x_0 = 1 to every row: (m, n) to (m, n + 1) (lesson 02)."""
    ones = np.ones(len(X))
    return np.column_stack([ones, X])


@checked_by(_arguments.check_scaling)
def standardize(X: Array, X_train: Array) -> Array:
    """Subtract each column's training mean, and divide by its standard deviation (lesson 02).

    Parameters
    ----------
    X : (any number of rows, n) the rows to scale.
    X_train : (m, n) the rows that supply each column's mean and standard deviation.
    """
    mean = X_train.mean(axis=0)
    std = X_train.std(axis=0)
    return (X - mean) / np.where(is_constant(X_train), 1, std)


@checked_by(_arguments.check_columns)
def is_constant(X: Array) -> NDArray[np.bool]:
    """Return, for each column, whether its values differ by no more than rounding error."""
    largest, smallest = X.max(axis=0), X.min(axis=0)
    return np.asarray(largest - smallest <= 1e-14 * np.abs(largest))


@checked_by(_arguments.check_powers)
def powers(x: Array, degree: int) -> Array:
    """Turn one feature, (m,), into the columns x, x**2, ..., x**degree (lesson 02)."""
    exponents = np.arange(1, degree + 1)
    return x[:, None] ** exponents


@checked_by(_arguments.check_polynomial)
def polynomial(X: Array, degree: int) -> Array:
    """Return every product of 1 to `degree` columns of X, lowest degree first (lesson 03).

    Two features and degree 2 give x1, x2, x1**2, x1 * x2, x2**2. There is no constant column.
    """
    terms = [
        X[:, list(factors)].prod(axis=1)
        for size in range(1, degree + 1)
        for factors in combinations_with_replacement(range(X.shape[1]), size)
    ]
    return np.column_stack(terms)


@checked_by(_arguments.check_one_hot)
def one_hot(labels: Integers, K: int) -> Array:
    """Turn (m,) labels from 0 to K - 1 into (m, K) rows with a single 1 each (lesson 03)."""
    Y = np.zeros((len(labels), K))
    Y[np.arange(len(labels)), labels] = 1
    return Y


@checked_by(_arguments.check_split)
def split_rows(
    m: int, m_val: int, m_test: int, rng: np.random.Generator
) -> tuple[Integers, Integers, Integers]:
    """Partition the indices 0 to m - 1 at random into training, validation and test (lesson 02)."""
    indices = rng.permutation(m)
    m_train = m - m_val - m_test
    return indices[:m_train], indices[m_train : m_train + m_val], indices[m_train + m_val :]
