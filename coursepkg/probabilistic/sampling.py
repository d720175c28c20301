"""Two other estimates of epistemic uncertainty (lesson 13).

Each returns outputs along a new first axis. Their variance excludes the aleatoric noise.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from coursepkg import nn
from coursepkg.arrays import Array, Seed, require_count


def ensemble_outputs(models: Iterable[nn.Sequential], X: ArrayLike) -> Array:
    """Return the outputs of networks that were trained from different initial weights."""
    return np.stack([model.predict(X) for model in models])


def dropout_outputs(
    model: nn.Sequential, X: ArrayLike, draws: int, *, seed: Seed | None = None
) -> Array:
    """Monte Carlo dropout: predict many times with dropout on, and nothing else changed."""
    require_count("draws", draws)
    model, rng = model.astype(model.dtype), np.random.default_rng(seed)
    model.frozen = False
    dropouts = [layer for layer in model.walk() if isinstance(layer, nn.Dropout) and layer.p]
    if not dropouts:
        raise ValueError("The model has no Dropout layer, so all the draws would be the same.")
    for layer in dropouts:
        layer.set_training(rng)
    X = model.convert_inputs("X", X)
    batches = np.split(X, range(256, len(X), 256))
    return np.stack([np.vstack([model.forward(batch) for batch in batches]) for _ in range(draws)])
