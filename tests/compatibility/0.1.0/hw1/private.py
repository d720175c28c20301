"""Private exercises. Replace these three, which come with the course and so are public.

    coursepkg release 03 --private private.py --out hw1

Students see a statement, the function's name, parameters and docstring, and two cases of each
group with their results. Each group earns an equal part of the points. A group is a function of
(rng, m, n) that draws the arguments; m runs from 1 to 11, and n from 1 to 6.
"""

import numpy as np

from coursepkg.arrays import Array
from coursepkg.exercises.bank.draws import huge, numbers
from coursepkg.teaching.grading.private import Private


def huber_loss(residuals: Array, delta: float) -> float:
    """Return the mean Huber loss of the (m,) residuals."""
    size = np.abs(residuals)
    return float(np.where(size <= delta, size**2 / 2, delta * (size - delta / 2)).mean())


def log_mean_exp(z: Array) -> Array:
    """Turn (m, n) numbers into (m,): the logarithm of each row's mean exponential."""
    top = z.max(axis=1)
    return np.asarray(top + np.log(np.exp(z - top[:, None]).mean(axis=1)))


def column_ranges(X: Array) -> tuple[Array, Array]:
    """Return the pair (middle, width), each (n,), for X of shape (m, n)."""
    low, high = X.min(axis=0), X.max(axis=0)
    return (low + high) / 2, high - low


EXERCISES = [
    # Two groups give partial credit. A mistake is a message with a wrong version that earns it.
    Private(
        huber_loss,
        statement=r"The Huber loss of a residual $r$ is $r^2/2$ where $|r| \le \delta$, and "
        r"$\delta(|r| - \delta/2)$ elsewhere. Compute its mean.",
        cases={
            "small residuals": lambda rng, m, n: (numbers(rng, m), 4.0),
            "outliers": lambda rng, m, n: (4 * numbers(rng, m), 1.5),
        },
        mistakes={
            "You square the large residuals too.": lambda r, delta: (r**2 / 2).mean(),
        },
    ),
    # A pitfall is the message for a group that tests one thing.
    Private(
        log_mean_exp,
        statement=r"Compute $\ln \frac{1}{n} \sum_j e^{z_{ij}}$ for each row, even at $z = 1000$.",
        cases={
            "basic": lambda rng, m, n: (numbers(rng, m, n + 1),),
            "extreme inputs": lambda rng, m, n: (huge(rng, m, n + 1) + numbers(rng, m, n + 1),),
        },
        pitfalls={"extreme inputs": "The exponential overflows. Can you shift each row first?"},
    ),
    # Several results have names.
    Private(
        column_ranges,
        statement="For each column, find the middle and the width of the interval that it spans.",
        cases={"basic": lambda rng, m, n: (numbers(rng, m + 2, n),)},
        returns=("middle", "width"),
    ),
]
