"""Faults that the outcomes show directly: missing results, changed arguments, NaN."""

from collections.abc import Sequence

from coursepkg.exercises.diagnosis.shapes import format_shape
from coursepkg.exercises.exercise import Exercise
from coursepkg.exercises.judge import Trial, is_close
from coursepkg.exercises.kinds import Derivation, Project


def explain_notebook_arrays(names: Sequence[str]) -> str | None:
    if not names:
        return None
    return (
        f"It reads {_join_names(names)} from the notebook, but the check passes other data. "
        "Compute everything from the arguments."
    )


def explain_truncation(failures: Sequence[Trial]) -> str | None:
    if not all(trial.case.style == "integer" and trial.actual.values for trial in failures):
        return None
    return (
        "It is right for a floating-point `theta`, and wrong for one of integers, such as "
        "`np.array([1, 2])`. An array made by `copy`, `zeros_like` or `tile` inherits that dtype, "
        "and truncates whatever is stored in it. Create it with `dtype=float`."
    )


def explain_invalid_result(exercise: Exercise, trial: Trial) -> str | None:
    if not (description := trial.actual.invalid):
        return None
    if description == "None":
        printing = " Printing a result does not return it." if trial.actual.printed else ""
        return (
            f"It returned `None`, as a function does when it reaches no `return` value.{printing}"
        )
    if not trial.expected:
        return f"Its predictions are {description}."
    names = ", ".join(exercise.returns)
    expected = f"`{names}`" if len(exercise.returns) > 1 else format_shape(trial.expected[0].shape)
    return f"It returned {description}, but should return {expected}."


def explain_changed_argument(failures: Sequence[Trial]) -> str | None:
    for trial in failures:
        for name in trial.actual.changed:
            return (
                f"It changes its argument `{name}` in place, so the caller's data is overwritten. "
                f"`{name} -= ...` and `{name}[i] = ...` do that, also through another name or a "
                f"slice. Build a new array, or start from `{name}.copy()`."
            )
    return None


def select_failure_message(
    exercise: Exercise, failures: Sequence[Trial], shown: Trial
) -> str | None:
    """Return the judge's message. If the cases disagree, prefer one that names no mistake."""
    messages = [trial.failure_message for trial in (shown, *failures) if trial.failure_message]
    return min(messages, key=lambda message: message in exercise.mistakes, default=None)


def explain_non_finite(failures: Sequence[Trial]) -> str | None:
    is_extreme = failures[0].case.group == "extreme inputs"
    is_non_finite = [bool(t.actual.values) and not t.actual.is_finite for t in failures]
    if is_extreme and any(is_non_finite):
        return (
            "It is right on ordinary inputs, but gives `inf` or `nan` on extreme ones. `exp` "
            "overflows above 709 and underflows to 0 below -745, and `log(0)` is `-inf`. "
            "Rearrange the formula so that none of these can happen."
        )
    if is_extreme:
        return (
            "It is right on ordinary inputs, and finite but wrong on extreme ones. It must be "
            "exact there too, which rules out clipping and a small constant inside a logarithm."
        )
    if all(is_non_finite):
        return (
            "It gives `inf` or `nan`. These come from a division by zero, an overflow, or the "
            "logarithm or square root of a number that is not positive."
        )
    return None


def describe_progress(exercise: Exercise, trials: Sequence[Trial]) -> str:
    """List the steps of a derivation, or the levels of a project, that are already right."""
    passed = list(dict.fromkeys(trial.case.group for trial in trials))[:-1]
    if not passed or not isinstance(exercise, Derivation | Project):
        return ""
    return (
        f"{'Correct so far' if isinstance(exercise, Derivation) else 'Reached'}: "
        f"{_join_names(passed)}."
    )


def describe_unknown_failure(exercise: Exercise, trials: Sequence[Trial]) -> str:
    """State what is known when no cause was found."""
    *passed_groups, group = dict.fromkeys(trial.case.group for trial in trials)
    names = exercise.get_result_names(group)
    wrong = [
        name
        for index, name in enumerate(names)
        if any(
            t.actual.values and not is_close(t.actual.values[index], t.expected[index])
            for t in trials
        )
    ]
    facts = "The values are wrong, and the checker cannot tell why."
    if isinstance(exercise, Derivation):
        facts = f"{names[0]} is wrong."
    elif 0 < len(wrong) < len(names) and exercise.judge is None:
        facts = f"The fault is in {_join_names(wrong)}; the rest is right."
    elif passed_groups:
        facts = f"The *{passed_groups[0]}* cases pass, but not the *{group}* ones."
    return f"{facts} Work through the case by hand, and compare each step with yours."


def _join_names(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
