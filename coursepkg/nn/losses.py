"""Losses. Each takes the network's raw outputs, sums over them, and averages over the examples."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from coursepkg.arrays import Array, as_numbers
from coursepkg.class_weights import ClassWeight, compute_class_weights
from coursepkg.linear.logistic import binary_cross_entropy, sigmoid
from coursepkg.linear.multiclass import softmax, softmax_cross_entropy

Metric = Callable[[Any, Array], Any]  # of the targets as the user gave them, and the outputs


def softmax_cross_entropy_gradient(z: Array, Y: Array) -> Array:
    """Return the gradient of the mean loss with respect to the (m, K) logits (lesson 05)."""
    return (softmax(z) - Y) / len(z)


class Loss:
    """Subclass this with `value` and `gradient` to write your own."""

    metrics: ClassVar[Mapping[str, Metric]] = {}  # what `fit` records besides the loss
    takes_logits: ClassVar[bool] = False

    def value(self, z: Array, y: Array) -> float:
        """Return the mean loss of a batch."""
        raise NotImplementedError(f"{type(self).__name__} has no value method.")

    def gradient(self, z: Array, y: Array) -> Array:
        """Return the gradient of `value` with respect to z, in the shape of z."""
        raise NotImplementedError(f"{type(self).__name__} has no gradient method.")

    def predict(self, z: Array) -> Array:
        """Return the expected targets, or the class probabilities, that the outputs z stand for."""
        return z

    def targets(self, name: str, y: ArrayLike, z: Array) -> Array:
        """Validate the targets against a sample z of the outputs, and convert them to its form."""
        y = as_numbers(name, y, z.dtype)
        y = y[:, None] if y.ndim == 1 else y  # so that (m,) never broadcasts against (m, 1)
        if y.shape[1:] != z.shape[1:]:
            raise ValueError(
                f"{name} has shape {y.shape[1:]} for each example, but the model's outputs have "
                f"shape {z.shape[1:]}. The last layer needs one unit for each target."
            )
        return y

    def _bind_targets(self, Y: Array) -> Self:
        """Return the loss to apply to batches of the data set with these targets."""
        return self


class SquaredError(Loss):
    """Half the squared distance between outputs and targets."""

    def value(self, z: Array, y: Array) -> float:
        residuals = (z - y).ravel()
        return float(residuals.dot(residuals)) / (2 * len(z))

    def gradient(self, z: Array, y: Array) -> Array:
        return (z - y) / len(z)


def compute_top1_accuracy(y: Any, z: Array) -> float:
    labels = y.argmax(axis=1) if y.shape == z.shape else y.ravel()
    return float(np.mean(z.argmax(axis=1) == labels))


def compute_binary_accuracy(y: Any, z: Array) -> float:
    """Return the fraction of examples for which every output has the correct sign."""
    if y.size < z.size:  # class labels, with an output for each class
        return compute_top1_accuracy(y, z)
    is_correct = (z > 0) == (y.reshape(z.shape) > 0.5)
    return float(is_correct.reshape(len(z), -1).all(axis=1).mean())


class _CrossEntropy(Loss):
    takes_logits = True
    class_weight: ClassWeight = None
    _class_weights: Array | None = None

    def __init__(self, *, class_weight: ClassWeight = None) -> None:
        """`class_weight` multiplies each example's loss by the weight of its class.

        It is a dictionary by label, a weight for each class, or "balanced", which gives all
        classes the same total weight in each data set that `fit` or `evaluate` scores.
        """
        self.class_weight = class_weight

    def _bind_targets(self, Y: Array) -> Self:
        if self.class_weight is None:
            return self
        counts = (Y := _to_class_probabilities(Y)).sum(axis=0, dtype=float)
        if np.abs(Y.sum(axis=1) - 1).max() > 1e-3:
            raise ValueError("class_weight needs one class per example, got multi-label targets.")
        loss = copy.copy(self)
        loss._class_weights = compute_class_weights(
            self.class_weight, [*range(len(counts))], counts
        )
        return loss

    def _get_example_weights(self, y: Array) -> Array:
        """Return the weight of each example's class, (m, 1)."""
        loss = self._bind_targets(y) if self._class_weights is None else self
        return _to_class_probabilities(y) @ np.asarray(loss._class_weights, y.dtype)[:, None]


