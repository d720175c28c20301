"""Entering and leaving training mode, and calling the callbacks in between."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from coursepkg._backend.origin import is_builtin
from coursepkg.training.run import Callback, Run

Hook = Callable[[Run], object]


class Hooks:
    """The callbacks' overridden methods. Leaving out the others saves time in every step."""

    def __init__(self, run: Run, callbacks: Sequence[Callback | Hook]) -> None:
        self.run = run
        self.step_hooks = list(_find_hooks(callbacks, "before_step"))
        if not all(map(is_builtin, [*run.parameters.owners, *self.step_hooks])):
            # A user's code may assign a new array to a parameter in any step.
            self.step_hooks.append(self._bind_values)
        self.epoch_hooks = list(_find_hooks(callbacks, "after_epoch"))

    def _bind_values(self, run: Run) -> None:
        run.parameters.bind_values()

    def run_after_epoch(self) -> None:
        parameters = self.run.parameters
        for hook in self.epoch_hooks:
            hook(self.run)
            if not is_builtin(hook) and parameters.compute_layout() != parameters.layout:
                raise ValueError(
                    "A callback froze, unfroze or resized a layer during fit. Do that between two "
                    "calls of fit."
                )
            parameters.bind_values()


@contextlib.contextmanager
def start_training(
    run: Run, callbacks: Sequence[Callback | Hook], rng: np.random.Generator
) -> Iterator[Hooks]:
    """Put the model in training mode. However the block ends, every `after_fit` is called."""
    if hasattr(run.optimizer, "bind_parameters"):
        run.optimizer.bind_parameters(run.model.identity, run.parameters)
    # Overflow is reported once, as divergence, and not by a warning from every operation.
    with contextlib.ExitStack() as stack, np.errstate(all="ignore"):
        stack.callback(run.model.set_training, None)
        for callback in callbacks:
            if isinstance(callback, Callback):
                callback.before_fit(run)
                stack.callback(callback.after_fit, run)
        run.parameters.bind_values()
        run.model.set_training(rng)
        try:
            yield Hooks(run, callbacks)
        except KeyboardInterrupt as interrupt:
            run.history.interrupted = True
            interrupt.add_note(
                f"Training stopped after {run.history.epochs} epochs. The model can be used or "
                "trained further, and its history is in model.history."
            )
            raise


def _find_hooks(callbacks: Sequence[Callback | Hook], hook_name: str) -> Iterator[Hook]:
    for callback in callbacks:
        if isinstance(callback, Callback):
            hook = getattr(callback, hook_name)
            if getattr(hook, "__func__", None) is not getattr(Callback, hook_name):
                yield hook
        elif hook_name == "after_epoch":
            yield callback
