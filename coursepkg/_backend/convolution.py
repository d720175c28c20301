"""`nn.conv2d` and `nn.conv2d_backward` as matrix products, on (H, C, W, N) memory.

Copying every patch (im2col) would multiply the memory by the kernel's area. Here the kernel's
height costs nothing, because adjacent rows are contiguous, and its width is unfolded on whichever
side has fewer channels.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from coursepkg._backend import Array, Pair
from coursepkg._backend.memory_layout import (
    pad_images,
    sum_per_channel,
    to_hcwn,
    to_nchw,
    with_small_buffer,
)


class Cache(NamedTuple):
    """What the backward pass needs of the forward pass."""

    x: Array  # the input if `is_narrowing`, and otherwise its patches
    is_narrowing: bool  # the output has fewer channels, so it is the side to unfold
    input_size: Pair
    stride: Pair
    padding: Pair


@with_small_buffer
def compute_output(
    images: Array, W: Array, b: Array | None, stride: Pair, padding: Pair
) -> tuple[Array, Cache]:
    x, (C_out, C, kh, kw) = to_hcwn(images), W.shape
    if is_narrowing := C_out < C and stride == (1, 1) and kw > 1:
        z = _multiply_then_shift(x, W, padding)
    else:
        x = _unfold_patches(x, (kh, kw), stride, padding)
        z = _apply_filters(W, x, len(images))
    if b is not None:
        z += b[:, None, None]
    return to_nchw(z), Cache(x, is_narrowing, images.shape[2:], stride, padding)


@with_small_buffer
def compute_gradients(grad_z: Array, W: Array, cache: Cache) -> tuple[Array, Array]:
    """Return the gradients for the input and W. The first is a convolution with flipped filters."""
    delta, flipped_W, (kh, kw) = to_hcwn(grad_z), _flip_filters(W), W.shape[2:]
    padding = kh - 1 - cache.padding[0], kw - 1 - cache.padding[1]
    if cache.is_narrowing:  # the patches of delta serve both gradients
        patches = _unfold_patches(delta, (kh, kw), (1, 1), padding)
        grad_W = _flip_filters(_correlate_patches(cache.x, patches, (kh, kw)))
        return to_nchw(_apply_filters(flipped_W, patches, len(grad_z))), grad_W
    grad_W = _correlate_patches(delta, cache.x, (kh, kw))
    delta = _dilate_gradient(delta, (kh, kw), cache)
    if kw > 1:
        return to_nchw(_multiply_then_shift(delta, flipped_W, padding)), grad_W
    patches = _unfold_patches(delta, (kh, kw), (1, 1), padding)
    return to_nchw(_apply_filters(flipped_W, patches, len(grad_z))), grad_W


def compute_filter_gradient(grad_z: Array, W: Array, cache: Cache) -> Array:
    if cache.is_narrowing:
        return compute_gradients(grad_z, W, cache)[1]
    return _correlate_patches(to_hcwn(grad_z), cache.x, W.shape[2:])


def compute_bias_gradient(grad_z: Array) -> Array:
    return sum_per_channel(to_hcwn(grad_z))


def _unfold_patches(x: Array, kernel: Pair, stride: Pair, padding: Pair) -> Array:
    """Return one matrix per output row, with a patch in each column: (rows, kh kw C, columns N)."""
    x = pad_images(x, padding)
    H, C, W, N = x.shape
    if kernel == stride == (1, 1):  # each pixel is its own patch
        return x.reshape(H, C, W * N)
    columns, (h, c, w, n) = (W - kernel[1]) // stride[1] + 1, x.strides
    shape, strides = (H, kernel[1], C, columns, N), (h, w, c, w * stride[1], n)
    rows = as_strided(x, shape, strides, writeable=False).reshape(H, kernel[1] * C, columns * N)
    return _view_row_windows(rows, kernel[0], stride[0])


def _view_row_windows(rows: Array, height: int, stride: int) -> Array:
    """View each window of `height` adjacent rows as a single matrix."""
    if height == 1:
        return rows[::stride]
    rows = np.ascontiguousarray(rows)
    shape = (len(rows) - height) // stride + 1, height * rows.shape[1], rows.shape[2]
    step = rows.itemsize
    strides = stride * rows[0].size * step, shape[2] * step, step
    return as_strided(rows, shape, strides, writeable=False)


def _apply_filters(W: Array, patches: Array, N: int) -> Array:
    products = W.transpose(0, 2, 3, 1).reshape(len(W), -1) @ patches
    return products.reshape(len(patches), len(W), -1, N)


def _correlate_patches(x: Array, patches: Array, kernel: Pair) -> Array:
    """Sum x times each patch entry over all positions, giving (channels of x, C, kh, kw)."""
    rows = x.reshape(*x.shape[:2], -1)
    if rows.shape[1] < patches.shape[1]:  # BLAS is up to twice as fast with the taller factor first
        total = (patches @ rows.transpose(0, 2, 1)).sum(axis=0).T
    else:
        total = (rows @ patches.transpose(0, 2, 1)).sum(axis=0)
    return total.reshape(len(total), *kernel, -1).transpose(0, 3, 1, 2)


def _multiply_then_shift(x: Array, W: Array, padding: Pair) -> Array:
    """Convolve at stride 1 without copying patches, for filters that reduce the channels.

    Each column of the kernel is applied everywhere, and the results are added with an offset.
    """
    (C_out, _, kh, kw), (H, C, width, N) = W.shape, x.shape
    filters, rows = W.transpose(3, 0, 2, 1).reshape(kw * C_out, -1), x.reshape(H * C, -1)
    products = np.empty((H + 2 * padding[0] - kh + 1, kw, C_out, width, N), np.result_type(W, rows))
    for top, product in enumerate(products.reshape(len(products), kw * C_out, -1), -padding[0]):
        window = rows[max(top, 0) * C : max(top + kh, 0) * C]  # rows of padding would add nothing
        skipped = max(-top, 0) * C
        np.matmul(filters[:, skipped : skipped + len(window)], window, out=product)
    columns = width + 2 * padding[1] - kw + 1
    aligned = padding[1] if columns == width else None  # this column of the kernel needs no shift
    if aligned is None:
        z = np.zeros((len(products), C_out, columns, N), products.dtype)
    else:
        z = products[:, aligned].copy()
    for v in range(kw):
        shift = v - padding[1]
        start, stop = max(0, -shift), min(columns, width - shift)
        if v != aligned and start < stop:
            z[:, :, start:stop] += products[:, v, :, start + shift : stop + shift]
    return z


def _flip_filters(W: Array) -> Array:
    """Rotate the filters by 180 degrees, and swap their input and output channels."""
    return W[:, :, ::-1, ::-1].transpose(1, 0, 2, 3)


def _dilate_gradient(delta: Array, kernel: Pair, cache: Cache) -> Array:
    """Insert zeros at the positions that the stride skipped."""
    if cache.stride == (1, 1):
        return delta
    (H, W), (top, left), (_, C_out, _, N) = cache.input_size, cache.padding, delta.shape
    shape = H + 2 * top - kernel[0] + 1, C_out, W + 2 * left - kernel[1] + 1, N
    dilated = np.zeros(shape, delta.dtype)
    dilated[:: cache.stride[0], :, :: cache.stride[1]] = delta
    return dilated
