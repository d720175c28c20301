"""Deciding whether an outcome is right. Nothing here runs the learner's code."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coursepkg.arrays import Array
from coursepkg.exercises.driver import Outcome, run_case
from coursepkg.exercises.exercise import Case, Exercise, get_reference
from coursepkg.exercises.kinds import Project

# Wide enough for an answer computed in float32, whose sums may cancel.
RELATIVE, ABSOLUTE = 1e-4, 1e-5

UNSEEDED = "The same generator gave two different results. Draw from `rng`, not from `np.random`."
FIXED = "Different generators gave the same result. Draw from the `rng` that you are given."


@dataclass(frozen=True, eq=False)
class Trial:
    """One case, with what the answer did, what the solution does, and the verdict."""

    case: Case
    actual: Outcome
    expected: tuple[Array, ...]
    passed: bool
    failure_message: str | None = None  # from the exercise's own judge


def judge_outcome(exercise: Exercise, case: Case, actual: Outcome) -> Trial:
    """Compare one outcome with the solution's, or pass it to the exercise's own judge."""
    if isinstance(exercise, Project):
        verdict = exercise.judge_predictions(actual.values[0], case.group) if actual.values else ()
        return Trial(case, actual, (), *verdict or (False, None))
    reference = get_reference(exercise, case)
    expected = reference.values
    if case.style == "integer" and actual.failure and actual.failure.kind == "UFuncTypeError":
        return Trial(case, Outcome(expected), expected, True)  # NumPy refuses to truncate
    if not actual.values or actual.changed or get_shapes(actual.values) != get_shapes(expected):
        return Trial(case, actual, expected, passed=False)
    if exercise.judge is None:
        scales = get_scales(exercise, case.group)
        return Trial(
            case, actual, expected, all(map(is_close, actual.values, expected, scales, strict=True))
        )
    if not actual.is_finite:
        return Trial(case, actual, expected, passed=False)
    with np.errstate(all="ignore"):
        message = exercise.judge(actual.values, *case.inputs.values())
    if message is None and not actual.repeatable:
        message = UNSEEDED
    is_too_large_for_chance = case.group == "shuffled" or expected[0].size >= 1000
    if message is None and is_too_large_for_chance and reference.varies and not actual.varies:
        message = FIXED
    return Trial(case, actual, expected, message is None, message)


@functools.lru_cache(maxsize=1024)
def get_scales(exercise: Exercise, group: str) -> tuple[float, ...]:
    """Return, for each result, the magnitude up to 1 that its absolute tolerance is relative to.

    That is its largest in the group. A result that is zero, or only rounding error, gets 1.
    """
    cases = [case for case in exercise.fixed_cases if case.group == group]
    references = [get_reference(exercise, case).values for case in cases]
    scales = np.max([list(map(get_magnitude, values)) for values in references], axis=0)
    if scales.min() < 1e-9:
        perturbed = [run_case(exercise, exercise.solution, _perturb_case(c)).values for c in cases]
        changes = [
            [get_magnitude(a - b) if a.shape == b.shape else 0 for a, b in zip(*pair, strict=True)]
            for pair in zip(references, perturbed, strict=True)
            if pair[1]
        ]
        scales[scales <= 10 * np.max([0 * scales, *changes], axis=0)] = 1
    return tuple(np.minimum(scales, 1).tolist())


def _perturb_case(case: Case) -> Case:
    inputs = {
        name: value * (1 + 2**-40)
        if np.asarray(value).dtype.kind == "f" and not isinstance(value, list)
        else value
        for name, value in case.inputs.items()
    }
    return Case(case.group, inputs)


def get_magnitude(values: Array, minimum: float = 0.0) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=minimum))


def get_shapes(values: Sequence[Array]) -> list[tuple[int, ...]]:
    return [value.shape for value in values]


def compare_entries(actual: Array, expected: Array, scale: float = 1.0) -> Array:
    """Mark the entries that agree. NaN agrees with NaN, so that wrong versions can match."""
    with np.errstate(all="ignore"):
        tolerance = RELATIVE * np.abs(expected) + ABSOLUTE * get_magnitude(expected, scale)
        is_near = np.abs(actual - expected) <= tolerance
    is_equal = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    return np.asarray((is_near & np.isfinite(expected)) | is_equal)


def is_close(actual: Array, expected: Array, scale: float = 1.0) -> bool:
    actual, expected = np.asarray(actual), np.asarray(expected)
    return actual.shape == expected.shape and bool(compare_entries(actual, expected, scale).all())


def are_close(actual: Sequence[Array], expected: Sequence[Array]) -> bool:
    return len(actual) == len(expected) and all(map(is_close, actual, expected, strict=True))
