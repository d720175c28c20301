"""Shifting every image of a batch by its own offset, with one gather and no Python loop."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coursepkg._backend import Array, Integers


def crop_padded_images(images: Array, padding: int, top: Integers, left: Integers) -> Array:
    """Zero-pad (N, C, H, W) images, and crop each to its old size from the corner (top, left)."""
    # In a flattened image a shift is a single offset. Zeros between the images fill the new rows,
    # and a mask clears the columns that wrap around.
    N, C, H, W = images.shape
    gap = padding * (W + 1)
    spaced = np.zeros((N * C + 1, gap + H * W), images.dtype)
    spaced[:-1, gap:] = images.reshape(N * C, -1)
    starts = spaced.shape[1] * np.arange(N * C).reshape(N, C) + (top * W + left)[:, None]
    shifted = sliding_window_view(spaced.ravel(), H * W)[starts]
    shifted *= _make_column_masks(padding, H, W)[left]
    return shifted.reshape(images.shape)


@functools.lru_cache(maxsize=4)
def _make_column_masks(padding: int, H: int, W: int) -> Array:
    """Return, for each horizontal offset, which pixels of a flat image lie inside the frame."""
    columns = np.arange(W) + np.arange(-padding, padding + 1)[:, None, None]
    return np.tile(((columns >= 0) & (columns < W)).astype(np.float32), H)
