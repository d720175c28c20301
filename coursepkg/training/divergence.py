"""Detecting divergence, and restoring a state from which a lower learning rate can train."""

import contextlib
import copy
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from coursepkg.arrays import Array
from coursepkg.nn._layer_base import get_arrays
from coursepkg.training.run import DivergenceError, Run
from coursepkg.training.scoring import Examples

MAX_LOSS_RATIO = 10  # of a stable checkpoint's loss, to the best one's or that of zero outputs
SAMPLE_SIZE = 1000  # examples on which checkpoints are compared


class Checkpoint(NamedTuple):
    epoch: int | None  # the epoch that it starts, or None if an earlier `fit` made it
    values: Array
    statistics: list[Array]


@dataclass
class RecoveryState:
    """What a model carries from one `fit` to the next, since a loss can explode across calls."""

    key: object  # the layout of the checkpoints
    checkpoints: list[Checkpoint] = field(default_factory=list)
    best_loss: float = math.inf
    optimizer_key: object = None
    optimizer_attributes: dict[str, Any] = field(default_factory=dict)  # before its first step


class _NonFiniteError(Exception):
    """Unwinds the callbacks, so that none of them overwrites the restored weights."""


class DivergenceGuard(contextlib.AbstractContextManager["DivergenceGuard"]):
    """Keeps the start of this epoch, and of the last one whose loss was low.

    The loss explodes for some epochs before it overflows, so the first is rarely usable.
    """

    def __init__(self, run: Run, train: Examples) -> None:
        self.run, self.train = run, train
        trained = {(id(slot.owner), slot.name) for slot in run.parameters.slots}
        names = [(x, name) for x in run.model.walk() if not x.frozen for name in get_arrays(x)]
        self.statistic_names = [(x, name) for x, name in names if (id(x), name) not in trained]

        key = run.parameters.layout, [name for _, name in self.statistic_names]
        if run.model._recovery is None or run.model._recovery.key != key:
            run.model._recovery = RecoveryState(key)
        self.state: RecoveryState = run.model._recovery
        self.state.checkpoints = [c._replace(epoch=None) for c in self.state.checkpoints[:1]]
        if self.state.optimizer_key != (optimizer_key := (type(run.optimizer), id(run.optimizer))):
            self.state.optimizer_key = optimizer_key
            self.state.optimizer_attributes = _copy_collections(run.optimizer)

        Y = train.Y[:SAMPLE_SIZE]
        with np.errstate(all="ignore"):
            loss = train.loss.value(np.zeros_like(train.sample_output).repeat(len(Y), axis=0), Y)
        self.baseline_loss = abs(loss) if math.isfinite(loss) else 0.0

    def save_checkpoint(self) -> None:
        statistics = [np.array(getattr(layer, name)) for layer, name in self.statistic_names]
        epoch = self.run.history.epochs + 1
        self.latest = Checkpoint(epoch, self.run.parameters.values.copy(), statistics)
        if epoch == 1:
            self.state.checkpoints.append(self.latest)

    def check_epoch(self, loss: float) -> None:
        values, state = self.run.parameters.values, self.state
        if not math.isfinite(loss + values.dot(values)):
            raise _NonFiniteError
        if loss <= max(state.best_loss, self.baseline_loss):
            state.best_loss, state.checkpoints = min(state.best_loss, loss), [self.latest]

    def __exit__(self, error_type: Any, *details: Any) -> None:
        if error_type is _NonFiniteError:
            with np.errstate(all="ignore"):
                restored = self._restore_stable_checkpoint()
            self._reset_optimizer()
            raise self._make_divergence_error(restored) from None

    def _restore_stable_checkpoint(self) -> Checkpoint:
        """Restore the latest checkpoint whose loss has not exploded."""
        checkpoints = [*self.state.checkpoints, self.latest]
        losses = np.array(list(map(self._restore_and_score, checkpoints)))
        losses[~np.isfinite(losses)] = np.inf
        limit = MAX_LOSS_RATIO * max(abs(losses.min()), self.baseline_loss)
        restored: Checkpoint = checkpoints[np.flatnonzero(losses <= limit)[-1]]
        self._restore_and_score(restored)
        return restored

    def _restore_and_score(self, checkpoint: Checkpoint) -> float:
        self.run.parameters.bind_values()
        self.run.parameters.values[:] = checkpoint.values
        for (layer, name), array in zip(self.statistic_names, checkpoint.statistics, strict=True):
            setattr(layer, name, array.copy())
        z = self.run.model.predict(self.train.X[:SAMPLE_SIZE])
        return self.train.loss.value(z, self.train.Y[:SAMPLE_SIZE])

    def _reset_optimizer(self) -> None:
        """Return each array of the optimizer to its initial value, and keep its settings."""
        optimizer, initial = self.run.optimizer, self.state.optimizer_attributes
        for name, value in list(getattr(optimizer, "__dict__", {}).items()):
            if _is_collection(value) and name in initial:
                setattr(optimizer, name, copy.deepcopy(initial[name]))
            elif _is_collection(value):
                delattr(optimizer, name)
        if hasattr(optimizer, "reset_state"):
            optimizer.reset_state()

    def _make_divergence_error(self, restored: Checkpoint) -> DivergenceError:
        if not np.isfinite(restored.values).all():
            advice = "The weights held NaN or inf before training began: create the model again."
        elif (largest := np.abs(self.train.X).max()) > 50:
            advice = (
                f"The inputs reach {largest:.3g}: standardize them, or lower the learning rate."
            )
        else:
            advice = "Lower the learning rate, and standardize any large targets."
        origin = f"the start of epoch {restored.epoch}" if restored.epoch else "an earlier fit"
        return DivergenceError(
            f"Training diverged in epoch {self.latest.epoch}: the loss is no longer finite. "
            f"{advice} The model has its weights from {origin}, and the optimizer is reset.",
            self.run.history,
        )


def _is_collection(value: object) -> bool:
    return isinstance(value, np.ndarray | list | dict)


def _copy_collections(instance: object) -> dict[str, Any]:
    """Return the object's attributes, with copies of those that it may change in place."""
    attributes = getattr(instance, "__dict__", {})
    return {k: copy.deepcopy(v) if _is_collection(v) else v for k, v in attributes.items()}
