"""The boundary between users' input and the mathematics, which assumes clean arrays."""

import functools
import math
from collections.abc import Callable, Collection, Sequence, Sized
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from coursepkg._backend import Array, Integers

__all__ = ["Array", "Integers", "Seed"]

Seed = int | np.random.Generator


def checked_by[R](
    check: Callable[..., tuple[Any, ...]],
) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """Decorate a formula, so that `check` validates and converts its arguments first."""

    def decorate_formula(formula: Callable[..., R]) -> Callable[..., R]:
        @functools.wraps(formula)
        def call_formula(*args: Any, **kwargs: Any) -> R:
            return formula(*check(*args, **kwargs))

        return call_formula

    return decorate_formula


def as_floats(name: str, value: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
    """Convert to an array of real numbers, which may be empty or hold NaN."""
    if value is None:
        raise ValueError(
            f"Expected array-like (array or non-string sequence), got None for {name}."
        )
    if hasattr(value, "toarray"):
        raise ValueError(
            f"{name} is a sparse matrix, which is not supported. Use {name}.toarray()."
        )
    try:
        array = np.asarray(value)
        if array.dtype.kind in "cmM":
            reason = "Complex data not supported" if array.dtype.kind == "c" else "Got times"
            raise TypeError(f"{reason}: dtype is {array.dtype}")
        with np.errstate(over="ignore"):
            floats: Array = array.astype(dtype, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be real numbers in rows of equal length, with text encoded as numbers "
            f"and nothing missing ({error})."
        ) from None
    return floats


def as_numbers(name: str, value: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
    """Convert to an array of finite numbers that is not empty."""
    array = as_floats(name, value, dtype)
    if array.size == 0:
        axis = "feature" if len(array) else "example"
        raise ValueError(
            f"{name} is empty: it has 0 {axis}(s) (shape={array.shape}) while a minimum of 1 is "
            "required."
        )
    flat = array.ravel(order="K")
    with np.errstate(all="ignore"):
        may_be_invalid = not np.isfinite(flat @ flat)  # one pass, with no temporary array
    if may_be_invalid and len(indices := np.argwhere(~np.isfinite(np.atleast_1d(array)))):
        raise ValueError(
            f"{name} has {len(indices)} missing or infinite values (NaN or inf), the first at "
            f"{name}{indices[0].tolist()}. Drop those rows or impute the values."
        )
    return array


def as_matrix(name: str, value: ArrayLike) -> Array:
    """Convert to an (m, n) float64 matrix with a row per example."""
    X = as_numbers(name, value)
    if X.ndim != 2:
        raise ValueError(
            f"{name} must have shape (examples, features), got {X.shape}. Reshape your data: "
            f"np.reshape({name}, (-1, 1)) for one feature, or (1, -1) for one example."
        )
    return X


def as_vector(name: str, value: ArrayLike) -> Array:
    """Convert (m,) or (m, 1) numbers to shape (m,)."""
    return squeeze_column(name, as_numbers(name, value))


def as_labels(name: str, value: ArrayLike) -> NDArray[Any]:
    """Convert (m,) or (m, 1) class labels, either integers or strings, to shape (m,)."""
    # As objects, because NumPy would turn the NaN in ["a", nan] into the label "nan".
    labels = np.asarray(value, dtype=object if isinstance(value, list | tuple) else None)
    if labels.dtype.kind in "OT" and labels.ndim:
        is_string = [isinstance(label, str) for label in labels.flat]
        if any(is_string) and not all(is_string):
            index = is_string.index(False)
            raise ValueError(
                f"{name} holds string labels, but {name}[{index}] is {labels.flat[index]!r}. "
                "Drop rows whose label is missing, and write all labels the same way."
            )
        labels = np.array(labels.tolist())
    if labels.dtype.kind not in "US" and np.any(fractions := as_numbers(name, value) % 1):
        raise ValueError(
            f"{name} must hold class labels, got the continuous value {labels[fractions != 0][0]}. "
            "Threshold any scores first; to predict a quantity, use regression."
        )
    return squeeze_column(name, labels)


def as_class_indices(name: str, value: ArrayLike, K: int) -> Integers:
    """Convert (m,) or (m, 1) labels from 0 to K - 1, or booleans, to (m,) integers."""
    labels = as_labels(name, value)
    invalid = labels if labels.dtype.kind in "US" else labels[(labels < 0) | (labels >= K)]
    if len(invalid):
        raise ValueError(
            f"{name} holds the label {invalid[0].item()!r}, but labels must be integers from 0 to "
            f"{K - 1}. np.unique({name}, return_inverse=True) renumbers labels that are strings or "
            f"start at 1, and {name} == label singles out one class."
        )
    return labels.astype(int)


def squeeze_column(name: str, array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim == 0 or array.shape[1:] not in [(), (1,)]:
        raise ValueError(
            f"{name} must have one value per example, shape (m,) or (m, 1), got {array.shape}."
        )
    return array.reshape(len(array))


def get_column_names(table: object) -> list[str]:
    """Return a DataFrame's column names if they are strings, and otherwise an empty list."""
    names = list(getattr(table, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


def align_columns(name: str, table: Any, expected_names: Sequence[str]) -> Any:
    """Select a DataFrame's columns in the expected order. Return other input unchanged."""
    names = get_column_names(table)
    if not names or not expected_names or names == list(expected_names):
        return table
    if invalid := [column for column in expected_names if names.count(column) != 1]:
        raise ValueError(f"{name} must have each training column once, got {names} for {invalid}.")
    return table[list(expected_names)]


def require_same_length(**arrays: Sized) -> None:
    """Refuse arrays that disagree on the number of examples."""
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = " and ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise ValueError(f"The numbers of examples (rows) must be equal, but {lengths}.")


def require_range(
    name: str, value: object, *, above: float | None = None, below: float = math.inf
) -> float:
    """Return a float in [0, below), or in (above, below) if `above` is given, or raise."""
    if isinstance(value, Real):
        number = float(value)
        if (number >= 0 if above is None else number > above) and number < below:
            return number
    lower = "at least 0" if above is None else f"greater than {above}"
    upper = f" and less than {below}" if below < math.inf else ""
    raise ValueError(f"{name} must be a finite number, {lower}{upper}, got {value!r}.")


def require_count(name: str, value: object, minimum: int = 1) -> None:
    """Refuse a setting that is not an integer of at least `minimum`."""
    if not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer, at least {minimum}, got {value!r}.")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a setting that is not one of `choices`."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {list(choices)}, got {value!r}.")
