"""Data parallelism for image networks: each thread takes one shard of a batch through the layers.

BLAS parallelizes only the matrix products, and much of such a network's time goes on other passes
over memory. NumPy releases the interpreter lock during both. Apart from rounding, the result is
that of one thread.
"""

import contextlib
import copy
import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import numpy as np

from coursepkg._backend import Array, all_reduce, blas
from coursepkg._backend.backward import is_trained, make_parameter_backward
from coursepkg._backend.origin import is_builtin

MAX_THREADS = 4  # they contend for the interpreter lock between NumPy's calls
MIN_SHARD_EXAMPLES, MIN_SHARD_PIXELS = 4, 20_000
MIN_FEATURE_MAP_PIXELS = 500  # per shard; below this the threads only wait for the lock

Passes = tuple[Callable[[Array], Array], Callable[[Array], None]]


class DataParallel:
    """A model whose first `layer_count` layers have one replica per thread, sharing weights."""

    def __init__(self, model: Any, layer_count: int, thread_count: int, executor: Executor) -> None:
        self.model, self.tail, self.executor = model, model[layer_count:], executor
        head = model[:layer_count]
        attributes = [value for layer in head.walk() for value in vars(layer).values()]
        shared = {id(value): value for value in attributes if isinstance(value, np.ndarray)}
        self.replicas = [
            head,
            *(copy.deepcopy(head, dict(shared)) for _ in range(thread_count - 1)),
        ]

    def walk(self) -> Iterator[Any]:
        for part in (*self.replicas, self.tail):
            yield from part.walk()

    def forward(self, a: Array) -> Array:
        self.shard_count = min(len(self.replicas), choose_shard_count(a.shape))
        try:
            outputs = self._map_shards([replica.forward for replica in self.replicas], a)
            return self.tail.forward(np.concatenate(outputs))
        except ValueError:
            self.model.forward(a)  # fails too, with the layer index and shape that the user knows
            raise

    def make_backward(self) -> Callable[[Array], None]:
        if not is_trained(self.replicas[0]):
            return make_parameter_backward(self.tail)
        backwards = list(map(make_parameter_backward, self.replicas))
        groups = zip(*(replica.walk() for replica in self.replicas), strict=True)
        gradients = [
            (g, f"grad_{name}") for g in groups if not g[0].frozen for name in g[0].trainable
        ]

        def backward(grad: Array) -> None:
            self._map_shards(backwards, self.tail.backward(grad))
            for layers, name in gradients:
                terms = (getattr(layer, name) for layer in layers[: self.shard_count])
                setattr(layers[0], name, functools.reduce(np.add, terms))

        return backward

    def _map_shards(self, functions: Sequence[Callable[[Array], Any]], batch: Array) -> list[Any]:
        pairs = zip(functions, np.array_split(batch, self.shard_count), strict=False)
        return all_reduce.run_workers([functools.partial(f, x) for f, x in pairs], self.executor)


def parallelize_model(
    model: Any, batch_shape: tuple[int, ...]
) -> contextlib.AbstractContextManager[Any]:
    """Return a context manager that yields a `DataParallel`, or `model` if sharding cannot help."""
    shard_count = choose_shard_count(batch_shape)
    if shard_count > 1 and is_builtin(model) and (thread_limit := blas.get_thread_limit()) > 1:
        thread_count = min(shard_count, thread_limit)
        layer_count = _count_parallel_layers(model, batch_shape[1:], batch_shape[0] // thread_count)
        if model[:layer_count].n_parameters:
            return _start_workers(model, layer_count, thread_count)
    return contextlib.nullcontext(model)


def make_pass_provider(
    model: Any, batch_shape: tuple[int, ...], may_shard: bool
) -> Callable[[], contextlib.AbstractContextManager[Passes]]:
    """Return a function that gives a context manager for one epoch's forward and backward pass."""
    serial_passes = model.forward, make_parameter_backward(model)

    @contextlib.contextmanager
    def provide_passes() -> Iterator[Passes]:
        with parallelize_model(model, batch_shape) as network:
            yield serial_passes if network is model else (network.forward, network.make_backward())

    if may_shard and choose_shard_count(batch_shape) > 1:
        return provide_passes
    return lambda: contextlib.nullcontext(serial_passes)


@contextlib.contextmanager
def _start_workers(model: Any, layer_count: int, thread_count: int) -> Iterator[DataParallel]:
    with (
        blas.limit_to_one_thread(),
        ThreadPoolExecutor(thread_count - 1, initializer=blas.limit_to_one_thread) as executor,
    ):
        yield DataParallel(model, layer_count, thread_count, executor)


def choose_shard_count(shape: tuple[int, ...]) -> int:
    if len(shape) != 4:
        return 1
    N, _, H, W = shape
    return max(1, min(MAX_THREADS, N // MIN_SHARD_EXAMPLES, N * H * W // MIN_SHARD_PIXELS))


def _count_parallel_layers(model: Any, image_shape: tuple[int, ...], shard_size: int) -> int:
    """Count the leading layers that can be sharded, and whose feature maps are large enough."""
    a, rng, count = np.zeros((1, *image_shape), model.dtype), model.rng, 0
    model.set_training(None)
    try:
        for layer in model.layers:
            is_large = a.ndim == 4 and shard_size * a[0, 0].size >= MIN_FEATURE_MAP_PIXELS
            # A random layer must draw in one order, and a user's may need the whole batch.
            if not is_large or any(
                part._is_random or not is_builtin(part) for part in layer.walk()
            ):
                break
            a, count = layer.forward(a), count + 1
    except ValueError:
        return 0  # the model's own forward pass reports the error
    finally:
        model.set_training(rng)
    return count
