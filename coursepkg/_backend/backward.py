"""A backward pass that stops at the first trained layer, and skips its input gradient."""

from collections.abc import Callable
from typing import Any

from coursepkg._backend import Array
from coursepkg._backend.origin import is_builtin


def is_trained(layer: Any) -> bool:
    """Return whether the layer, or any inside it, has parameters that are not frozen."""
    return any(part.trainable and not part.frozen for part in layer.walk())


def make_parameter_backward(model: Any) -> Callable[[Array], None]:
    """Return a function of the output gradient that stores every trained parameter's gradient."""
    steps, first = [], model
    while is_builtin(first) and hasattr(first, "__getitem__"):  # a Sequential
        index = next((i for i, layer in enumerate(first.layers) if is_trained(layer)), 0)
        steps += [layer.backward for layer in first.layers[:index:-1]]
        first = first.layers[index]
    # A subclass may have changed `backward`, so only an unmodified layer takes the shortcut.
    has_shortcut = is_builtin(first) and hasattr(first, "_backward_parameters")
    steps.append(first._backward_parameters if has_shortcut else first.backward)

    def backward(grad: Array) -> None:
        for step in steps:
            grad = step(grad)

    return backward
