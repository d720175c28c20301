"""`linear.logistic_cost` and `linear.softmax_cost` as one objective, with example weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coursepkg._backend import Array


@dataclass
class CrossEntropy:
    """The penalized cost of theta, (n + 1, K). For two classes K is 1.

    X is (m, n + 1) with a first column of ones, Y is (m, K), and `weights` is (m, 1).
    `activation` is the sigmoid for K = 1, and otherwise the softmax.
    """

    X: Array
    Y: Array
    weights: Array
    l2: float
    activation: Callable[[Array], Array]

    def __post_init__(self) -> None:
        self.X = np.asfortranarray(self.X)  # scaling its rows then runs along contiguous memory

    def compute_cost(self, theta: Array) -> float:
        penalty = self.l2 / 2 * np.vdot(theta[1:], theta[1:])
        return float(_sum_losses(self.X @ theta, self.Y, self.weights) + penalty) / len(self.X)

    def compute_gradient(self, theta: Array) -> Array:
        grad = self.X.T @ (self.weights * (self.activation(self.X @ theta) - self.Y))
        grad[1:] += self.l2 * theta[1:]
        return grad / len(self.X)

    def compute_hessian(self, theta: Array) -> Array:
        """Return the Hessian with respect to `theta.ravel()`."""
        h, (p, K) = self.activation(self.X @ theta), theta.shape
        blocks = np.empty((p, K, p, K))
        for j in range(K):
            for k in range(j + 1):
                curvatures = self.weights * (h[:, j] * ((j == k) - h[:, k]))[:, None]
                blocks[:, j, :, k] = blocks[:, k, :, j] = self.X.T @ (curvatures * self.X)
        hessian = blocks.reshape(p * K, p * K)
        hessian.flat[K * (p * K + 1) :: p * K + 1] += self.l2  # the diagonal, less the intercepts
        return hessian / len(self.X)


def _sum_losses(z: Array, Y: Array, weights: Array) -> float:
    """Return the weighted sum of the examples' cross-entropies, given their logits."""
    if z.shape[1] == 1:
        losses = np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z))) - Y * z
    else:
        z = z - z.max(axis=1, keepdims=True)
        losses = np.log(np.exp(z).sum(axis=1)) - np.vecdot(Y, z)
    return float(np.vdot(weights, losses))


class Whitened:
    """A cost as a function of u, where theta = P @ u.reshape(-1, C.shape[1]) @ C.T.

    P decorrelates the centred features and bounds the curvature by 1. That changes the path to the
    minimum, not the minimum. The columns of C span the directions in which the logits matter:
    adding one number to all K of them changes nothing.
    """

    def __init__(self, cost: CrossEntropy) -> None:
        (m, p), K = cost.X.shape, cost.Y.shape[1]
        max_curvature = 1 / 4 if K == 1 else 1 / 2  # of one example's loss in its logits
        scaled_X = cost.X * np.sqrt(max_curvature * cost.weights)
        bound = (scaled_X.T @ scaled_X + np.diag(cost.l2 * (np.arange(p) > 0))) / m
        self.cost, self.P = cost, _compute_whitening_matrix(bound)
        self.C = np.eye(1) if K == 1 else np.linalg.qr(np.ones((K, 1)), mode="complete").Q[:, 1:]
        self.size = self.P.shape[1] * self.C.shape[1]

    def to_theta(self, u: Array) -> Array:
        return self.P @ u.reshape(self.P.shape[1], -1) @ self.C.T

    def whiten_gradient(self, grad: Array) -> Array:
        return (self.P.T @ grad @ self.C).ravel()

    def compute_cost(self, u: Array) -> float:
        return self.cost.compute_cost(self.to_theta(u))

    def compute_gradient(self, u: Array) -> Array:
        return self.whiten_gradient(self.cost.compute_gradient(self.to_theta(u)))

    def compute_hessian(self, u: Array) -> Array:
        jacobian = self.P if len(self.C) == 1 else np.kron(self.P, self.C)
        return jacobian.T @ self.cost.compute_hessian(self.to_theta(u)) @ jacobian


def _compute_whitening_matrix(hessian: Array) -> Array:
    """Return P such that P.T @ hessian @ P is the identity, leaving out the null space."""
    norms = np.sqrt(np.diag(hessian))
    norms[norms == 0] = 1
    values, vectors = np.linalg.eigh(hessian / np.outer(norms, norms))
    nonzero = values > 1e-14 * len(values)  # the rest come from collinear or constant columns
    return vectors[:, nonzero] / np.sqrt(values[nonzero]) / norms[:, None]
