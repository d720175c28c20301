"""Exercises of lesson 11: cross-stage partial blocks."""

import numpy as np

from coursepkg import nn
from coursepkg.arrays import Array, Integers
from coursepkg.exercises.bank.draws import (
    Rng,
    draw_count,
    numbers,
)
from coursepkg.exercises.exercise import Answer, Exercise
from coursepkg.nn import cross_stage_forward
from coursepkg.nn.hooks import Pass


def gradient_terms(channels: int, growth: int, depth: int) -> Integers:
    """For each channel of a dense block's output, count the layers that send it a gradient."""
    counts = np.ones(channels + depth * growth, dtype=int)  # the transition reads them all
    for k in range(depth):
        counts[: channels + k * growth] += 1
    return counts


def csp_stage(x: Array, keep: int, block: Pass, inner: Pass, outer: Pass) -> Array:
    """Return x_U, where `inner` is the transition that makes x_T and `outer` the one after it."""
    x_T = inner(block(x[:, keep:]))
    return outer(np.concatenate([x[:, :keep], x_T], axis=1))


def stage_weights(channels: int, growth: int, depth: int, keep: int) -> tuple[int, int, int]:
    """Count the weights of a CSP stage's dense block, inner transition and outer transition."""
    block_inputs = channels - keep
    block = sum((block_inputs + k * growth) * 4 * growth + 36 * growth**2 for k in range(depth))
    block_outputs = block_inputs + depth * growth
    concatenated = keep + block_outputs // 2
    return block, block_outputs * (block_outputs // 2), concatenated * (concatenated // 2)


def _draw_split(rng: Rng, m: int, n: int) -> tuple[Array, int]:
    return numbers(rng, 1 + m // 4, n + 2, *([2, 3] if m > 5 else [])), draw_count(
        rng, 1 + (m % 2) * (n // 2), 1, n
    )


def _append_channel(x: Array) -> Array:
    return np.hstack([x, 2 * x[:, :1] + 1])


def _call_stage(f: Answer, x: Array, keep: int) -> Array:
    return f(
        x, keep, _append_channel, lambda x: x[:, 1:] - 3 * x[:, :1], lambda x: x.cumsum(axis=1)
    )


def _count_without_bypass(c: int, g: int, depth: int, keep: int) -> tuple[int, int, int]:
    return stage_weights(c - keep, g, depth, 0)


EXERCISES = [
    Exercise(
        gradient_terms,
        kind="derive",
        minutes=8,
        cases={"basic": lambda rng, m, n: (1 + n // 2, int(rng.integers(1, 4)), min(m, 7))},
        mistakes={
            "The transition after the block reads every channel too.": (
                lambda c, g, depth: gradient_terms(c, g, depth) - 1
            ),
            "You let a layer send gradient to its own output. It sends to what it reads.": (
                lambda c, g, depth: gradient_terms(c + g, g, depth)[:-g]
            ),
            "Yours has the newest channels read most. It is the oldest that every layer reads.": (
                lambda c, g, depth: gradient_terms(c, g, depth)[::-1]
            ),
        },
        hints=[
            "Start from a 1 for every channel.",
            "Each layer adds 1 to all the channels that it reads.",
        ],
        why="Gradient flows back along every connection that was used going forward.",
    ),
    Exercise(
        nn.cross_stage_forward,
        kind="warm-up",
        minutes=3,
        cases={"basic": _draw_split},
        call=lambda f, x, keep: f(x, keep, _append_channel),
        setup="forward(x) = np.hstack([x, 2 * x[:, :1] + 1])",
        mistakes={
            "The block gets all the channels. It should get only those that do not bypass it.": (
                lambda x, keep, forward: np.hstack([x[:, :keep], forward(x)])
            ),
            "The bypassing channels go in front.": lambda x, keep, forward: np.hstack(
                [forward(x[:, keep:]), x[:, :keep]]
            ),
            "You send the first `keep` channels through the block. They are the ones that "
            "bypass it.": (lambda x, keep, forward: np.hstack([x[:, keep:], forward(x[:, :keep])])),
        },
        hints=["`x[:, :keep]` and `x[:, keep:]` are the two parts.", "Concatenate along axis 1."],
        why="Splitting and concatenating use no weights, so the bypass is free.",
    ),
    Exercise(
        nn.cross_stage_backward,
        kind="derive",
        minutes=5,
        cases={"basic": _draw_split},
        call=lambda f, grad, keep: f(grad, keep, lambda g: g[:, :-1] + 2 * g[:, -1:]),
        setup="backward(g) = g[:, :-1] + 2 * g[:, -1:]",
        mistakes={
            "The bypassing channels get no gradient from you. They were used, so they "
            "get theirs.": (
                lambda grad, keep, backward: np.hstack(
                    [0 * grad[:, :keep], backward(grad[:, keep:])]
                )
            ),
            "The whole gradient goes through the block. Only that of its own channels should.": (
                lambda grad, keep, backward: backward(grad)
            ),
            "Only the block's part is returned. The input also had the bypassing channels.": (
                lambda grad, keep, backward: backward(grad[:, keep:])
            ),
            "You add the two gradients. They belong to different "
            "channels, so concatenate them.": lambda grad, keep, backward: (
                grad[:, :keep] + backward(grad[:, keep:])
            ),
        },
        hints=[
            "The backward pass of a concatenation is a split.",
            "That of a split is a concatenation.",
        ],
        why="No channel was used twice, so nothing is added. That is the difference from a dense "
        "block.",
    ),
    Exercise(
        csp_stage,
        kind="build",
        minutes=6,
        cases={"basic": _draw_split},
        call=_call_stage,
        setup="block(x) = np.hstack([x, 2 * x[:, :1] + 1]); inner(x) = x[:, 1:] - 3 * x[:, :1]; "
        "outer(x) = x.cumsum(axis=1)",
        mistakes={
            "That is fusion first: the inner transition is missing.": (
                lambda x, keep, block, inner, outer: outer(cross_stage_forward(x, keep, block))
            ),
            "That is fusion last: the outer transition is missing.": (
                lambda x, keep, block, inner, outer: csp_stage(x, keep, block, inner, lambda x: x)
            ),
            "The two parts are concatenated in the wrong order. The "
            "bypassing channels come first.": (
                lambda x, keep, block, inner, outer: outer(
                    np.concatenate([inner(block(x[:, keep:])), x[:, :keep]], axis=1)
                )
            ),
            "The bypass rejoins before the inner transition. It should rejoin after it.": (
                lambda x, keep, block, inner, outer: outer(
                    inner(cross_stage_forward(x, keep, block))
                )
            ),
            "The block's output already holds its input. You concatenate "
            "that again.": lambda x, keep, block, inner, outer: csp_stage(
                x, keep, lambda a: np.hstack([a, block(a)]), inner, outer
            ),
        },
        hints=[
            "Follow the three equations in order.",
            "`block` already returns all its channels concatenated.",
        ],
        why="Leave out `inner` and it is fusion first; leave out `outer` and it is fusion last.",
    ),
    Exercise(
        stage_weights,
        kind="derive",
        minutes=10,
        cases={"basic": lambda rng, m, n: (6 + 3 * n, int(rng.integers(2, 5)), m, 1 + n)},
        returns=("block", "inner", "outer"),
        mistakes={
            "Your dense layers still read the bypassing channels.": (
                lambda c, g, depth, keep: stage_weights(c + keep, g, depth, keep)
            ),
            "The outer transition also reads the bypassing channels.": _count_without_bypass,
            "Your outer transition reads the block's whole output. The inner one has halved it.": (
                lambda c, g, depth, keep: (
                    *stage_weights(c, g, depth, keep)[:2],
                    stage_weights(c, g, depth, 0)[1],
                )
            ),
        },
        hints=[
            "The block is lesson 10's, with `channels - keep` inputs.",
            "Follow the number of channels: out of the block, halved, concatenated, halved.",
        ],
        why="Times the number of pixels, these are also the multiply-adds.",
    ),
]
