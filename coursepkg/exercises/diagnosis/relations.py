"""Wrong results that are a simple function of the right ones, such as a constant factor."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from coursepkg.arrays import Array
from coursepkg.exercises.driver import run_case
from coursepkg.exercises.exercise import Case, Exercise
from coursepkg.exercises.judge import Trial, are_close, compare_entries, get_shapes, is_close
from coursepkg.exercises.kinds import Derivation


@dataclass(frozen=True)
class Pair:
    """One of the learner's results, beside the one that it is compared with."""

    actual: Array
    expected: Array
    case: Case


TRANSFORMS: dict[str, Callable[[Array], Array]] = {
    "has the wrong sign. Is a difference reversed, or a minus missing?": np.negative,
    "is transposed.": np.transpose,
    "is in reverse order.": np.flip,
    "is 1 minus what it should be.": lambda x: 1 - x,
    "is the reciprocal of what it should be. Is a fraction upside down?": lambda x: 1 / x,
    "is the square of what it should be. Is a square root missing?": np.square,
    "is the square root of what it should be. Nothing here asks for that root.": np.sqrt,
    "has lost its signs. Is there an extra absolute value?": np.abs,
    "is the logarithm of what it should be.": np.log,
    "is the exponential of what it should be. Is a logarithm missing?": np.exp,
    "is truncated to integers. Is it stored in an array of integers?": np.trunc,
    "is rounded down. `//` rounds; `/` does not.": np.floor,
    **{
        f"is rounded to {digits} decimals. Return all the digits.": (
            lambda x, digits=digits: np.round(x, digits)
        )
        for digits in range(5)
    },
}
FACTORS = {
    2.0: "twice what it should be. Look at the factors of 2.",
    0.5: "half of what it should be. Look at the factors of 2.",
    100.0: "a percentage. Return a fraction of 1.",
    1 / math.log(10): "in base-10 logarithms. Use the natural logarithm, `np.log`.",
    1 / math.log(2): "in base-2 logarithms. Use the natural logarithm, `np.log`.",
}


def relate_to_expected(exercise: Exercise, trials: Sequence[Trial]) -> str | None:
    if not _have_expected_shapes(trials):
        return None
    if isinstance(exercise, Derivation):  # the earlier steps are right
        trials = [trial for trial in trials if trial.case.group == trials[-1].case.group]
    for order in itertools.permutations(range(len(exercise.returns))):
        if all(are_close([t.actual.values[i] for i in order], t.expected) for t in trials):
            return f"The results come in the wrong order. Return `{', '.join(exercise.returns)}`."
    for name, pairs in _list_wrong_results(exercise, trials):
        if relation := _find_unchanged_input(pairs) or _find_relation(pairs):
            return f"Your {name} {relation}"
    return None


def relate_to_declared_mistake(exercise: Exercise, trials: Sequence[Trial]) -> str | None:
    """Recognize two mistakes at once: a declared one, and a factor or sign on top of it."""
    is_later_group = trials[-1].case.group != trials[0].case.group  # the two would have to cancel
    if is_later_group or not _have_expected_shapes(trials) or len(exercise.returns) > 1:
        return None
    for message, wrong in exercise.mistakes.items():
        pairs = [
            Pair(trial.actual.values[0], value, trial.case)
            for trial in trials
            for value in run_case(exercise, wrong, trial.case, is_probe=True).values
            if value.shape == trial.actual.values[0].shape
        ]
        relation = _find_relation(pairs) if len(pairs) == len(trials) else None
        if relation and not re.search(r"times what|left besides", relation):  # could be chance
            return f"There are two faults. {message} Apart from that, your result {relation}"
    return None


def find_faulty_entry(exercise: Exercise, trials: Sequence[Trial]) -> str | None:
    """Say which entry of a vector is wrong, if the others are always right."""
    if not _have_expected_shapes(trials):
        return None
    name, pairs = next(_list_wrong_results(exercise, trials), ("", []))
    if pairs and all(pair.actual.ndim == 1 and pair.actual.size for pair in pairs):
        masks = [compare_entries(pair.actual, pair.expected) for pair in pairs]
        for end, index in [("first", 0), ("last", -1)]:
            if all(np.delete(mask, index, axis=0).all() for mask in masks):
                return f"Only the {end} entry of your {name} is wrong."
            if all(mask[index].all() for mask in masks):
                return f"The {end} entry of your {name} is right, and the fault is in the others."
    return None


def _have_expected_shapes(trials: Sequence[Trial]) -> bool:
    return all(get_shapes(trial.actual.values) == get_shapes(trial.expected) for trial in trials)


