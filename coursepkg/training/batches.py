"""Partitioning the training set into shuffled mini-batches."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from coursepkg._backend.batching import choose_chunk_size
from coursepkg.arrays import Array, Integers
from coursepkg.nn import BatchNorm, Layer

Augmentation = Callable[[Array, np.random.Generator], Array]


def minibatches(m: int, batch_size: int, rng: np.random.Generator) -> list[Integers]:
    """Shuffle the indices, and split them into batches. The last may be smaller (lesson 05)."""
    order = rng.permutation(m)
    return [order[start : start + batch_size] for start in range(0, m, batch_size)]


class Batches:
    """One epoch per iteration. Afterwards `order` holds the indices of the examples, in order.

    If the model has batch normalization, a last batch of one example joins the one before it.
    """

    def __init__(
        self,
        X: Array,
        Y: Array,
        size: int,
        augment: Sequence[Augmentation],
        rng: np.random.Generator,
        model: Layer,
    ) -> None:
        # Otherwise `take` would copy the whole of a DataFrame's column-major array at every call.
        self.X, self.Y = np.ascontiguousarray(X), np.ascontiguousarray(Y)
        self.size, self.augment, self.rng = size, augment, rng
        self.order: Integers | slice = slice(None)
        has_batch_norm = any(isinstance(x, BatchNorm) and not x.frozen for x in model.walk())
        self.merges_last = has_batch_norm and len(X) > size and len(X) % size == 1

    def __len__(self) -> int:
        return -(-len(self.X) // self.size) - self.merges_last

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        if self.size >= len(self.X) and not self.augment:  # the order cannot matter
            yield self.X, self.Y
            return
        chunks = minibatches(len(self.X), choose_chunk_size(self.size, self.X[0].size), self.rng)
        self.order = np.concatenate(chunks)
        if self.merges_last and len(chunks[-1]) == 1:
            chunks[-2:] = [np.concatenate(chunks[-2:])]
        for indices in chunks:
            X, Y = self.X.take(indices, axis=0), self.Y.take(indices, axis=0)
            for transform in self.augment:
                X = np.asarray(transform(X, self.rng), self.X.dtype)
                if X.shape[:1] != Y.shape[:1]:
                    raise ValueError(f"augment must return {len(Y)} examples, got shape {X.shape}.")
            starts = range(0, len(indices) - self.merges_last, self.size)
            for start, stop in itertools.pairwise([*starts, None]):
                yield X[start:stop], Y[start:stop]
