"""How the image layers lay out memory.

Images have the shape (N, C, H, W), but the layers exchange views whose memory order is
(H, C, W, N). With the batch last, even a strided slice of an image consists of long contiguous
runs. With the height first, adjacent rows form a matrix without a copy.
"""

import functools
from collections.abc import Callable

import numpy as np

from coursepkg._backend import Array, Pair


def to_hcwn(images: Array) -> Array:
    """Transpose (N, C, H, W) to (H, C, W, N). Only input from outside the layers is copied."""
    x = images.transpose(2, 1, 3, 0)
    return x if x[0, 0].flags.c_contiguous else np.ascontiguousarray(x)


def to_nchw(x: Array) -> Array:
    """View (H, C, W, N) as (N, C, H, W)."""
    return x.transpose(3, 1, 0, 2)


def flatten_examples(a: Array) -> Array:
    """Return `a.reshape(len(a), -1)`, keeping the batch last in memory if it is."""
    if a.ndim == 4 and a.strides[0] == a.itemsize:
        return a.transpose(1, 2, 3, 0).reshape(-1, len(a)).T
    return a.reshape(len(a), -1)


def reshape_like(rows: Array, template: Array) -> Array:
    """Return `rows.reshape(template.shape)` in the memory order of `template`."""
    result = np.empty_like(template)
    result[...] = rows.reshape(result.shape)
    return result


def copy_column_major(matrix: Array) -> Array:
    """Copy a tall matrix, so that reductions over its few columns read long contiguous runs."""
    return np.array(matrix, order="F")


def subtract_outer(long: Array, short: Array) -> Array:
    """Return `long[:, None] - short` in column-major order, for the same reason."""
    return (long - short[:, None]).T


def pad_images(x: Array, padding: Pair, fill_value: float = 0) -> Array:
    """Pad (H, C, W, N) images. Negative padding crops them."""
    if padding == (0, 0):
        return x
    (H, C, W, N), (top, left) = x.shape, padding
    if top < 0 or left < 0:
        crop_top, crop_left = max(-top, 0), max(-left, 0)
        cropped = x[crop_top : H - crop_top, :, crop_left : W - crop_left]
        return pad_images(cropped, (max(top, 0), max(left, 0)), fill_value)
    padded = np.empty((H + 2 * top, C, W + 2 * left, N), x.dtype)
    padded[:top] = padded[top + H :] = padded[:, :, :left] = padded[:, :, left + W :] = fill_value
    padded[top : top + H, :, left : left + W] = x
    return padded


def with_small_buffer[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Halve the time of per-channel broadcasting: NumPy copies runs shorter than its buffer."""

    @functools.wraps(function)
    def call_function(*args: P.args, **kwargs: P.kwargs) -> R:
        previous_size = np.setbufsize(256)
        try:
            return function(*args, **kwargs)
        finally:
            np.setbufsize(previous_size)

    return call_function


def sum_per_channel(x: Array) -> Array:
    """Sum over every axis but axis 1, as a matrix product, which is faster than `sum`."""
    rows = x.reshape(*x.shape[:2], -1)
    return np.add.reduce(rows @ get_ones(rows.shape[2], rows.dtype))


get_ones = functools.lru_cache(maxsize=32)(np.ones)
