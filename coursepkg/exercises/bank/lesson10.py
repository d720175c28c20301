"""Exercises of lesson 10: batch normalization and dense blocks."""

import functools
from collections.abc import Sequence

import numpy as np

from coursepkg import nn
from coursepkg.arrays import Array
from coursepkg.exercises.bank.draws import (
    Rng,
    draw_count,
    numbers,
    pick,
)
from coursepkg.exercises.exercise import Answer, Exercise
from coursepkg.nn.hooks import Pass


def standardize_backward(grad: Array, x: Array, eps: float) -> Array:
    """Carry the gradient back through standardizing each column of x, (m, n), over the batch."""
    std = np.sqrt(x.var(axis=0) + eps)
    x_hat = (x - x.mean(axis=0)) / std
    return (grad - grad.mean(axis=0) - x_hat * (grad * x_hat).mean(axis=0)) / std


def residual_backward(grad: Array, backward: Pass) -> Array:
    """Return the gradient for x, where the output was `x + F(x)` and `backward` belongs to F."""
    return grad + backward(grad)


def dense_block_weights(channels: int, growth: int, depth: int) -> int:
    """Count the convolutions' weights in a dense block of bottleneck layers."""
    total = 0
    for k in range(depth):
        total += (channels + k * growth) * 4 * growth + 9 * 4 * growth * growth
    return total


