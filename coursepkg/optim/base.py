"""What the optimizers share: a learning rate, a step count, and state shaped like theta."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from coursepkg._backend.updates import FLUSH_INTERVAL, flush_subnormals
from coursepkg.arrays import Array, require_range


class Optimizer:
    """Subclass this with `update` to write your own, and list its state arrays in `memory`.

    The state starts at zero. It carries over from one `fit` of a model to the next, and is reset
    for another model.
    """

    memory: ClassVar[tuple[str, ...]] = ()

    t = 0  # steps taken
    weights = slice(None)  # which entries of theta are weights, as opposed to biases
    _parameters_key: object = None

    def __init__(self, lr: float) -> None:
        self.lr = require_range("The learning rate lr", lr, above=0)

    def update(self, theta: Array, grad: Array) -> Array | None:
        """Change theta in place, or else return its new value."""
        raise NotImplementedError(f"{type(self).__name__} has no update method.")

    def step(self, theta: Array, grad: Array) -> None:
        """Update the parameters theta, in place."""
        if self.t == 0:
            vars(self).update({name: np.zeros_like(theta) for name in self.memory})
        self.t += 1
        if (new_theta := self.update(theta, grad)) is not None:
            theta[...] = new_theta
        if self.t % FLUSH_INTERVAL == 0:
            for name in self.memory:
                flush_subnormals(getattr(self, name))

    def reset_state(self) -> None:
        """Make the next step the first."""
        self.t = 0

    def bind_parameters(self, model_identity: object, parameters: Any) -> None:
        """Prepare to update an `nn.Parameters`. The state of any others is discarded."""
        key = model_identity, parameters.layout, parameters.values.dtype
        if key != self._parameters_key:
            self.reset_state()
        self._parameters_key, self.weights = key, slice(len(parameters.weights))

    def path(self, gradient: Callable[[Array], Array], start: ArrayLike, steps: int) -> Array:
        """Reset, descend any function by its gradient, and return the (steps + 1, p) iterates."""
        self.t, self.weights, self._parameters_key = 0, slice(None), None
        path = np.tile(np.asarray(start, float), (steps + 1, 1))
        for t in range(1, steps + 1):
            path[t] = path[t - 1]
            self.step(path[t], np.asarray(gradient(path[t - 1]), float))
        return path

    def __repr__(self) -> str:
        names = [name for name in inspect.signature(type(self)).parameters if hasattr(self, name)]
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)}' for n in names)})"
