"""Soft weight sharing: a mixture of Gaussians as prior, learned with the weights (lesson 07)."""

import numpy as np

from coursepkg._backend.memory_layout import subtract_outer
from coursepkg.arrays import Array, require_count, require_range
from coursepkg.linear.multiclass import softmax
from coursepkg.nn import Batch, Penalty


def log_joint(w: Array, pi: Array, mu: Array, sigma: Array) -> Array:
    """Return ln(pi_k N(w_i | mu_k, sigma_k**2)) for each weight and component, (len(w), K)."""
    distances = subtract_outer(w, mu) / sigma  # (w[:, None] - mu) / sigma
    return np.log(pi / sigma) - (distances**2 + float(np.log(2 * np.pi))) / 2


def responsibilities(w: Array, pi: Array, mu: Array, sigma: Array) -> Array:
    """Return the probability that weight i came from component k, (len(w), K) (lesson 07)."""
    return softmax(log_joint(w, pi, mu, sigma))


def mixture_pull(w: Array, gamma: Array, mu: Array, sigma: Array) -> Array:
    """Return the derivative of -ln p(w_i) for each weight, given responsibilities (lesson 07)."""
    return w * (gamma @ (1 / sigma**2)) - gamma @ (mu / sigma**2)


class SoftWeightSharing(Penalty):
    """`-strength / m` times the log-probability of the weights under a learned mixture.

    The optimizer of the network also trains the mixture; Adam suits their different scales.

    Parameters
    ----------
    strength : 1 makes the mixture a prior in the strict sense. Far less is usually enough.
    components : their means start evenly spaced from `-spread` to `spread`.
    min_sigma : a lower bound on their standard deviations, lest one collapse onto a weight.
    """

    trainable = ("mu", "log_width", "logits")

    def __init__(
        self, strength: float, *, components: int = 5, spread: float = 0.3, min_sigma: float = 0.005
    ) -> None:
        require_range("strength", strength)
        require_count("components", components)
        require_range("spread", spread, above=0)
        require_range("min_sigma", min_sigma, above=0)
        self.strength, self.min_sigma = float(strength), float(min_sigma)
        self.mu: Array = np.linspace(-spread, spread, components) * (components > 1)
        self.log_width: Array = np.full(components, np.log(spread / components))
        self.logits: Array = np.zeros(components)
        self.grad_mu = self.grad_log_width = self.grad_logits = 0.0

    @property
    def sigma(self) -> Array:
        return self.min_sigma + np.exp(self.log_width)

    @property
    def pi(self) -> Array:
        return softmax(self.logits[None])[0]

    def add_gradient(self, batch: Batch) -> float:
        parameters, scale = batch.parameters, self.strength / batch.m
        w, pi, mu, sigma = parameters.weights, self.pi, self.mu, self.sigma
        gamma = responsibilities(w, pi, mu, sigma)
        parameters.weight_grads += scale * mixture_pull(w, gamma, mu, sigma)

        distances = subtract_outer(w, mu) / sigma
        counts, weighted_distances = gamma.sum(axis=0), gamma * distances
        grads = {
            "mu": -weighted_distances.sum(axis=0) / sigma,
            "log_width": (counts - (weighted_distances * distances).sum(axis=0))
            / sigma
            * np.exp(self.log_width),
            "logits": len(w) * pi - counts,
        }
        for name, grad in grads.items():
            parameters.grad_of(self, name)[...] += scale * grad
        # For any k, p(w) = pi_k N_k(w) / gamma_k. The likeliest k keeps both factors from zero.
        log_p = log_joint(w, pi, mu, sigma).max(axis=1) - np.log(gamma.max(axis=1))
        return -scale * float(log_p.sum())
