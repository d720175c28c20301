"""What `fit` verifies before it trains: its arguments, and a user's own layers and loss."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from coursepkg._backend.backward import is_trained, make_parameter_backward
from coursepkg._backend.origin import is_builtin
from coursepkg.arrays import Array, require_count
from coursepkg.nn import Layer, Loss, Penalty, Sequential, trace
from coursepkg.nn.hooks import Pass, intercept_method
from coursepkg.training.run import Callback
from coursepkg.training.scoring import Examples

_ELEMENT_RULES: dict[str, tuple[Callable[[object], bool], str]] = {
    "penalties": (
        lambda value: isinstance(value, Penalty),
        "objects such as regularization.L2(0.1)",
    ),
    "augment": (callable, "functions of (X, rng), such as regularization.Shift(2)"),
    "callbacks": (
        lambda value: isinstance(value, Callback) or callable(value),
        "objects such as training.EarlyStopping(), or functions of the Run",
    ),
}


def check_settings(optimizer: object, epochs: int, batch_size: int) -> None:
    require_count("epochs", epochs, minimum=0)
    require_count("batch_size", batch_size)
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise ValueError(f"optimizer must be an object such as optim.Adam(), got {optimizer!r}.")


def to_list(name: str, values: Any) -> list[Any]:
    """Convert an argument of `fit` that is None, one element or several, and validate each."""
    if values is None:
        return []
    is_collection = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
    elements = list(values) if is_collection else [values]
    is_valid, description = _ELEMENT_RULES[name]
    for element in elements:
        if isinstance(element, type | Layer | Loss) or not is_valid(element):
            raise ValueError(f"{name} must be one or more {description}, got {element!r}.")
    return elements


def check_backward_pass(model: Sequential, train: Examples) -> None:
    """Verify the shapes of custom gradients on three examples, lest they broadcast silently."""
    if not is_trained(model):
        raise ValueError(
            "The model has nothing to train: every layer is frozen or has no parameters."
        )
    custom_layers = [layer for layer in model.walk() if not is_builtin(layer)]
    if not custom_layers and is_builtin(train.loss):
        return
    parameters = [(x, name) for x in model.walk() if not x._frozen for name in x.trainable]
    for layer, name in parameters:
        vars(layer).pop(f"grad_{name}", None)

    def check_input_gradient(layer: Layer, backward: Pass, grad: Array) -> Array:
        grad_a = backward(grad)
        if layer in activations:
            _require_shape(f"{layer!r}.backward", grad_a, activations[layer][0])
        return grad_a

    snapshot = model.snapshot()
    model.set_training(np.random.default_rng(0))
    try:
        with (
            np.errstate(all="ignore"),
            intercept_method(custom_layers, "backward", check_input_gradient),
        ):
            activations = trace(model, train.X[:3])
            _, z = activations[model]
            grad = train.loss.gradient(z, train.Y[:3])
            _require_shape(f"{type(train.loss).__name__}.gradient", grad, z)
            make_parameter_backward(model)(grad)
    finally:
        model.set_training(None)
        model.restore(snapshot)
    for layer, name in parameters:
        advice = " Does the layer that holds it call its backward?" if is_builtin(layer) else ""
        grad_name = f"grad_{name}"
        _require_shape(
            f"{layer!r}.{grad_name}", getattr(layer, grad_name, None), getattr(layer, name), advice
        )


def _require_shape(source: str, grad: Array | None, variable: Array, advice: str = "") -> None:
    if grad is None or np.shape(grad) != np.shape(variable):
        actual = None if grad is None else f"shape {np.shape(grad)}"
        raise ValueError(
            f"{source} must give an array of shape {np.shape(variable)}, got {actual}.{advice}"
        )
