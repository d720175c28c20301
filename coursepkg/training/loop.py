"""`fit`: the training loop of lesson 05, with validation and callbacks."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from coursepkg._backend.data_parallel import Passes, make_pass_provider
from coursepkg._backend.origin import is_builtin
from coursepkg.arrays import Array, Seed
from coursepkg.nn import Batch, Loss, Parameters, Penalty, Sequential
from coursepkg.nn.losses import Metric
from coursepkg.training import checks
from coursepkg.training.batches import Augmentation, Batches
from coursepkg.training.callbacks import ProgressBar
from coursepkg.training.divergence import DivergenceGuard
from coursepkg.training.lifecycle import Hook, Hooks, start_training
from coursepkg.training.run import Callback, History, Run, Stepper
from coursepkg.training.scoring import convert_data


def train_epoch(
    run: Run, passes: Passes, batches: Batches, loss: Loss, penalties: list[Penalty], hooks: Hooks
) -> tuple[Array, float]:
    """Take one step per mini-batch. Return the outputs of all of them, and the mean penalty."""
    (forward, backward), parameters = passes, run.parameters
    outputs, penalty_sum = [], 0.0
    for X, Y in batches:
        z = forward(X)
        backward(loss.gradient(z, Y))
        parameters.gather_gradients()
        for penalty in penalties:
            penalty_sum += penalty.add_gradient(Batch(run.model, parameters, X, len(batches.X)))
        for before_step in hooks.step_hooks:
            before_step(run)
        theta = run.optimizer.step(parameters.values, parameters.grads)
        if theta is not None:
            parameters.values[:] = theta
        run.steps += 1
        outputs.append(z)
    return (np.concatenate(outputs) if len(outputs) > 1 else z), penalty_sum / len(outputs)


def fit(
    model: Sequential,
    X: ArrayLike,
    y: ArrayLike,
    *,
    loss: Loss,
    optimizer: Stepper,
    epochs: int = 10,
    batch_size: int = 64,
    seed: Seed | Literal["continue"] | None = "continue",
    progress: bool = True,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    metrics: Mapping[str, Metric] | None = None,
    penalties: Penalty | Iterable[Penalty] = (),
    augment: Augmentation | Iterable[Augmentation] | None = None,
    callbacks: Callback | Hook | Iterable[Callback | Hook] = (),
) -> History:
    """Train the model in place, continuing from its current weights (lesson 05).

    After an interrupt (Ctrl+C, or the notebook's stop button) the model keeps its weights, and
    `model.history` has the finished epochs. Divergence raises `DivergenceError`, and restores the
    model to its last stable weights.

    Parameters
    ----------
    X, y : inputs and targets, with one example per row.
    loss : such as `nn.SoftmaxCrossEntropy()`. It receives the model's raw outputs.
    optimizer : such as `optim.Adam()`, or any object with a method `step(theta, grad)`.
    seed : fixes the shuffling, dropout and augmentation. By default a model's first `fit` has the
        seed 0, and each later one continues the random stream of the one before.
    validation : (X_val, y_val), scored after each epoch and never trained on.
    metrics : what to record, by name: functions of `coursepkg.metrics`, or your own of
        (y, raw outputs). A single column is passed as (m,). Classification losses add "accuracy".
    penalties : terms added to the loss, from `regularization`.
    augment : one or more functions of (X, rng) that transform the training inputs.
    callbacks : `Callback` objects, or functions to call with the `Run` after each epoch.
    """
    checks.check_settings(optimizer, epochs, batch_size)
    train, held_out = convert_data(model, loss, metrics, X, y, validation)
    penalties = checks.to_list("penalties", penalties)
    callbacks = checks.to_list("callbacks", callbacks)
    if progress:
        callbacks.append(ProgressBar())
    checks.check_backward_pass(model, train)

    rng = _select_generator(model, seed)
    batches = Batches(train.X, train.Y, batch_size, checks.to_list("augment", augment), rng, model)
    parameters = Parameters([*model.walk(), *penalties], model.dtype)
    run = Run(
        model, parameters, optimizer, epochs, len(batches), held_out is not None, train.metrics
    )
    run.history._loss, model.history = loss, run.history

    with DivergenceGuard(run, train) as guard, start_training(run, callbacks, rng) as hooks:
        # A user's penalty or hook may read what the layers saved, and expects the whole batch.
        may_shard = all(map(is_builtin, [*penalties, *hooks.step_hooks]))
        provide_passes = make_pass_provider(model, train.X[:batch_size].shape, may_shard)
        while run.history.epochs < epochs and not run.stop:
            guard.save_checkpoint()
            with provide_passes() as passes:
                outputs, penalty = train_epoch(run, passes, batches, train.loss, penalties, hooks)
            scores = train.score(outputs, batches.order)
            guard.check_epoch(scores["loss"])
            if held_out is not None:
                scores |= held_out.score(model.predict(held_out.X), prefix="val_")
            if penalties:
                scores["penalty"] = penalty
            if hasattr(optimizer, "lr"):
                scores["lr"] = optimizer.lr
            run.history.record(scores)
            hooks.run_after_epoch()
    return run.history


def _select_generator(model: Sequential, seed: Any) -> np.random.Generator:
    """Return the run's generator. Unless it is the caller's own, the model keeps it."""
    if isinstance(seed, np.random.Generator):
        return seed
    if not (isinstance(seed, str) and seed == "continue"):
        model._default_rng = np.random.default_rng(seed)
    model._default_rng = model._default_rng or np.random.default_rng(0)
    return model._default_rng
