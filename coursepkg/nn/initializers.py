"""Initial weights that preserve the variance of activations from layer to layer (lesson 05)."""

from collections.abc import Callable

import numpy as np

from coursepkg.arrays import Array, require_choice

Initializer = Callable[[int, int, np.random.Generator], Array]


def xavier_init(n_in: int, n_out: int, rng: np.random.Generator) -> Array:
    """Draw (n_in, n_out) weights of variance 2 / (n_in + n_out), for tanh and sigmoid units."""
    return rng.normal(0, np.sqrt(2 / (n_in + n_out)), (n_in, n_out))


def he_init(n_in: int, n_out: int, rng: np.random.Generator) -> Array:
    """Draw (n_in, n_out) weights of variance 2 / n_in, for ReLU units (lesson 05)."""
    return rng.normal(0, np.sqrt(2 / n_in), (n_in, n_out))


def draw_weights(init: str | Initializer, n_in: int, n_out: int, rng: np.random.Generator) -> Array:
    """Draw float32 weights by a scheme's name, or with a function like those above."""
    if not callable(init):
        require_choice("init", init, ["xavier", "he"])
        init = xavier_init if init == "xavier" else he_init
    return np.asarray(init(n_in, n_out, rng), np.float32)
