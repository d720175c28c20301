"""Callbacks that change the learning rate, or clip the gradient (lesson 08).

A schedule is a factor on the optimizer's base rate. Several multiply, so that a warm-up can lead
into a cosine, and the base rate is restored when `fit` ends. If another callback sets the rate, the
base rate changes in the same proportion.
"""

import math
from typing import Any

import numpy as np

from coursepkg.arrays import Array, require_count, require_range
from coursepkg.training import Callback, Run
from coursepkg.training.run import Mode


def cosine_factor(done: float) -> float:
    """Fall smoothly from 1 to 0 as the completed fraction of training goes from 0 to 1."""
    return float((1 + np.cos(np.pi * done)) / 2)


def clip_by_norm(grad: Array, max_norm: float) -> Array:
    """Rescale the vector to the norm max_norm if its norm is larger, keeping its direction."""
    norm = float(np.linalg.norm(grad))
    return grad * (max_norm / max(norm, max_norm))


class _ScheduledRate:
    """Keeps an optimizer's learning rate at its base rate times every schedule's factor."""

    def __init__(self, optimizer: Any) -> None:
        self.optimizer = optimizer
        self.base_lr = self.scheduled_lr = optimizer.lr
        self.factors: dict[Schedule, float] = {}

    def apply_factors(self, factors: dict[Schedule, float]) -> None:
        if self.optimizer.lr != self.scheduled_lr:  # another callback has set it
            self.base_lr = self.optimizer.lr / (math.prod(self.factors.values()) or 1)
        self.factors |= factors
        self.optimizer.lr = self.scheduled_lr = self.base_lr * math.prod(self.factors.values())


class Schedule(Callback):
    """Subclass this with `factor` to write your own."""

    def factor(self, run: Run) -> float:
        """Return the factor for the step about to be taken."""
        raise NotImplementedError(f"{type(self).__name__} has no factor method.")

    def before_fit(self, run: Run) -> None:
        if not hasattr(run.optimizer, "lr"):
            raise ValueError(f"{type(self).__name__} needs an optimizer with an attribute lr.")
        run.shared.setdefault(_ScheduledRate, _ScheduledRate(run.optimizer))

    def before_step(self, run: Run) -> None:
        run.shared[_ScheduledRate].apply_factors({self: float(self.factor(run))})

    def after_fit(self, run: Run) -> None:
        run.shared[_ScheduledRate].apply_factors({self: 1.0})


class StepDecay(Schedule):
    """Multiply the rate by `gamma` after every `every` epochs."""

    def __init__(self, every: int, *, gamma: float = 0.1) -> None:
        require_count("every", every)
        require_range("gamma", gamma, above=0, below=1)
        self.every, self.gamma = every, gamma

    def factor(self, run: Run) -> float:
        return self.gamma ** (run.history.epochs // self.every)


class CosineDecay(Schedule):
    """Lower the rate along half a cosine wave, to zero at the end of the last epoch."""

    def factor(self, run: Run) -> float:
        return cosine_factor(run.steps / (run.epochs * run.steps_per_epoch))


class WarmUp(Schedule):
    """Raise the rate linearly from near zero, over the first `epochs`."""

    def __init__(self, epochs: float = 1) -> None:
        require_range("epochs", epochs, above=0)
        self.epochs = epochs

    def factor(self, run: Run) -> float:
        return min(1, (run.steps + 1) / (self.epochs * run.steps_per_epoch))


class ReduceOnPlateau(Schedule):
    """Multiply the rate by `gamma` whenever `monitor` has had no new best for `patience` epochs.

    `monitor` and `mode` are as for `training.EarlyStopping`.
    """

    def __init__(
        self, patience: int = 5, *, gamma: float = 0.1, monitor: str = "val_loss", mode: Mode = None
    ) -> None:
        require_count("patience", patience)
        require_range("gamma", gamma, above=0, below=1)
        self.patience, self.gamma, self.monitor, self.mode = patience, gamma, monitor, mode

    def before_fit(self, run: Run) -> None:
        super().before_fit(run)
        run.require_validation(self, self.monitor)
        run.get_mode(self.monitor, self.mode)  # raises before any training
        self._best, self._stalled_epochs, self._reduction_count = math.inf, 0, 0

    def after_epoch(self, run: Run) -> None:
        score = run.latest(self.monitor, self.mode)
        self._stalled_epochs = 0 if score < self._best else self._stalled_epochs + 1
        self._best = min(self._best, score)
        if self._stalled_epochs == self.patience:
            self._stalled_epochs, self._reduction_count = 0, self._reduction_count + 1

    def factor(self, run: Run) -> float:
        return self.gamma**self._reduction_count


class ClipGradient(Callback):
    """Limit the norm of the whole gradient, so that one outlying batch cannot cause divergence."""

    def __init__(self, max_norm: float) -> None:
        require_range("max_norm", max_norm, above=0)
        self.max_norm = max_norm

    def before_step(self, run: Run) -> None:
        run.parameters.grads[:] = clip_by_norm(run.parameters.grads, self.max_norm)
