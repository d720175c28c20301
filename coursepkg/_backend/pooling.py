"""Pooling one axis at a time, on strided slices. For the maximum this is 2-3x `argmax`'s speed."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coursepkg._backend import Array, Pair
from coursepkg._backend.memory_layout import pad_images, to_hcwn, to_nchw

HEIGHT, WIDTH = 0, 2  # axes of (H, C, W, N)

Shape = tuple[int, ...]
Backward = Callable[[Array], Array]
Masks = list[tuple[int, Shape, list[Any]]]  # for each axis: its index, input shape and masks


class Window(NamedTuple):
    size: Pair
    stride: Pair
    padding: Pair


def pool_maximum(images: Array, window: Window, is_training: bool) -> tuple[Array, Backward]:
    """Return the maxima, and the function that computes the input gradient."""
    x = pad_images(to_hcwn(images), window.padding, -np.inf)
    row_maxima = functools.reduce(np.maximum, _get_window_slices(x, window, WIDTH))
    z = functools.reduce(np.maximum, _get_window_slices(row_maxima, window, HEIGHT))
    if is_training:  # x is still in the cache; evaluation rarely needs the masks
        masks = _compute_argmax_masks(x, row_maxima, z, window)
        return to_nchw(z), functools.partial(_route_gradient, masks, window)
    return to_nchw(z), lambda grad: _route_gradient(
        _compute_argmax_masks(x, row_maxima, z, window), window, grad
    )


def pool_average(images: Array, window: Window) -> tuple[Array, Backward]:
    """Return the means, and the function that computes the input gradient."""
    x, area = pad_images(to_hcwn(images), window.padding), window.size[0] * window.size[1]
    column_sums = functools.reduce(np.add, _get_window_slices(x, window, HEIGHT))
    shapes = {WIDTH: column_sums.shape, HEIGHT: x.shape}

    def backward(grad_z: Array) -> Array:
        grad: Array = to_hcwn(grad_z) / area
        for axis, shape in shapes.items():
            grad = _scatter_add([grad] * window.size[axis // 2], shape, window, axis)
        return _remove_padding(grad, window)

    sums = functools.reduce(np.add, _get_window_slices(column_sums, window, WIDTH))
    return to_nchw(sums / area), backward


def average_positions(images: Array) -> Array:
    """Return `images.mean(axis=(2, 3))`."""
    return to_hcwn(images).mean(axis=HEIGHT).mean(axis=1).T


def repeat_over_positions(values: Array, H: int, W: int) -> Array:
    """Repeat (N, C) values into (N, C, H, W) images."""
    N, C = values.shape
    return to_nchw(np.broadcast_to(values.T[:, None], (H, C, W, N)).copy())


def _get_window_slices(x: Array, window: Window, axis: int) -> list[Array]:
    """Return views of the first, second ... entry of every window along one axis."""
    size, stride = window.size[axis // 2], window.stride[axis // 2]
    span = x.shape[axis] - size + 1
    return [x[(slice(None),) * axis + (slice(k, k + span, stride),)] for k in range(size)]


def _scatter_add(parts: list[Array], shape: Shape, window: Window, axis: int) -> Array:
    """Invert `_get_window_slices`, adding the parts wherever windows overlap."""
    if len(parts) == window.stride[axis // 2] and shape[axis] % len(parts) == 0:
        return np.stack(parts, axis + 1).reshape(shape)  # the windows tile the axis exactly
    total = np.zeros(shape, parts[0].dtype)
    for view, part in zip(_get_window_slices(total, window, axis), parts, strict=True):
        view += part
    return total


def _compute_argmax_masks(x: Array, row_maxima: Array, z: Array, window: Window) -> Masks:
    return [
        (axis, source.shape, [s >= maxima for s in _get_window_slices(source, window, axis)[:-1]])
        for axis, source, maxima in [(HEIGHT, row_maxima, z), (WIDTH, x, row_maxima)]
    ]


def _route_gradient(masks: Masks, window: Window, grad_z: Array) -> Array:
    """Pass each window's gradient to its first entry that equals the maximum."""
    remainder = to_hcwn(grad_z)
    for axis, shape, axis_masks in masks:
        parts = []
        for mask in axis_masks:
            parts.append(remainder * mask)
            remainder = remainder - parts[-1]
        remainder = _scatter_add([*parts, remainder], shape, window, axis)
    return _remove_padding(remainder, window)


def _remove_padding(x: Array, window: Window) -> Array:
    return to_nchw(pad_images(x, (-window.padding[0], -window.padding[1])))