class BinaryCrossEntropy(_CrossEntropy):
    """A sigmoid and its cross-entropy on each output (lesson 05).

    Targets are 0 or 1 for each output or, with several outputs, class labels from 0 to K - 1.
    `class_weight` is as for `SoftmaxCrossEntropy`.
    """

    metrics: ClassVar = {"accuracy": compute_binary_accuracy}

    def value(self, z: Array, y: Array) -> float:
        if self.class_weight is None:
            return binary_cross_entropy(z, y)
        return float(np.sum(self._get_example_weights(y) * (np.logaddexp(0, z) - y * z))) / len(z)

    def gradient(self, z: Array, y: Array) -> Array:
        grad = (sigmoid(z) - y) / len(z)
        return grad if self.class_weight is None else self._get_example_weights(y) * grad

    def predict(self, z: Array) -> Array:
        return sigmoid(z)

    def targets(self, name: str, y: ArrayLike, z: Array) -> Array:
        y = super().targets(name, _encode_labels(name, y, z), z)
        if y.min() < 0 or y.max() > 1:
            raise ValueError(
                f"{name} must lie between 0 and 1, got values from {y.min():g} to {y.max():g}. "
                "Encode two classes as 0 and 1; for more, give the last layer one unit for each."
            )
        return y


class SoftmaxCrossEntropy(_CrossEntropy):
    """A softmax over the outputs, and its cross-entropy (lesson 05).

    Targets are labels from 0 to K - 1, or rows of probabilities. `class_weight` multiplies each
    example's loss by the weight of its class: "balanced", a dictionary by label, or K numbers.
    """

    metrics: ClassVar = {"accuracy": compute_top1_accuracy}

    def value(self, z: Array, y: Array) -> float:
        weighted_y = y if self.class_weight is None else self._get_example_weights(y) * y
        return softmax_cross_entropy(z, weighted_y)

    def gradient(self, z: Array, y: Array) -> Array:
        grad = softmax_cross_entropy_gradient(z, y)
        return grad if self.class_weight is None else self._get_example_weights(y) * grad

    def predict(self, z: Array) -> Array:
        return softmax(z)

    def targets(self, name: str, y: ArrayLike, z: Array) -> Array:
        if z.ndim != 2 or z.shape[1] < 2:
            raise ValueError(
                f"SoftmaxCrossEntropy needs one output for each of two or more classes, but the "
                f"model's outputs have shape {z.shape[1:]}. For one, use BinaryCrossEntropy."
            )
        y = super().targets(name, _encode_labels(name, y, z), z)
        if y.min() < 0 or np.abs(y.sum(axis=1) - 1).max() > 1e-3:
            raise ValueError(f"Each row of {name} must be probabilities that sum to 1.")
        return y


def _to_class_probabilities(Y: Array) -> Array:
    """Expand the target of a single output into a column for each of its two classes."""
    return np.hstack([1 - Y, Y]) if Y.shape[1] == 1 else Y


def _encode_labels(name: str, y: ArrayLike, z: Array) -> Array:
    """Turn class labels into one-hot rows. Return any other targets unchanged."""
    y, K = as_numbers(name, y, z.dtype), z.shape[-1]
    if K == 1 or y.shape[1:] not in [(), (1,)]:
        return y
    labels = y.ravel()
    if len(invalid := labels[(labels % 1 != 0) | (labels < 0) | (labels >= K)]):
        raise ValueError(
            f"{name} holds the label {invalid[0]:g}, but the model has {K} outputs, so labels must "
            f"be integers from 0 to {K - 1}. Do yours start at 1, or is a unit missing?"
        )
    return (labels[:, None] == np.arange(K)).astype(z.dtype)
