"""Exercises of lesson 09: convolution and pooling."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coursepkg import nn
from coursepkg.arrays import Array
from coursepkg.exercises.bank.draws import (
    Rng,
    draw_count,
    numbers,
)
from coursepkg.exercises.exercise import Exercise
from coursepkg.nn import conv2d, conv2d_backward, max_pool


def slide_filter(image: Array, kernel: Array) -> Array:
    """Return the weighted sum of the image under the kernel, at every position where it fits."""
    kh, kw = kernel.shape
    z = np.zeros((image.shape[0] - kh + 1, image.shape[1] - kw + 1))
    for i in range(z.shape[0]):
        for j in range(z.shape[1]):
            z[i, j] = np.sum(image[i : i + kh, j : j + kw] * kernel)
    return z


def image_patches(image: Array, k: int) -> Array:
    """Return every k x k patch of an (H, W) image as a row, in reading order."""
    H, W = image.shape
    corners = [(i, j) for i in range(H - k + 1) for j in range(W - k + 1)]
    return np.array([image[i : i + k, j : j + k].ravel() for i, j in corners])


def receptive_field(kernels: Sequence[int], strides: Sequence[int]) -> int:
    """Return the width of the patch of input that one unit of the last layer sees."""
    field, spacing = 1, 1
    for kernel, stride in zip(kernels, strides, strict=True):
        field += (kernel - 1) * spacing
        spacing *= stride
    return field


def _draw_layer(rng: Rng, m: int, n: int) -> tuple[Array, Array]:
    C, C_out, k = 1 + n // 2 % 2, 1 + m // 3 % 3, draw_count(rng, 1 + (m > 1), 1, 3)
    return numbers(rng, 1 + m // 4, C, k + draw_count(rng, 1, 0, 4), k + n % 3), numbers(
        rng, C_out, C, k, k
    )


def _draw_forward_problem(
    rng: Rng, m: int, n: int, stride: int, padding: int
) -> tuple[Array | int, ...]:
    x, W = _draw_layer(rng, m, n)
    return x, W, numbers(rng, len(W)), stride, padding


def _draw_backward_problem(rng: Rng, m: int, n: int) -> tuple[Array, ...]:
    x, W = _draw_layer(rng, m, n)
    return numbers(rng, *conv2d(x, W, np.zeros(1), 1, 0).shape), x, W


def _backward_overwriting(grad: Array, x: Array, W: Array) -> tuple[Array, ...]:
    grad_x, k = np.zeros(x.shape), W.shape[2]
    for i, j in np.ndindex(grad.shape[2:]):
        grad_x[:, :, i : i + k, j : j + k] = np.tensordot(grad[:, :, i, j], W, 1)
    return grad_x, *conv2d_backward(grad, x, W)[1:]


def _draw_pooling_problem(rng: Rng, m: int, n: int, *leftovers: int) -> tuple[Array, int]:
    size, rows, columns = (
        draw_count(rng, 2, 2, 4),
        draw_count(rng, min(n, 2), 1, 3),
        draw_count(rng, 2, 1, 3),
    )
    height, width = np.array([rows, columns]) * size + np.multiply(leftovers, size - 1)
    return numbers(rng, 1 + m // 6, 1 + n // 3, height, width), size


def _pool_row_segments(x: Array, size: int) -> Array:
    N, C, h, w = max_pool(x, size).shape
    return x[:, :, : h * size, : w * size].reshape(N, C, h, w, -1).max(axis=-1)


EXERCISES = [
    Exercise(
        slide_filter,
        kind="build",
        minutes=8,
        cases={
            "basic": lambda rng, m, n: (
                numbers(rng, draw_count(rng, 2 + m % 3, 3, 6), 3 + n % 3),
                numbers(rng, draw_count(rng, 2, 1, 3), draw_count(rng, 1 + min(n, 2), 1, 3)),
            )
        },
        mistakes={
            "You turn the kernel by 180°, as the convolution of signal processing does. Networks "
            "compute the cross-correlation.": lambda image, kernel: slide_filter(
                image, np.flip(kernel)
            ),
            "The last row and column are missing. A kernel of size `k` fits in `H - k + "
            "1` positions.": (lambda image, kernel: slide_filter(image, kernel)[:-1, :-1]),
            "You average the products. Sum them.": lambda image, kernel: (
                slide_filter(image, kernel) / kernel.size
            ),
        },
        hints=[
            "Make an array for the result, and loop over its rows and columns.",
            "The patch at `(i, j)` is `image[i : i + kh, j : j + kw]`. Multiply entry by entry.",
        ],
        why="Each entry is one neuron's weighted sum, and all the neurons use the same weights.",
    ),
    Exercise(
        nn.output_size,
        kind="warm-up",
        minutes=3,
        cases={
            "basic": lambda rng, m, n: (
                m + 7,
                int(rng.integers(2, 6)),
                1 + n % 3,
                int(rng.integers(3)),
            )
        },
        mistakes={
            "Padding is added on both sides.": lambda size, k, s, p: (size + p - k) // s + 1,
            "You count the moves of the window. Its first position counts too.": (
                lambda size, k, s, p: (size + 2 * p - k) // s
            ),
            "A window that only partly fits does not count. Round down, with `//`.": (
                lambda size, k, s, p: (size + 2 * p - k) / s + 1
            ),
        },
        hints=[
            "How far can the window move, from its first position?",
            "Divide that by the stride.",
        ],
        why="There is one more position than there are moves.",
    ),
    Exercise(
        nn.conv2d,
        kind="build",
        minutes=20,
        cases={
            "basic": lambda rng, m, n: _draw_forward_problem(rng, m, n, 1, 0),
            "stride and padding": lambda rng, m, n: _draw_forward_problem(
                rng, m, n, draw_count(rng, 1 + m % 2, 1, 3), n % 3
            ),
        },
        mistakes={
            "The bias is added once for each input channel. It belongs once in each output.": (
                lambda x, W, b, s, p: conv2d(x, W, b * x.shape[1], s, p)
            ),
            "Only the last input channel counts. Sum over all of them.": (
                lambda x, W, b, s, p: conv2d(x[:, -1:], W[:, -1:], b, s, p)
            ),
            "The output has the right size, but your window moves one pixel at a time. It starts "
            "at `i * stride`.": lambda x, W, b, s, p: conv2d(x, W, b, 1, p)[
                tuple(map(slice, conv2d(x, W, b, s, p).shape))
            ],
        },
        hints=[
            "`np.pad(x, [(0, 0), (0, 0), (p, p), (p, p)])` pads the last two axes only.",
            "Loop over the output's rows and columns. The patch is `(N, C, k, k)`.",
            "Flattened to rows, the patch meets the flattened filters as in a dense layer.",
        ],
        why="At each position it is a dense layer on the patch, so only the positions need a loop.",
    ),
    Exercise(
        nn.conv2d_backward,
        kind="build",
        minutes=20,
        cases={"basic": _draw_backward_problem},
        returns=("grad_x", "grad_W", "grad_b"),
        mistakes={
            "Patches overlap, so a pixel gets gradient from several. You overwrite "
            "it; add.": _backward_overwriting,
            "You average over the images. The `1 / m` is already in `grad_z`.": (
                lambda g, x, W: (
                    conv2d_backward(g, x, W)[0],
                    *conv2d_backward(g / len(x), x, W)[1:],
                )
            ),
            "Your `grad_b` sums over the images only. All positions share the bias too.": (
                lambda g, x, W: (*conv2d_backward(g, x, W)[:2], g.sum(axis=0))
            ),
        },
        hints=[
            "Use the same loop over positions as in the forward pass.",
            "At each position, apply `dense_backward`'s products, and add "
            "the results in with `+=`.",
        ],
        why="Whatever was used many times going forward has a sum for its gradient.",
    ),
    Exercise(
        image_patches,
        kind="build",
        minutes=6,
        cases={
            "basic": lambda rng, m, n: (
                numbers(rng, 3 + m % 2, 4 + n % 2),
                draw_count(rng, 2 + m // 5 % 2, 1, 3),
            )
        },
        mistakes={
            "Your patches are columns. Make each a row.": lambda image, k: (
                image_patches(image, k).T
            ),
            "The patches are not flattened into rows.": lambda image, k: sliding_window_view(
                image, (k, k)
            ),
            "You go down each column first. Reading order goes along each row.": (
                lambda image, k: image_patches(image.T, k).reshape(-1, k, k).mT.reshape(-1, k * k)
            ),
        },
        hints=[
            "Loop as in `slide_filter`, and collect the patches in a list.",
            "`ravel` flattens one.",
        ],
        why="The copying is done once, and then serves any number of filters.",
    ),
    Exercise(
        nn.max_pool,
        kind="build",
        minutes=10,
        cases={
            "basic": lambda rng, m, n: _draw_pooling_problem(rng, m, n, 0, 0),
            "leftovers": lambda rng, m, n: _draw_pooling_problem(rng, m, n, m % 2, 1 - m * n % 2),
        },
        mistakes={
            "That is average pooling.": lambda x, size: nn.AvgPool2D(size).forward(x),
            "Your reshape cuts the image into runs along its rows. For square windows, split the "
            "height and the width each in two: (N, C, h, size, w, size).": _pool_row_segments,
            "Your windows overlap. They should move by `size`.": (
                lambda x, size: nn.MaxPool2D(size, stride=1).forward(x)
            ),
            "You take the maximum across the channels too. Each is pooled by itself.": (
                lambda x, size: 0 * max_pool(x, size) + max_pool(x, size).max(axis=1, keepdims=True)
            ),
        },
        hints=[
            "The output has `H // size` rows and `W // size` columns.",
            "Loop over them, and take `max(axis=(2, 3))` of each tile.",
        ],
        why="Reshaping gives each tile two axes of its own, so one `max` does them all.",
    ),
    Exercise(
        receptive_field,
        kind="warm-up",
        minutes=6,
        cases={
            "basic": lambda rng, m, n: (
                rng.integers(1, 6, n).tolist(),
                rng.integers(1, 4, n).tolist(),
            )
        },
        mistakes={
            "The strides are ignored. After a stride, each step of a kernel covers more pixels.": (
                lambda kernels, strides: 1 + sum(kernels) - len(kernels)
            ),
            "A layer's own stride does not widen its field. It affects only later layers.": (
                lambda kernels, strides: 1 + (np.array(kernels) - 1) @ np.cumprod(strides)
            ),
            "Only the previous stride counts in yours. All earlier strides multiply.": (
                lambda kernels, strides: 1 + (np.array(kernels) - 1) @ np.array([1, *strides[:-1]])
            ),
        },
        hints=[
            "Keep two numbers: the field so far, and the distance in pixels between neighbouring "
            "units.",
            "Both start at 1. Widen the field first, and then update the distance.",
        ],
        why="A kernel of size `k` reaches `k - 1` neighbours beyond the first.",
    ),
]
