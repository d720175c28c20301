"""Results of the wrong shape."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from coursepkg.arrays import Array
from coursepkg.exercises.exercise import Exercise
from coursepkg.exercises.judge import Trial, get_shapes, is_close

Relation = Callable[[Array, Array], bool]  # of the actual and the expected result


def explain_wrong_shape(exercise: Exercise, failures: Sequence[Trial]) -> str | None:
    """Name the operation that separates the actual from the expected result in every failure."""
    if not (mismatch := _find_mismatch(failures)) or not all(t.actual.values for t in failures):
        return None
    pairs = [(t.actual.values[mismatch[1]], t.expected[mismatch[1]]) for t in failures]
    for message, is_related in _list_relations():
        if all(_test_relation(is_related, *pair) for pair in pairs):
            return f"{describe_wrong_shape(exercise, failures)} {message}"
    return None


def describe_wrong_shape(exercise: Exercise, failures: Sequence[Trial]) -> str | None:
    if not (mismatch := _find_mismatch(failures)):
        return None
    trial, index = mismatch
    name = exercise.get_result_names(trial.case.group)[index]
    actual, expected = trial.actual.values[index].shape, trial.expected[index].shape
    return (
        f"In one case your {name} was {format_shape(actual)}, where "
        f"{format_shape(expected)} was expected."
    )


def format_shape(shape: tuple[int, ...]) -> str:
    return f"an array of shape `{shape}`" if shape else "a single number"


def _find_mismatch(failures: Sequence[Trial]) -> tuple[Trial, int] | None:
    """Return the largest case with a wrong shape, and the index of that result."""
    for trial in reversed(failures):
        if trial.actual.values:
            shapes = zip(get_shapes(trial.actual.values), get_shapes(trial.expected), strict=True)
            for index, (actual, expected) in enumerate(shapes):
                if actual != expected:
                    return trial, index
    return None


def _test_relation(is_related: Relation, actual: Array, expected: Array) -> bool:
    try:
        return is_related(actual, expected)
    except ValueError, IndexError:  # the operation does not apply to these shapes
        return False


def _list_relations() -> Iterator[tuple[str, Relation]]:
    yield (
        "The numbers are right, but an axis of length 1 is extra, missing or misplaced.",
        lambda actual, expected: is_close(actual.squeeze(), expected.squeeze()),
    )
    yield "It is transposed.", lambda actual, expected: is_close(actual.T, expected)
    yield (
        "The numbers are right and in the right order, so only a reshape is missing.",
        lambda actual, expected: is_close(actual.ravel(), expected.ravel()),
    )
    yield (
        "The right values are on its diagonal, so it pairs every example with every other.",
        lambda actual, expected: is_close(np.diagonal(actual), expected),
    )
    for name in ("sum", "mean"):
        for axis in (None, 0, 1, -1):
            axes = "all its entries" if axis is None else f"axis {axis}"
            is_reduction = partial(_is_reduction, partial(getattr(np, name), axis=axis))
            yield f"A {name} over {axes} is still missing.", is_reduction
            yield (
                f"It is the {name} of the expected result over {axes}, so one "
                "reduction is too many.",
                partial(_swap_arguments, is_reduction),
            )
    for axis, unit in enumerate(["entry or row", "column"]):
        for end, index in {"first": 0, "last": -1}.items():
            is_trimmed = partial(_is_reduction, partial(np.delete, obj=index, axis=axis))
            yield f"Its {end} {unit} is one too many, and the rest is right.", is_trimmed
            yield (
                f"The {end} {unit} is missing, and the rest is right.",
                partial(_swap_arguments, is_trimmed),
            )


def _is_reduction(reduce: Callable[[Array], Array], larger: Array, smaller: Array) -> bool:
    return is_close(reduce(larger), smaller)


def _swap_arguments(is_related: Relation, actual: Array, expected: Array) -> bool:
    return is_related(expected, actual)
