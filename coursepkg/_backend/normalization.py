"""`nn.batch_norm` in few passes over memory: the input is not centred, and no x_hat is stored.

Sums over the batch go through `all_reduce_sum`, so they cover every shard of a parallel batch.
"""

import numpy as np

from coursepkg._backend import Array
from coursepkg._backend.all_reduce import all_reduce_sum
from coursepkg._backend.memory_layout import sum_per_channel, to_hcwn, to_nchw, with_small_buffer


@with_small_buffer
def compute_moments(a: Array) -> tuple[Array, Array, int]:
    """Return each channel's mean and variance, and the number of values in a channel."""
    x = _to_rows(a)
    count, sums, squares = all_reduce_sum(
        a.size // a.shape[1], sum_per_channel(x), _dot_per_channel(x, x)
    )
    mean = sums / count
    variance = squares / count - mean**2
    if _is_ill_conditioned(mean, variance):
        x = x - mean[:, None]
        variance = all_reduce_sum(_dot_per_channel(x, x))[0] / count
    return mean, variance, count


@with_small_buffer
def compute_output(a: Array, mean: Array, std: Array, gamma: Array, beta: Array) -> Array:
    """Return `gamma * (a - mean) / std + beta`, per channel."""
    (x, mean), scale = _center_if_needed(_to_rows(a), mean, std), gamma / std
    z = x * scale[:, None]
    z += (beta - mean * scale)[:, None]
    return _from_rows(z, a.shape)


@with_small_buffer
def compute_gradients(
    grad_z: Array, a: Array, mean: Array, std: Array, gamma: Array, count: float
) -> tuple[Array, Array, Array]:
    """Return the gradients for a, gamma and beta. For fixed statistics, `count` is infinite."""
    (x, mean), delta = _center_if_needed(_to_rows(a), mean, std), _to_rows(grad_z)
    grad_beta = sum_per_channel(delta)
    grad_gamma = (_dot_per_channel(delta, x) - mean * grad_beta) / std
    shift, slope = all_reduce_sum(grad_beta / count, grad_gamma / (count * std))
    grad_x = x * -slope[:, None]  # (delta - shift - slope * (x - mean)) * gamma / std, in place
    grad_x += delta
    grad_x += (slope * mean - shift)[:, None]
    grad_x *= (gamma / std)[:, None]
    return _from_rows(grad_x, a.shape), grad_gamma, grad_beta


def _is_ill_conditioned(mean: Array, variance: Array) -> bool:
    """Return whether subtracting the squared mean from the mean square loses two digits."""
    return bool((mean**2 > 100 * variance).any())


def _center_if_needed(x: Array, mean: Array, std: Array) -> tuple[Array, Array]:
    return (x - mean[:, None], 0 * mean) if _is_ill_conditioned(mean, std**2) else (x, mean)


def _dot_per_channel(x: Array, y: Array) -> Array:
    return np.add.reduce(np.vecdot(x, y))


def _to_rows(a: Array) -> Array:
    """View (N, C, H, W) or (N, C) as three axes, with the channels in the middle."""
    if a.ndim == 2:
        return a.T[None]
    x = to_hcwn(a)
    return x.reshape(*x.shape[:2], -1)


def _from_rows(rows: Array, shape: tuple[int, ...]) -> Array:
    return rows[0].T if len(shape) == 2 else to_nchw(rows.reshape(*rows.shape[:2], -1, shape[0]))