def _draw_images(rng: Rng, m: int, n: int) -> tuple[Array | float, ...]:
    C = 1 + n // 2
    return (
        numbers(rng, 2 + m // 4, C, draw_count(rng, 2, 2, 4), 1 + n % 3),
        numbers(rng, C),
        numbers(rng, C),
        pick(rng, 0.1, 0.5),
    )


def _make_normalizer(*axes: int) -> Answer:
    def compute_variant(x: Array, gamma: Array, beta: Array, eps: float) -> Array:
        x_hat = (x - x.mean(axis=axes, keepdims=True)) / np.sqrt(
            x.var(axis=axes, keepdims=True) + eps
        )
        return gamma[:, None, None] * x_hat + beta[:, None, None]

    return compute_variant


def _draw_feature_maps(rng: Rng, m: int, channel_count: int) -> Array:
    """Draw a table or, for larger m, images: the channels are axis 1 of both."""
    return numbers(rng, 1 + m // 4, channel_count, *([2, 3] if m > 5 else []))


def _draw_block_gradient(rng: Rng, m: int, n: int) -> tuple[Array, list[int]]:
    growths = [draw_count(rng, 2, 1, 3)] * draw_count(rng, min(m, 3), 1, 4)
    *widths, total = np.cumsum([n, *growths]).tolist()
    return _draw_feature_maps(rng, m, total), widths


def _call_forward(f: Answer, x: Array, depth: int) -> Array:
    return f(x, [lambda x, k=k: x.sum(axis=1, keepdims=True) + k for k in range(depth)])


def _call_backward(f: Answer, grad: Array, widths: Sequence[int]) -> Array:
    def backward(width: int, g: Array) -> Array:
        return np.stack([c * g.sum(axis=1) for c in range(1, width + 1)], axis=1)

    return f(grad, [functools.partial(backward, width) for width in widths], widths)


def _run_chain(x: Array, forwards: Sequence[Pass]) -> list[Array]:
    parts = [x]
    for forward in forwards:
        parts.append(forward(parts[-1]))
    return parts


def _backward_without_skips(grad: Array, backwards: Sequence[Pass], widths: Sequence[int]) -> Array:
    for backward, width in zip(backwards[::-1], widths[::-1], strict=True):
        grad = backward(grad[:, width:])
    return grad


def _backward_without_accumulation(
    grad: Array, backwards: Sequence[Pass], widths: Sequence[int]
) -> Array:
    ends = [*widths[1:], None]
    parts = [back(grad[:, a:b]) for back, a, b in zip(backwards, widths, ends, strict=True)]
    return np.sum([part[:, : widths[0]] for part in (grad, *parts)], axis=0)


EXERCISES = [
    Exercise(
        nn.batch_norm,
        kind="warm-up",
        minutes=8,
        cases={"basic": _draw_images},
        mistakes={
            "You standardize each pixel by itself. A channel's statistics pool all "
            "its positions.": _make_normalizer(0),
            "You standardize each image by itself. The statistics pool the "
            "batch too.": _make_normalizer(2, 3),
            "You use one mean for all channels. Each has its own.": _make_normalizer(0, 1, 2, 3),
            "You add `eps` to the standard deviation. It is added to the "
            "variance, under the root.": (
                lambda x, gamma, beta, eps: nn.batch_norm(
                    x, gamma, beta, (x.std(axis=(0, 2, 3), keepdims=True) * 2 + eps) * eps
                )
            ),
            "`eps` is missing. It is added to the variance, under the root.": (
                lambda x, gamma, beta, eps: nn.batch_norm(x, gamma, beta, 0)
            ),
        },
        hints=[
            "`mean` and `var` take several axes at once, as a tuple, and `keepdims=True`.",
            "`gamma[:, None, None]` lines up with the last three axes, `(C, H, W)`.",
        ],
        why="All positions in a channel share one filter, so they share one mean and variance too.",
    ),
    Exercise(
        standardize_backward,
        kind="warm-up",
        minutes=8,
        cases={
            "basic": lambda rng, m, n: (
                numbers(rng, m + 2, n),
                numbers(rng, m + 2, n),
                pick(rng, 0.1, 0.5),
            )
        },
        mistakes={
            "You treat the mean and variance as constants. Both depend on `x`.": (
                lambda grad, x, eps: grad / np.sqrt(x.var(axis=0) + eps)
            ),
            "The variance's term needs the standardized values, and you use `x` itself.": (
                lambda grad, x, eps: (
                    (grad - grad.mean(axis=0) - x * (grad * x).mean(axis=0))
                    / np.sqrt(x.var(axis=0) + eps)
                )
            ),
            "The path through the variance is missing.": (
                lambda grad, x, eps: (grad - grad.mean(axis=0)) / np.sqrt(x.var(axis=0) + eps)
            ),
            "The division by the standard deviation is missing.": (
                lambda grad, x, eps: (
                    standardize_backward(grad, x, eps) * np.sqrt(x.var(axis=0) + eps)
                )
            ),
        },
        hints=[
            "Recompute the standard deviation and the standardized `x` first.",
            "Every mean is over axis 0.",
        ],
        why="What is left of the gradient can change neither the batch's mean nor its variance.",
    ),
    Exercise(
        residual_backward,
        kind="derive",
        minutes=3,
        cases={"basic": lambda rng, m, n: (numbers(rng, m, n),)},
        call=lambda f, grad: f(grad, lambda g: 3 * g[:, ::-1]),
        setup="backward(g) = 3 * g[:, ::-1]",
        mistakes={
            "The skip connection's gradient is missing.": lambda grad, backward: backward(grad),
            "The skip connection's derivative is 1, so it passes back `grad`, not 1.": (
                lambda grad, backward: 1 + backward(grad)
            ),
            "You divide the gradient between the two paths. Each gets all of it.": (
                lambda grad, backward: (grad + backward(grad)) / 2
            ),
        },
        hints=["`x` reaches the output by two paths.", "One of them changes nothing."],
        why="However little comes back through F, the first term arrives intact.",
    ),
    Exercise(
        nn.dense_block_forward,
        kind="build",
        minutes=5,
        cases={
            "basic": lambda rng, m, n: (
                _draw_feature_maps(rng, m, 1 + n // 2),
                draw_count(rng, min(m, 3)),
            )
        },
        call=_call_forward,
        setup="there are depth layers, and layer k returns x.sum(axis=1, keepdims=True) + k",
        mistakes={
            "Each of your layers sees only the one before it. It should see everything so far.": (
                lambda x, forwards: np.hstack(_run_chain(x, forwards))
            ),
            "You put new channels in front. Append them.": (
                lambda x, forwards: functools.reduce(lambda x, f: np.hstack([f(x), x]), forwards, x)
            ),
            "You add the outputs, as a residual network does. Concatenate them.": (
                lambda x, forwards: functools.reduce(lambda x, f: x + f(x), forwards, x)
            ),
            "Each of your layers sees only the block's input. It should see "
            "the new channels too.": lambda x, forwards: np.hstack([x, *(f(x) for f in forwards)]),
        },
        hints=[
            "Keep one array of everything so far.",
            "`np.concatenate([a, b], axis=1)` concatenates channels.",
        ],
        why="The growing array is at once the next layer's input and, at the end, the block's "
        "output.",
    ),
    Exercise(
        nn.dense_block_backward,
        kind="build",
        minutes=15,
        cases={"basic": _draw_block_gradient},
        call=_call_backward,
        setup="channel c = 1, ..., widths[k] of layer k's backward(g) is c * g.sum(axis=1)",
        mistakes={
            "Only what comes through each layer gets back. Its input channels were also passed "
            "on directly.": _backward_without_skips,
            "Each layer gets only the gradient from the block's output. Later layers add to its "
            "channels first.": _backward_without_accumulation,
            "You keep the direct path only. Each layer adds a term too.": (
                lambda grad, backwards, widths: grad[:, : widths[0]]
            ),
        },
        hints=[
            "Go through the layers in reverse, and split `grad` at that layer's width.",
            "The back part goes through the layer. Add the result to the front part, and carry on.",
        ],
        why="Each iteration takes one layer's channels off the end, so `grad` shrinks to the "
        "input's width.",
    ),
    Exercise(
        dense_block_weights,
        kind="derive",
        minutes=8,
        cases={"basic": lambda rng, m, n: (4 + n, int(rng.integers(2, 5)), m)},
        mistakes={
            "All your layers see the same number of channels. It grows by `growth` each time.": (
                lambda c, g, depth: depth * dense_block_weights(c, g, 1)
            ),
            "Your first layer already sees its own output. It sees just `channels`.": (
                lambda c, g, depth: dense_block_weights(c + g, g, depth)
            ),
            "A 3 x 3 kernel has 9 weights for each pair of channels.": (
                lambda c, g, depth: dense_block_weights(c, g, depth) - 24 * g * g * depth
            ),
        },
        hints=[
            "A convolution has `in * out * k * k` weights.",
            "Counting from 0, layer `k` sees `channels + k * growth` channels.",
        ],
        why="Only the cheap 1 x 1 term grows with depth. That is what the bottleneck is for.",
    ),
]
