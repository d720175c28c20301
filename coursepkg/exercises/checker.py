"""`check` and `use`, as a learner calls them in a notebook."""

import contextlib
import copy
import functools
import inspect
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from coursepkg.exercises import bank, lookup, namespace, rules
from coursepkg.exercises.diagnosis import explain_failure, repairs
from coursepkg.exercises.driver import Outcome, run_case
from coursepkg.exercises.example import format_example
from coursepkg.exercises.exercise import Answer, Case, Exercise
from coursepkg.exercises.failures import describe_exception
from coursepkg.exercises.judge import Trial, judge_outcome
from coursepkg.exercises.kinds import Project
from coursepkg.exercises.monitoring import AnswerTimeout, limit_time
from coursepkg.exercises.note import Note, display_if_discarded
from coursepkg.exercises.stubs import is_stub
lazy from coursepkg.exercises.saved.workspace import load_saved_answers

USING_OURS = "Using the package's {name} until yours passes."
USING_YOURS = "Using your {name}."
CALLS_SOLUTION = "It calls the package's own solution to this exercise. Write the steps yourself."


@dataclass(frozen=True, repr=False)
class Result(Note):
    """The verdict of `check`. It is true if the answer passed.

    Attributes
    ----------
    message : the feedback, in Markdown.
    passed : whether every case was right.
    cause : the mistake, where the checker could name it.
    groups : for each group of cases, whether all of them were right.
    example : the arguments of the smallest failing case, by name, to debug with.
    """

    passed: bool = False
    cause: str | None = None
    groups: Mapping[str, bool] = field(default_factory=dict)
    example: Mapping[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.passed


def check(answer: Answer, *, seed: int | None = None) -> Result:
    """Test an answer to the exercise that has its name, and say what is wrong with it.

    Most of the inputs are fixed, so that the feedback stays the same while you debug. The others
    are new on every call, unless `seed` is given.
    """
    caller = sys._getframe(1)
    if not callable(answer):
        result = Result(
            "Give `check` the function itself, with no quotes or arguments: `check(f)`."
        )
    else:
        try:
            exercise = lookup.find_exercise(answer, caller)
        except LookupError as error:
            result = Result(str(error))
        else:
            result = assess_answer(exercise, answer, seed, _is_direct_use(exercise, answer, caller))
    return display_if_discarded(result, caller)


def _is_direct_use(exercise: Exercise, answer: Answer, caller: FrameType) -> bool:
    """Distinguish `check(linear.sigmoid)` from `sigmoid = linear.sigmoid`, which claims it."""
    return answer is exercise.solution and not lookup.list_variable_names(answer, caller)


def use(answer: Answer | str) -> Answer:
    """Return your answer if it passes its check, else the package's, and say which.

    Given an exercise's name, it takes your answer from the saved lesson that has the exercise.
    """
    exercise = lookup.find_exercise(answer, sys._getframe(1))
    answers = load_saved_answers(exercise, Path()) if isinstance(answer, str) else [answer]
    for candidate in answers:
        if assess_answer(exercise, candidate, explain=False):
            print(USING_YOURS.format(name=exercise.name))
            return _adapt_answer(exercise, candidate)
    print(USING_OURS.format(name=exercise.name))
    return exercise.solution


def _adapt_answer(exercise: Exercise, answer: Answer) -> Answer:
    if isinstance(answer, type) or isinstance(exercise, Project):
        return answer
    signature, template = inspect.signature(exercise.solution), _get_sample_result(exercise)

    @functools.wraps(answer)
    def call_answer(*args: Any, **kwargs: Any) -> Any:
        # The check accepts renamed parameters, lists and any dtype, so the lesson must too.
        return _convert_like(answer(*signature.bind(*args, **kwargs).args), template)

    return call_answer


def _get_sample_result(exercise: Exercise) -> Any:
    results, case = [], exercise.fixed_cases[0]

    def record_result(*arguments: Any) -> Any:
        results.append(exercise.solution(*arguments))
        return results[-1]

    exercise.call_answer(record_result, case.copy_arguments(), case.group)
    return results[0]


def _convert_like(value: Any, template: Any) -> Any:
    """Give a result the containers and kind of number that the package's has."""
    if isinstance(template, dict):
        return {key: _convert_like(value[key], part) for key, part in template.items()}
    if isinstance(template, tuple):
        return tuple(map(_convert_like, value, template, strict=False))
    if isinstance(template, list):
        return [_convert_like(part, template[0]) for part in value]
    if np.asarray(template).dtype.kind == np.asarray(value).dtype.kind:
        return np.asarray(value)[()]
    return np.asarray(value, dtype=np.asarray(template).dtype)[()]


def assess_answer(
    exercise: Exercise,
    answer: Answer,
    seed: int | None = None,
    may_call_solution: bool = False,
    *,
    explain: bool = True,
) -> Result:
    """Return the verdict on an answer and, unless `explain` is False, the diagnosis."""
    groups = dict.fromkeys(exercise.cases, False)
    if is_stub(exercise, answer):
        action = (
            "Fix the bugs"
            if exercise.starter
            else "Replace `raise NotImplementedError` with your code"
        )
        return Result(
            f"**{exercise.name}: not attempted.** {action} and run the cell again. "
            f"For a hint, run `hint({exercise.name})`.",
            groups=groups,
        )
    cases = exercise.fixed_cases + exercise.draw(seed)
    try:
        with rules.record_solution_calls(exercise, answer) as solution_calls:
            outcomes = _run_cases(exercise, answer, cases, {})
    except AnswerTimeout as timeout:
        location = describe_exception(timeout).location or "its end"
        cause = f"It was still running after {exercise.timeout:g} s, at {location}."
        return _make_failure(exercise, f"{cause} Is there a loop that never ends?", groups)

    trials = list(map(functools.partial(judge_outcome, exercise), cases, outcomes, strict=True))
    failed_groups = {trial.case.group for trial in trials if not trial.passed}
    if failed_groups:
        groups = {group: group not in failed_groups for group in groups}
        return _explain_trials(exercise, answer, trials, groups) if explain else Result("")
    if solution_calls and not may_call_solution:
        return _make_failure(exercise, CALLS_SOLUTION, groups)
    if violation := rules.find_method_violation(exercise, answer):
        return _make_failure(exercise, violation, groups)
    detail = f". {trials[-1].failure_message}" if isinstance(exercise, Project) else ""
    message = f"**{exercise.name}: correct**" + (detail or f" on all {len(trials)} cases.")
    return Result(message, passed=True, groups=dict.fromkeys(groups, True))


def _make_failure(exercise: Exercise, cause: str, groups: Mapping[str, bool]) -> Result:
    return Result(f"**{exercise.name}: not yet.** {cause}", cause=cause, groups=groups)


def _explain_trials(
    exercise: Exercise, answer: Answer, trials: list[Trial], groups: Mapping[str, bool]
) -> Result:
    # Judge this answer's own lines: substitute the package's version of any wrong exercise in it.
    helpers = {} if isinstance(exercise, Project) else _find_wrong_helpers(exercise, answer)
    fixed_trials, fresh_trials = (
        trials[: len(exercise.fixed_cases)],
        trials[len(exercise.fixed_cases) :],
    )
    confirmation: list[Trial] = []
    with contextlib.suppress(AnswerTimeout):
        if helpers:
            fixed_trials = _run_trials(exercise, answer, exercise.fixed_cases, helpers)
        confirmation = _run_trials(exercise, answer, exercise.confirmation_cases, helpers)
    if helpers and all(trial.passed for trial in fixed_trials + confirmation):
        names = " and ".join(f"`{name}`" for name in helpers)
        cause = f"Its own lines are right, but it calls your {names}, which does not pass yet."
        return _make_failure(exercise, f"{cause} Fix that first, then check again.", groups)

    variables = {
        n: v for n, v in namespace.get_globals_read(answer).items() if namespace.is_data(v)
    }
    with namespace.isolate_globals(answer, helpers):
        find_repair = functools.cache(
            functools.partial(
                repairs.find_repair, exercise, answer, list(variables), fixed_trials + confirmation
            )
        )
        explanation = explain_failure(exercise, fixed_trials, confirmation, variables, find_repair)
    if explanation is None:  # only this seed's cases fail
        explanation = explain_failure(exercise, fresh_trials, None)
    assert explanation is not None
    result = _make_failure(exercise, explanation.summary, groups)
    if explanation.trial is None:
        return copy.replace(result, cause=explanation.cause)
    example = format_example(exercise, explanation.trial)
    return copy.replace(
        result,
        message=f"{result.message}\n\nThe smallest case that fails:\n\n{example}",
        cause=explanation.cause,
        example=explanation.trial.case.copy_arguments(),
    )


def _run_trials(
    exercise: Exercise, answer: Answer, cases: Sequence[Case], helpers: Mapping[str, Answer]
) -> list[Trial]:
    outcomes = _run_cases(exercise, answer, cases, helpers)
    return list(map(functools.partial(judge_outcome, exercise), cases, outcomes, strict=True))


def _run_cases(
    exercise: Exercise, answer: Answer, cases: Sequence[Case], helpers: Mapping[str, Answer]
) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}  # cases that share their inputs run once
    with namespace.isolate_globals(answer, helpers), limit_time(exercise.timeout):
        for case in cases:
            if id(case.inputs) not in outcomes:
                outcomes[id(case.inputs)] = run_case(exercise, answer, case)
    return [outcomes[id(case.inputs)] for case in cases]


def _find_wrong_helpers(exercise: Exercise, answer: Answer) -> dict[str, Answer]:
    """Return the package's version of each other exercise that the answer calls and that fails."""
    solutions = {}
    for name, helper in namespace.get_globals_read(answer).items():
        other = bank.get_exercises().get(name)
        if other is None or other is exercise or isinstance(other, Project) or not callable(helper):
            continue
        with contextlib.suppress(AnswerTimeout):
            if all(trial.passed for trial in _run_trials(other, helper, other.fixed_cases, {})):
                continue
        solutions[name] = other.solution
    return solutions
