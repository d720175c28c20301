"""A layer's plumbing: finding its sublayers, copying, printing and saving it."""

import copy
import inspect
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from coursepkg._backend.origin import is_builtin
from coursepkg.arrays import Array
from coursepkg.storage import Storable, is_storable

# Attributes that are neither sublayers nor learned state.
_TRANSIENT = {"saved", "rng", "history", "_arguments", "_recovery", "_initial_checksum"}


class LayerBase(Storable):
    """Records the constructor's arguments, with which `load` builds the layer again."""

    trainable: tuple[str, ...]
    layers: tuple[Any, ...] = ()  # a container's sublayers, in the order of the forward pass

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]
    _frozen = False
    _initial_checksum: int | None = None
    _has_builtin_class: ClassVar[bool]
    _is_random: ClassVar[bool] = False
    _optional_state: ClassVar[tuple[str, ...]] = ("_frozen",)  # saved unless empty

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._has_builtin_class = is_builtin(cls)

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        layer = super().__new__(cls)
        layer._arguments = args, kwargs
        return layer

    def _get_shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the required shape of each of a built-in layer's arrays."""
        return {}

    def _get_settings(self) -> dict[str, Any]:
        if self._has_builtin_class:
            settings = super()._get_settings()
        else:
            args, kwargs = self._arguments
            settings = inspect.signature(type(self)).bind(*args, **kwargs).arguments
            for name, value in settings.items():
                if not _holds_layers(value) and not is_storable(value):
                    settings[name] = vars(self).get(
                        name, value
                    )  # perhaps as `__init__` converted it
        # A function that drew the initial weights cannot be saved, and is no longer needed.
        return {k: v for k, v in settings.items() if not (k == "init" and callable(v))}

    def _get_state(self) -> dict[str, Any]:
        sublayer_states = [get_own_state(layer) for layer in _list_created_layers(self)]
        return get_own_state(self) | ({"sublayers": sublayer_states} if sublayer_states else {})

    def _set_state(self, state: Mapping[str, Any]) -> None:
        own_state, layers = dict(state), _list_created_layers(self)
        sublayer_states = own_state.pop("sublayers", None) or [{} for _ in layers]
        for layer, values in zip([self, *layers], [own_state, *sublayer_states], strict=True):
            set_own_state(layer, values)

    def __getstate__(self) -> dict[str, Any]:
        """A copy has no use for the last batch or the last training run."""
        return {k: v for k, v in vars(self).items() if k not in ("saved", "history", "_recovery")}

    def __repr__(self) -> str:
        arguments: list[str] = []
        for name, parameter in inspect.signature(type(self)).parameters.items():
            value = getattr(self, name, parameter.default)
            if _holds_layers(value):
                arguments += map(repr, _find_layers([value]))
            elif parameter.default is parameter.empty:
                arguments += [repr(value)] if np.isscalar(value) or isinstance(value, tuple) else []
            elif not np.array_equal(value, parameter.default):
                arguments.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(arguments)})"


def find_sublayers(layer: Any) -> Sequence[Any]:
    """Return the layers that are attributes of `layer`, directly or inside collections."""
    if layer._has_builtin_class:
        return layer.layers
    listed = list(_find_layers([layer.layers]))
    attributes = _find_layers(
        value for name, value in vars(layer).items() if name not in _TRANSIENT
    )
    return listed + [other for other in dict.fromkeys(attributes) if other not in listed]


def get_arrays(layer: Any) -> dict[str, Array]:
    """Return the layer's own arrays by name: parameters, statistics and constants."""
    names = [name for name, value in vars(layer).items() if isinstance(value, np.ndarray)]
    return {n: np.asarray(getattr(layer, n)) for n in [*layer.trainable, *names] if _is_state(n)}


def compute_checksum(layer: Any) -> int:
    arrays = [np.asarray(getattr(layer, name), np.float32) for name in layer.trainable]
    return zlib.crc32(b"".join(array.tobytes() for array in arrays))


def get_own_state(layer: Any) -> dict[str, Any]:
    """Return what must be saved of a layer, apart from its sublayers."""
    state: dict[str, Any]
    state = {name: np.asarray(getattr(layer, name)) for name in _list_required_arrays(layer)}
    if not layer._has_builtin_class:
        # What a new instance lacks, or leaves empty, is a cache, and may hold the user's data.
        args, kwargs = copy.deepcopy(layer._arguments)
        for name, initial in vars(type(layer)(*args, **kwargs)).items():
            is_empty = initial is None or (isinstance(initial, list | tuple | dict) and not initial)
            value = getattr(layer, name, None)
            if _is_state(name) and not is_empty and not _holds_layers(value) and is_storable(value):
                state.setdefault(name, value)
    return state | {n: getattr(layer, n) for n in layer._optional_state if getattr(layer, n)}


def set_own_state(layer: Any, state: Mapping[str, Any]) -> None:
    expected = {name: layer._get_shapes().get(name, "any") for name in _list_required_arrays(layer)}
    actual = {name: np.shape(state[name]) for name in expected if name in state}
    if any(
        name not in actual or shape not in ("any", actual[name]) for name, shape in expected.items()
    ):
        raise ValueError(f"{layer!r} expected arrays of shapes {expected}, got {actual}.")
    vars(layer).update(copy.deepcopy(dict(state)))


def _list_required_arrays(layer: Any) -> list[str]:
    return list(dict.fromkeys([*layer.trainable, *layer._get_shapes()]))


def _list_created_layers(layer: Any) -> list[Any]:
    """Return the layers inside `layer` that its `__init__` created, and was not given."""
    if layer._has_builtin_class:
        return []
    arguments = {part for argument in _find_layers(layer._arguments) for part in argument.walk()}
    return [part for part in layer.walk() if part is not layer and part not in arguments]


def _is_state(name: str) -> bool:
    return name not in _TRANSIENT and not name.startswith("grad_")


def _holds_layers(value: object) -> bool:
    return next(_find_layers([value]), None) is not None


def _find_layers(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, LayerBase):
            yield value
        elif isinstance(value, list | tuple | dict):
            yield from _find_layers(value.values() if isinstance(value, dict) else value)
