"""Random inputs for exercises.

They are easy to work with by hand, except where a `CaseGenerator` asks for another style.
"""

from typing import TypeIs

import numpy as np

from coursepkg import features
from coursepkg.arrays import Array
from coursepkg.exercises.cases import CaseGenerator

Rng = np.random.Generator


def _has_other_style(rng: Rng) -> TypeIs[CaseGenerator]:
    return getattr(rng, "style", "readable") != "readable"


def numbers(rng: Rng, *shape: int) -> Array:
    """Draw multiples of 1/2 up to ±3. None is 0, which would hide a missing factor."""
    if _has_other_style(rng):
        return rng.draw_numbers(shape)
    return rng.integers(1, 7, shape) * rng.choice([-0.5, 0.5], shape)


def design(rng: Rng, m: int, n: int) -> Array:
    """Draw an (m, n + 1) matrix whose first column is ones."""
    return features.add_intercept(numbers(rng, m, n))


def bits(rng: Rng, *shape: int) -> Array:
    return rng.integers(0, 2, shape).astype(float)


def pick(rng: Rng, *choices: float) -> float:
    """Draw one of the choices or, in another style, any value within their range."""
    return rng.draw_setting(choices) if _has_other_style(rng) else float(rng.choice(choices))


def draw_values(rng: Rng, choices: list[float], *shape: int) -> Array:
    """Draw an array, each of whose entries comes from `pick`."""
    return np.reshape([pick(rng, *choices) for _ in np.ndindex(shape)], shape)


def draw_count(rng: Rng, readable: int, low: int = 1, high: int = 5) -> int:
    """Return `readable` or, in another style, draw an integer from `low` to `high`."""
    return int(rng.integers(low, high + 1)) if _has_other_style(rng) else readable


def draw_seed(rng: Rng) -> int:
    return int(rng.integers(1000))


def huge(rng: Rng, *shape: int) -> Array:
    """Draw logits whose exponential overflows or underflows."""
    return rng.choice([-1000.0, -800.0, 800.0, 1000.0], shape)


def covariance(rng: Rng, n: int) -> Array:
    """Draw a symmetric (n, n) matrix with positive eigenvalues."""
    root = numbers(rng, n, n)
    return root @ root.T + np.eye(n)
