"""The checks around saving a network, and loading weights into one."""

import copy
import inspect
from typing import Any

import numpy as np

from coursepkg import storage
from coursepkg._backend.origin import is_builtin
from coursepkg.nn._layer_base import find_sublayers, get_own_state, set_own_state


def verify_round_trip(model: Any) -> None:
    """Raise ValueError if a model with custom layers would predict differently after loading."""
    names = sorted({type(layer).__name__ for layer in model.walk() if not is_builtin(layer)})
    if not names:
        return
    problem = f"Cannot save the model with its layers {', '.join(names)}"
    try:
        reloaded = storage.copy_through_storage(model, map(type, model.walk()))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{problem}: {error}") from error
    expected = _predict_sample(copy.deepcopy(model), model._input_shape)
    repeated, actual = (
        _predict_sample(other, model._input_shape) for other in (copy.deepcopy(model), reloaded)
    )
    if expected is not None and repeated == expected != actual:
        raise ValueError(
            f"{problem}: it would predict differently after loading. Create every array in "
            "__init__, and do not replace functions or sublayers afterwards."
        )


def _predict_sample(model: Any, input_shape: tuple[int, ...] | None) -> bytes | None:
    """Return the outputs for fixed random inputs, or None if the model cannot process those."""
    if input_shape is None:
        return None
    X = np.random.default_rng(0).random((2, *input_shape[1:]))
    try:
        with np.errstate(all="ignore"):
            return bytes(model.predict(X).tobytes())
    except Exception:
        return None


def load_into(model: Any, path: storage.FilePath) -> None:
    """Copy the state of the model at `path` into `model`, whose frozen layers stay frozen."""
    saved = storage.load(path, classes=map(type, model.walk()))
    if type(saved) is not type(model) or _describe_architecture(saved) != _describe_architecture(
        model
    ):
        raise ValueError(f"{path} holds {saved!r}, but this model is {model!r}.")
    for layer, source in zip(model.walk(), saved.walk(), strict=True):
        state = get_own_state(source)
        set_own_state(layer, {k: v for k, v in state.items() if k not in ("_frozen", "dtype")})


def _describe_architecture(model: Any) -> list[object]:
    """List each layer's type, sizes and options, apart from initialization and precision."""
    description: list[object] = []
    for layer in model.walk():
        names = inspect.signature(type(layer)).parameters.keys() - {"init", "dtype", "layers"}
        options = [getattr(layer, name, None) for name in sorted(names)]
        shapes = {name: np.shape(getattr(layer, name)) for name in type(layer).trainable}
        description += [type(layer), len(find_sublayers(layer)), shapes]
        description += [v for v in options if np.isscalar(v) or isinstance(v, tuple)]
    return description
