"""Wrong results that would be right for slightly different arguments."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from coursepkg.exercises.diagnosis.matching import matches_outcomes
from coursepkg.exercises.driver import Outcome, run_case
from coursepkg.exercises.exercise import Case, Exercise
from coursepkg.exercises.judge import Trial

Inputs = dict[str, Any]

VALUE_PERTURBATIONS: dict[str, Callable[[Any], Any]] = {
    "`{}` had the opposite sign. Is it added where it should be subtracted, or the reverse?": (
        lambda value: -value
    ),
    "`{}` were 0. Is its term missing?": lambda value: 0 * value,
    "`{}` were 1. Is it missing as a factor?": lambda value: 0 * value + 1,
    "`{}` were twice as large. Look at the factors of 2 in its term.": lambda value: 2 * value,
    "`{}` were half as large. Look at the factors of 2 in its term.": lambda value: value / 2,
    "`{}` were squared.": lambda value: value**2,
    "`{}` were its own reciprocal. Do you divide where you should multiply?": lambda v: 1 / v,
}
COUNT_PERTURBATIONS: dict[str, Callable[[Any], Any]] = {
    "`{}` were one less. Look at where your loop or range starts and stops.": lambda n: n - 1,
    "`{}` were one more. Look at where your loop or range starts and stops.": lambda n: n + 1,
}
ARRAY_PERTURBATIONS: dict[str, Callable[[Any], Any]] = {
    "`{}` were transposed.": np.transpose,
    "the entries of `{}` came in reverse order.": np.flip,
    "the 0s and 1s of `{}` were swapped.": lambda value: 1 - value,
}
EXAMPLE_SUBSETS = {
    "Only the first example counts.": slice(0, 1),
    "Only the last example counts.": (slice(-1, None)),
    "The first example is left out.": slice(1, None),
    "The last example is left out.": slice(0, -1),
}


def find_perturbation(exercise: Exercise, trials: Sequence[Trial]) -> str | None:
    for message, perturb in _list_perturbations(trials):
        if matches_outcomes(partial(_run_solution, exercise, perturb), trials):
            return message
    rows = _list_example_arrays(trials) if "y" in trials[0].case.inputs else []
    multirow_trials = [trial for trial in trials if rows and len(trial.case.inputs[rows[0]]) > 1]
    if any(not trial.passed for trial in multirow_trials):
        for message, kept in EXAMPLE_SUBSETS.items():
            for rescale in (False, True):
                if matches_outcomes(
                    partial(_run_on_subset, exercise, rows, kept, rescale), multirow_trials
                ):
                    return message
    return None


def find_faulty_term(trials: Sequence[Trial]) -> str | None:
    """Name a scalar argument for which the answer is right whenever it is zero."""
    for name, value in trials[0].case.inputs.items():
        if isinstance(value, float):
            verdicts = [trial.passed for trial in trials if trial.case.inputs[name] == 0]
            if len(verdicts) > 10 and all(verdicts):
                return f"It is right when `{name} = 0`, so the fault is in the term with `{name}`."
    return None


def _list_perturbations(
    trials: Sequence[Trial],
) -> Iterator[tuple[str, Callable[[Inputs], Inputs]]]:
    inputs = trials[0].case.inputs
    for a, b in combinations(inputs, 2):
        yield f"Your results are right with `{a}` and `{b}` exchanged.", partial(_swap_inputs, a, b)
    rows = _list_example_arrays(trials)
    for name, value in inputs.items():
        changes = COUNT_PERTURBATIONS if isinstance(value, int) else VALUE_PERTURBATIONS
        if isinstance(value, np.ndarray):
            changes = changes | ARRAY_PERTURBATIONS
        for text, change in changes.items():
            message = f"Your results would be right if {text.format(name)}"
            yield message, partial(_change_input, name, change)
        if isinstance(value, float) and "y" in rows:
            for power, how in [(1, "not divided by `m`"), (-1, "divided by `m` once too often")]:
                yield (
                    f"The term with `{name}` is {how}.",
                    partial(_scale_input, name, rows[0], power),
                )


def _swap_inputs(a: str, b: str, inputs: Inputs) -> Inputs:
    return inputs | {a: inputs[b], b: inputs[a]}


def _change_input(name: str, change: Callable[[Any], Any], inputs: Inputs) -> Inputs:
    return inputs | {name: change(inputs[name])}


def _scale_input(name: str, rows: str, power: int, inputs: Inputs) -> Inputs:
    return inputs | {name: inputs[name] * len(inputs[rows]) ** power}


def _run_solution(exercise: Exercise, perturb: Callable[[Inputs], Inputs], case: Case) -> Outcome:
    try:
        inputs = perturb(case.inputs)
    except TypeError, ZeroDivisionError:  # the change makes no sense for this argument
        return Outcome()
    return run_case(exercise, exercise.solution, Case(case.group, inputs), is_probe=True)


def _run_on_subset(
    exercise: Exercise, rows: Sequence[str], kept: slice, rescale: bool, case: Case
) -> Outcome:
    """Solve on some examples only; with `rescale`, still divide by the number of all of them."""
    subset = {name: case.inputs[name][kept] for name in rows}
    values = _run_solution(exercise, lambda inputs: inputs | subset, case).values
    fraction = len(subset[rows[0]]) / len(case.inputs[rows[0]]) if rescale else 1
    return Outcome(tuple(fraction * value for value in values))


def _list_example_arrays(trials: Sequence[Trial]) -> list[str]:
    """Take the last array argument to have a row per example, and find those as long as it."""
    arrays = [k for k, value in trials[0].case.inputs.items() if np.ndim(value)]
    lengths = {name: [len(trial.case.inputs[name]) for trial in trials] for name in arrays}
    return [name for name in arrays if lengths[name] == lengths[arrays[-1]]]
