"""Callbacks that come with `fit`. Learning-rate schedules and clipping are in `optim`."""

import math
import time

import numpy as np
lazy from tqdm.auto import tqdm

from coursepkg.arrays import require_count, require_range
from coursepkg.training.run import Callback, Mode, Run


class EarlyStopping(Callback):
    """Stop after `patience` epochs without a new best, and restore the best (lesson 06).

    Parameters
    ----------
    patience : how many epochs to wait.
    monitor : the history's quantity to monitor.
    mode : "min" or "max", for whether lower or higher is better. It is known for the loss, an
        accuracy and the functions of `metrics`, and required for any other quantity.
    min_delta : an improvement smaller than this does not reset the patience.

    Attributes
    ----------
    best_epoch : counted from 1. The model ends with this epoch's weights and statistics.
    """

    def __init__(
        self,
        patience: int = 10,
        *,
        monitor: str = "val_loss",
        mode: Mode = None,
        min_delta: float = 0.0,
    ) -> None:
        require_count("patience", patience)
        require_range("min_delta", min_delta)
        self.patience, self.monitor, self.mode, self.min_delta = patience, monitor, mode, min_delta

    def before_fit(self, run: Run) -> None:
        run.require_validation(self, self.monitor)
        run.get_mode(self.monitor, self.mode)  # raises before any training
        self.best = self._threshold = math.inf
        self.best_epoch = self._last_improvement = 0

    def after_epoch(self, run: Run) -> None:
        score, epoch = run.latest(self.monitor, self.mode), run.history.epochs
        if score < self.best:
            self.best, self.best_epoch, self._snapshot = score, epoch, run.model.snapshot()
        if score < self._threshold:
            self._threshold, self._last_improvement = score - self.min_delta, epoch
        if epoch - self._last_improvement >= self.patience:
            run.stop = True

    def after_fit(self, run: Run) -> None:
        if self.best_epoch:
            run.model.restore(self._snapshot)


class ProgressBar(Callback):
    """A bar in the notebook or the terminal, with the last epoch's scores."""

    def before_fit(self, run: Run) -> None:
        self._bar = tqdm(total=run.epochs * run.steps_per_epoch, unit="step")
        self._next_update = 0.0

    def before_step(self, run: Run) -> None:
        if time.monotonic() > self._next_update:  # drawing takes longer than a small step
            self._update_bar(run)
            self._next_update = time.monotonic() + 0.1

    def after_fit(self, run: Run) -> None:
        self._update_bar(run)
        if run.stop:
            self._bar.total = run.steps  # stopping early is no failure, so the bar stays green
        self._bar.close()

    def _update_bar(self, run: Run) -> None:
        self._bar.set_description(f"epoch {run.history.epochs}/{run.epochs}", refresh=False)
        self._bar.set_postfix(
            {k: v[-1] for k, v in run.history.items() if k != "lr" and np.isscalar(v[-1])},
            refresh=False,
        )
        self._bar.update(run.steps - self._bar.n)
