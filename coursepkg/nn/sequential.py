"""A network as a chain of layers."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from coursepkg import storage
from coursepkg._backend.batching import choose_prediction_batch_size
from coursepkg._backend.data_parallel import parallelize_model
from coursepkg.arrays import Array, Seed, align_columns, as_numbers, require_choice
from coursepkg.nn import _model_files
from coursepkg.nn._layer_base import compute_checksum, get_arrays
from coursepkg.nn.hooks import discard_saved, intercept_method, suspend_training
from coursepkg.nn.layer import Layer
from coursepkg.nn.summary import Summary, describe_layer, summarize_model


class Sequential(Layer):
    """Layers applied one after the other. `model(X)` is the forward pass.

    Parameters
    ----------
    layers : any that have been trained, seeded or given weights keep them.
    seed : fixes the initial weights of the others.
    dtype : "float32", or "float64" for gradient checks and Hessians.

    Attributes
    ----------
    history : that of the latest `training.fit`, even if it was interrupted or diverged.
    """

    layers: tuple[Layer, ...]
    history: Any = None

    _optional_state = ("_frozen", "_feature_names", "_default_rng")
    _feature_names: Sequence[str] = ()  # the columns of the DataFrame that it was trained on
    _default_rng: np.random.Generator | None = None  # the stream that the next `fit` continues
    _input_shape: tuple[int, ...] | None = None
    _recovery: Any = None  # what `fit` restores after divergence

    def __init__(
        self, *layers: Layer, seed: Seed | None = None, dtype: DTypeLike = "float32"
    ) -> None:
        for index, layer in enumerate(layers):
            if not isinstance(layer, Layer):
                raise ValueError(
                    f"Layer {index} must be an nn.Layer, got {layer!r}. Write nn.ReLU() with its "
                    "parentheses, unpack a list with *, and derive your own from nn.Layer."
                )
        self.layers, self.dtype = layers, np.dtype(dtype).name
        self.identity = object()  # lets an optimizer distinguish this model from a copy
        require_choice("dtype", self.dtype, ["float32", "float64"])
        rng = None if seed is None else np.random.default_rng(seed)
        for layer in self.walk():
            if rng is not None and layer._initial_checksum == compute_checksum(layer):
                layer.initialize(rng)

    def forward(self, a: Array) -> Array:
        self._input_shape = a.shape
        for index, layer in enumerate(self.layers):
            try:
                a = layer.forward(a)
            except ValueError as error:
                location = f"Layer {index}, {describe_layer(layer)}, input shape {a.shape}"
                raise ValueError(f"{location}: {error}") from error
        return a

    def backward(self, grad: Array) -> Array:
        for layer in reversed(self.layers):
            grad = layer.backward(grad)
        return grad

    def __call__(self, X: ArrayLike) -> Array:
        is_converted = isinstance(X, np.ndarray) and X.dtype == self.dtype
        return self.forward(np.asarray(X) if is_converted else self.convert_inputs("X", X))

    def __getitem__(self, index: Any) -> Any:
        """Return one layer or, for a slice, a model that shares those layers."""
        if not isinstance(index, slice):
            return self.layers[index]
        model = Sequential(*self.layers[index], dtype=self.dtype)
        model._feature_names = self._feature_names if model.layers[:1] == self.layers[:1] else ()
        return model

    def predict(self, X: ArrayLike) -> Array:
        """Return the raw outputs (logits) in evaluation mode, in batches and in bounded memory."""
        X = align_columns("X", X, self._feature_names)
        X = np.asarray(X) if hasattr(X, "__array__") else as_numbers("X", X)
        if X.size == 0 or X.ndim < 2:
            self.convert_inputs("X", X)  # raises
        layers, batch_size = list(self.walk()), choose_prediction_batch_size(X[0].size)
        _cast_parameters(layers, self.dtype)
        with (
            suspend_training(layers),
            parallelize_model(self, X[:batch_size].shape) as network,
            intercept_method(
                layers if network is self else network.walk(), "forward", discard_saved
            ),
        ):
            for start in range(0, len(X), batch_size):
                name = "X" if start == 0 else f"X[{start}:]"
                z = network.forward(self.convert_inputs(name, X[start : start + batch_size]))
                if start == 0:
                    outputs = np.empty((len(X), *z.shape[1:]), z.dtype)
                outputs[start : start + batch_size] = z
        return outputs

    def convert_inputs(self, name: str, X: ArrayLike) -> Array:
        """Validate a batch of inputs, and convert it to the model's dtype and column order."""
        X = as_numbers(name, align_columns(name, X, self._feature_names), self.dtype)
        if X.ndim < 2:
            raise ValueError(
                f"{name} must have a row per example, got shape {X.shape}. Use {name}[:, None] "
                f"for one feature, or {name}[None] for one example."
            )
        if X.ndim == 4 and _has_byte_range(X[:8]):
            raise ValueError(f"{name} holds pixels from 0 to 255. Scale them first: {name} / 255.")
        return X

    def astype(self, dtype: DTypeLike) -> Self:
        """Return a copy that computes in another precision."""
        model = copy.deepcopy(self)
        model.dtype = np.dtype(dtype).name
        _cast_parameters(model.walk(), model.dtype)
        return model

    def summary(self, input_shape: int | tuple[int, ...] | None = None) -> Summary:
        """Tabulate each layer's output shape, parameters and multiply-adds for one example."""
        input_shape = input_shape or getattr(self.layers[0], "n_in", None)
        if input_shape is None:
            raise ValueError("input_shape is required: one example's, as in summary((1, 28, 28)).")
        model = self.astype(self.dtype)
        model.set_training(None)
        return summarize_model(model, np.zeros((1, *np.atleast_1d(input_shape)), self.dtype))

    def snapshot(self) -> list[dict[str, Array]]:
        """Return a copy of every layer's arrays, for `restore`."""
        return [{k: array.copy() for k, array in get_arrays(part).items()} for part in self.walk()]

    def restore(self, snapshot: list[dict[str, Array]]) -> None:
        """Return to the arrays of a `snapshot`."""
        for layer, arrays in zip(self.walk(), snapshot, strict=True):
            vars(layer).update({name: array.copy() for name, array in arrays.items()})

    def load(self, path: storage.FilePath) -> Self:
        """Take the weights from a saved model of the same architecture, or else change nothing."""
        _model_files.load_into(self, path)
        return self

    def _get_settings(self) -> dict[str, Any]:
        if type(self) is not Sequential:
            return super()._get_settings()
        return {"layers": self.layers, "dtype": self.dtype}

    def _verify_storable(self) -> None:
        _model_files.verify_round_trip(self)


def _has_byte_range(images: Array) -> bool:
    return bool(images.min() >= 0 and 32 <= images.max() <= 255 and not np.any(images % 1))


def _cast_parameters(layers: Iterable[Layer], dtype: str) -> None:
    """Validate any arrays that were assigned to the layers, and convert them to `dtype`."""
    for layer in layers:
        if isinstance(layer, Sequential):
            layer.dtype = dtype
        for name, shape in (dict.fromkeys(layer.trainable) | layer._get_shapes()).items():
            array = np.asarray(getattr(layer, name), dtype)
            if shape not in (None, array.shape):
                raise ValueError(f"{layer!r}.{name} has shape {array.shape}; expected {shape}.")
            setattr(layer, name, array)


def flatten_chain(layer: Layer) -> list[Layer]:
    """Return the layers that run one after the other, unpacking only nested `Sequential`s."""
    if not isinstance(layer, Sequential) or type(layer).forward is not Sequential.forward:
        return [layer]
    return [part for sublayer in layer.layers for part in flatten_chain(sublayer)]
