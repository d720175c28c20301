"""What the probabilistic estimators share: scaling, a tanh network, and its training."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from coursepkg import nn, optim, regularization, training
from coursepkg.arrays import Array, require_count
from coursepkg.features import is_constant

Scale = tuple[Array, Array]  # a mean and a standard deviation


def compute_scale(values: Array) -> Scale:
    return np.asarray(values.mean(axis=0)), np.where(is_constant(values), 1, values.std(axis=0))


def require_examples(X: Array) -> None:
    if len(X) < 2:
        raise ValueError("X must have at least 2 examples, got 1 sample.")


def apply_scale(values: Array, scale: Scale) -> Array:
    return (values - scale[0]) / scale[1]


def make_tanh_network(
    n_in: int, hidden: Sequence[int], n_out: int, rng: np.random.Generator
) -> nn.Sequential:
    if not isinstance(hidden, Sequence):
        raise ValueError(f"hidden must list the layers' sizes, such as (50,), got {hidden!r}.")
    for size in hidden:
        require_count("Each size in hidden", size)
    pairs = pairwise([n_in, *hidden, n_out])
    layers = [layer for pair in pairs for layer in (nn.Dense(*pair), nn.Tanh())]
    return nn.Sequential(*layers[:-1], seed=rng)


def train_with_early_stopping(
    model: nn.Sequential, X: Array, y: Array, loss: nn.Loss, m_val: int, rng: np.random.Generator
) -> float:
    """Train on all but the first `m_val` rows, and keep the epoch that does best on those.

    Returns that best loss. The number of steps is fixed for small tables, and grows in proportion
    for large ones.
    """
    m = len(X) - m_val
    batch_size = int(np.clip(m // 4, 128, 512))
    epochs = max(10, 3000 // -(-m // batch_size))
    stopping = training.EarlyStopping(max(10, epochs // 3))
    training.fit(
        model,
        X[m_val:],
        y[m_val:],
        loss=loss,
        optimizer=optim.Adam(
            0.02 * min(1, 50 / max(layer.n_parameters for layer in model.layers) ** 0.5)
        ),
        epochs=epochs,
        batch_size=batch_size,
        seed=rng,
        progress=False,
        validation=(X[:m_val], y[:m_val]),
        penalties=regularization.L2(0.1),
        callbacks=[optim.ClipGradient(5), optim.CosineDecay(), stopping],
    )
    return stopping.best
