"""Sets of examples, validated against the model once and scored after each epoch."""

import functools
import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coursepkg.arrays import Array, Integers, align_columns, get_column_names, require_same_length
from coursepkg.metrics import get_traits
from coursepkg.nn import Loss, Sequential, Sigmoid
from coursepkg.nn.losses import Metric
from coursepkg.nn.sequential import flatten_chain

Metrics = Mapping[str, Metric] | None


def evaluate(
    model: Sequential, X: ArrayLike, y: ArrayLike, *, loss: Loss, metrics: Metrics = None
) -> dict[str, Any]:
    """Return the loss and the metrics on these examples, in evaluation mode."""
    examples = Examples(model, loss, metrics, X, y)
    return examples.score(model.predict(examples.X))


class Examples:
    """Inputs `X` and targets `Y` in the form that the model and the loss compute with."""

    def __init__(
        self, model: Sequential, loss: Loss, metrics: Metrics, X: Any, y: Any, suffix: str = ""
    ) -> None:
        _check_objective(model, loss, metrics)
        self.metrics, self.y = {**loss.metrics, **(metrics or {})}, np.asarray(y)
        self.X = model.convert_inputs(f"X{suffix}", X)
        self.sample_output = model.predict(self.X[:1])
        self.Y = loss.targets(f"y{suffix}", y, self.sample_output)
        require_same_length(**{f"X{suffix}": self.X, f"y{suffix}": self.Y})
        self.loss = loss._bind_targets(self.Y)

    def score(
        self, outputs: Array, order: Integers | slice = slice(None), prefix: str = ""
    ) -> dict[str, Any]:
        """Score the outputs of all the examples, whose indices are `order`."""
        loss = float(self.loss.value(outputs, self.Y[order]))
        scores: dict[str, Any] = {f"{prefix}loss": loss}
        for name, metric in self.metrics.items():
            is_finite = math.isfinite(loss)
            scores[prefix + name] = (
                apply_metric(metric, self.y[order], outputs, self.loss) if is_finite else math.nan
            )
        return scores


def convert_data(
    model: Sequential, loss: Loss, metrics: Metrics, X: Any, y: Any, validation: Any
) -> tuple[Examples, Examples | None]:
    """Return the training and validation sets, with the columns of DataFrames matched by name."""
    if validation is not None and not (
        isinstance(validation, tuple | list) and len(validation) == 2
    ):
        raise ValueError("validation must be a pair, (X_val, y_val).")
    _check_objective(model, loss, metrics)
    previous_names, names = model._feature_names, get_column_names(X)
    model._feature_names = previous_names if sorted(names) == sorted(previous_names) else names
    try:
        train = Examples(model, loss, metrics, X, y)
        if validation is None:
            return train, None
        X_val, y_val = validation
        if len(target_names := get_column_names(y)) > 1:
            y_val = align_columns("y_val", y_val, target_names)
        return train, Examples(model, loss, metrics, X_val, y_val, suffix="_val")
    except ValueError:
        model._feature_names = previous_names
        raise


def apply_metric(metric: Metric, y: Any, z: Array, loss: Loss | None) -> Any:
    """Call a metric on the outputs z, converted to what it takes if the loss is known."""
    if loss is not None and (traits := get_traits(metric)):
        value = bind_class_count(metric, max(2, z.shape[1]))(
            *_convert_outputs(y, z, loss, traits.takes)
        )
    else:
        try:  # (m,) against (m, 1) would broadcast
            value = metric(*(a[:, 0] if a.shape[1:] == (1,) else a for a in (y, z)))
        except IndexError:  # the metric selects the column itself
            value = metric(y, z)
    return float(value) if np.isscalar(value) or getattr(value, "size", 0) == 1 else value


def _convert_outputs(y: Any, z: Array, loss: Loss, takes: str) -> tuple[Any, Any]:
    predictions = loss.predict(z.astype(np.float64))
    if takes == "values":
        return loss.targets("y", y, z) if loss.takes_logits else y, predictions
    if predictions[0].size == 1:
        return y, z if takes == "scores" else predictions > 0.5
    if y.shape == predictions.shape:
        if np.abs(y.sum(axis=1) - 1).max() > 1e-3:
            raise ValueError("A classification metric needs one class per example, got several.")
        y = y.argmax(axis=1)
    if takes == "labels":
        return y, predictions.argmax(axis=1)
    return y, z[:, 1] - z[:, 0] if z.shape[1] == 2 else predictions


def bind_class_count(metric: Metric, K: int) -> Metric:
    """Supply the arguments that follow from the number of classes, unless the user has."""
    options = {"K": K, "average": "binary" if K == 2 else "macro"}
    names = inspect.signature(metric).parameters.keys() - getattr(metric, "keywords", {}).keys()
    return functools.partial(metric, **{name: options[name] for name in names & options.keys()})


def _check_objective(model: Sequential, loss: Loss, metrics: Metrics) -> None:
    if not isinstance(model, Sequential):
        raise ValueError(f"model must be an nn.Sequential, got {model!r}.")
    if not isinstance(loss, Loss):
        raise ValueError(f"loss must be an nn.Loss, such as nn.SquaredError(), got {loss!r}.")
    if loss.takes_logits and isinstance(flatten_chain(model)[-1], Sigmoid):
        raise ValueError(
            f"The model ends in Sigmoid(), but {type(loss).__name__} takes logits and computes "
            "the probabilities itself. Remove that last layer."
        )
    if metrics is not None and not (
        isinstance(metrics, Mapping) and all(map(callable, metrics.values()))
    ):
        raise ValueError(
            'metrics must be a dictionary of functions, such as {"rmse": metrics.rmse}, '
            f"got {metrics!r}."
        )
    if reserved := {"loss", "penalty", "lr"} & {*(metrics or ())}:
        raise ValueError(f"metrics cannot use the name {reserved.pop()!r}, which `fit` records.")
