"""The interface between a penalty and `fit`. The penalties themselves are in `regularization`."""

from typing import NamedTuple

from coursepkg.arrays import Array
from coursepkg.nn.parameters import Parameters
from coursepkg.nn.sequential import Sequential


class Batch(NamedTuple):
    """What a penalty is given. `m` is the size of the training set, not of the batch X."""

    model: Sequential
    parameters: Parameters
    X: Array
    m: int


class Penalty:
    """A term that is added to the mean loss. Subclass this to write your own.

    A penalty may learn too. It then lists its arrays in `trainable`, as a layer does, and keeps
    a zero in `grad_<name>` for each.
    """

    trainable: tuple[str, ...] = ()
    penalized: tuple[str, ...] = ()

    def add_gradient(self, batch: Batch) -> float:
        """Add the term's gradient to `batch.parameters.grads`, and return its value."""
        raise NotImplementedError(f"{type(self).__name__} has no add_gradient method.")