def _list_wrong_results(
    exercise: Exercise, trials: Sequence[Trial]
) -> Iterator[tuple[str, list[Pair]]]:
    for index, name in enumerate(exercise.get_result_names(trials[-1].case.group)):
        pairs = [Pair(t.actual.values[index], t.expected[index], t.case) for t in trials]
        if not all(is_close(pair.actual, pair.expected) for pair in pairs):
            yield name, pairs


def _find_unchanged_input(pairs: Sequence[Pair]) -> str | None:
    if np.ptp(np.concatenate([pair.actual.ravel() for pair in pairs])) == 0:
        return "is the same number whatever the input."
    for name in pairs[0].case.inputs:
        if all(is_close(p.actual, p.case.inputs[name]) for p in pairs):
            return f"is just `{name}`, unchanged."
    return None


def _find_relation(pairs: Sequence[Pair]) -> str | None:
    for message, transform in TRANSFORMS.items():
        if all(is_close(pair.actual, transform(pair.expected)) for pair in pairs):
            return message
    return _find_factor(pairs) or _find_offset(pairs)


def _find_factor(pairs: Sequence[Pair]) -> str | None:
    """Try a constant, then a constant times a power of each count or setting of the case."""
    pairs = [pair for pair in pairs if np.isfinite(pair.actual).all()] or pairs
    failing = [pair for pair in pairs if not is_close(pair.actual, pair.expected)] or pairs
    clearest = max(failing, key=lambda pair: np.abs(pair.expected).sum())
    ratio = np.sum(clearest.actual * clearest.expected) / np.sum(clearest.expected**2)
    if not np.isfinite(ratio) or ratio == 0 or math.isclose(ratio, 1, rel_tol=1e-3):
        return None
    if all(is_close(pair.actual, ratio * pair.expected) for pair in pairs):
        known = (text for k, text in FACTORS.items() if math.isclose(k, ratio, rel_tol=1e-3))
        return "is " + next(known, f"{ratio:.4g} times what it should be. Look at the constants.")
    for message, factor in _list_case_factors(clearest.case):
        constant = ratio / factor(clearest.case)
        if np.isfinite(constant) and all(
            is_close(pair.actual, constant * factor(pair.case) * pair.expected) for pair in pairs
        ):
            exact = math.isclose(constant, 1, rel_tol=1e-3)
            return message + ("" if exact else f" A factor of {constant:.4g} is left besides.")
    return None


def _list_case_factors(case: Case) -> Iterator[tuple[str, Callable[[Case], float]]]:
    def make_getter(name: str, axis: int | None) -> Callable[[Case], float]:
        if axis is None:
            return lambda case: np.float64(case.inputs[name])
        return lambda case: np.float64((*case.inputs[name].shape, 1, 1, 1, 1)[axis])

    def make_ratio(
        a: Callable[[Case], float], b: Callable[[Case], float]
    ) -> Callable[[Case], float]:
        return lambda case: a(case) / b(case)

    def make_decrement(a: Callable[[Case], float]) -> Callable[[Case], float]:
        return lambda case: a(case) - 1

    counts, settings = {}, {}
    for name, value in sorted(case.inputs.items(), key=lambda item: item[0] not in ("y", "X")):
        if isinstance(value, np.ndarray):
            for axis in range(value.ndim):
                counts[f"`{name}.shape[{axis}]`" if axis else f"`len({name})`"] = make_getter(
                    name, axis
                )
        elif isinstance(value, int | float):
            settings[f"`{name}`"] = make_getter(name, None)

    for text, count in counts.items():
        yield f"is too large by the factor {text}. Is it a sum where a mean belongs?", count
        yield (
            f"is too small by the factor {text}. Is it divided once too often?",
            make_ratio(lambda case: 1.0, count),
        )
    for text, count in counts.items():
        yield (
            f"is divided by {text} - 1, where {text} belongs.",
            make_ratio(count, make_decrement(count)),
        )
        for other_text, other in counts.items():
            yield f"is divided by {other_text}, where {text} belongs.", make_ratio(count, other)
    for text, setting in settings.items():
        yield f"has an extra factor {text}.", setting
        yield f"lacks a factor {text}.", make_ratio(lambda case: 1.0, setting)


def _find_offset(pairs: Sequence[Pair]) -> str | None:
    offset = float(np.mean(pairs[0].actual - pairs[0].expected))
    if abs(offset) > 1e-4 and all(is_close(pair.actual, pair.expected + offset) for pair in pairs):
        return (
            f"is too {'large' if offset > 0 else 'small'} by {abs(offset):.4g}, whatever the input."
        )
    return None
