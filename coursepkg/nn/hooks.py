"""Observing each layer's passes, however deep inside a model and whoever calls it."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence

from coursepkg.arrays import Array
from coursepkg.nn.layer import Layer

Pass = Callable[[Array], Array]
Hook = Callable[[Layer, Pass, Array], Array]  # of the layer, its method and the argument

_lock = threading.RLock()  # two threads must not patch one model


@contextlib.contextmanager
def intercept_method(layers: Iterable[Layer], method_name: str, hook: Hook) -> Iterator[None]:
    """Send every call of the layers' "forward" or "backward" through `hook`."""
    with _lock:
        originals = [(layer, vars(layer).get(method_name)) for layer in layers]
        try:
            for layer, _ in originals:
                vars(layer)[method_name] = functools.partial(
                    hook, layer, getattr(layer, method_name)
                )
            yield
        finally:
            for layer, original in originals:
                vars(layer).pop(method_name, None)
                if original is not None:
                    vars(layer)[method_name] = original


@contextlib.contextmanager
def suspend_training(layers: Sequence[Layer]) -> Iterator[None]:
    """Put the layers in evaluation mode, and then return each to its own."""
    generators = [(layer, layer.rng) for layer in layers if layer.rng is not None]
    try:
        for layer, _ in generators:
            layer.rng = None
        yield
    finally:
        for layer, rng in generators:
            layer.rng = rng


def trace(model: Layer, X: Array) -> dict[Layer, tuple[Array, Array]]:
    """Run a forward pass, and return the input and output of every layer, however deep inside."""
    activations: dict[Layer, tuple[Array, Array]] = {}

    def record_activations(layer: Layer, forward: Pass, a: Array) -> Array:
        activations[layer] = a, forward(a)
        return activations[layer][1]

    with intercept_method(model.walk(), "forward", record_activations):
        model.forward(X)
    return activations


def discard_saved(layer: Layer, forward: Pass, a: Array) -> Array:
    """Run `forward`, and free what it saved for a backward pass that will not follow."""
    output = forward(a)
    layer.saved = None
    return output
