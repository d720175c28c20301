"""Running a notebook's answers in its process, which sees inputs only, and judging them here."""

import copy
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from coursepkg.arrays import Array
from coursepkg.exercises.exercise import Case, Exercise
from coursepkg.exercises.judge import Trial, judge_outcome
from coursepkg.exercises.kinds import Project
from coursepkg.files import compute_digest
from coursepkg.teaching.grading.private import Private, get_visible_cases
from coursepkg.teaching.grading.sandbox.protocol import Request
from coursepkg.teaching.grading.sandbox.session import ProcessStoppedError, Session

CALLS_SOLUTION = "It calls the package's own solution to this exercise, so it earns no marks."


@dataclass
class Attempt:
    """What one reading of an answer has done so far. `trials` has the visible cases only."""

    exercise: Exercise
    substitutes: tuple[str, ...] = ()
    candidate: int = 0
    trials: list[Trial] = field(default_factory=list)
    confirmation: list[Trial] = field(default_factory=list)  # on which a diagnosis must hold too
    passed: list[str] = field(default_factory=list)  # groups
    calls: Sequence[str] = ()
    verdict: str = ""  # why it could not be run to the end
    stopped: bool = False
    is_void: bool = False  # it broke a rule, and earns nothing

    @property
    def is_right(self) -> bool:
        return len(self.passed) == len(self.exercise.cases)


def try_visible_cases(
    session: Session, exercise: Exercise, substitutes: tuple[str, ...] = ()
) -> Attempt:
    """Return a reading of the answer that passes, or else the best of its last definition."""
    try:
        description = session.prepare(exercise.name)
    except ProcessStoppedError as error:
        return Attempt(exercise, verdict=str(error), stopped=True)
    attempts, is_any_stopped = [], False
    for candidate, kind in enumerate(description.candidates):
        attempt = Attempt(exercise, substitutes, candidate, calls=description.calls)
        _try_candidate(session, attempt)
        if attempt.is_right:
            return attempt
        attempts += [attempt] if kind == "definition" else []
        is_any_stopped |= attempt.stopped  # that reading may be right on an idle machine
    absent = Attempt(exercise, verdict=description.absent)
    best = max(attempts, key=lambda attempt: len(attempt.passed), default=absent)
    return copy.replace(best, stopped=is_any_stopped)


def _try_candidate(session: Session, attempt: Attempt) -> None:
    exercise, groups = attempt.exercise, _get_cases(attempt.exercise, None)
    for cases in [exercise.fixed_cases] if isinstance(exercise, Project) else groups.values():
        if not attempt.verdict:
            attempt.trials += _try_cases(session, attempt, cases)
    for group in groups:
        verdicts = [trial.passed for trial in attempt.trials if trial.case.group == group]
        attempt.passed += [group] if verdicts and all(verdicts) else []
    actual, expected = (
        [t.actual.values for t in attempt.trials],
        [t.expected for t in attempt.trials],
    )
    if (
        attempt.passed
        and _is_trivial(actual, attempt.trials)
        and not _is_trivial(expected, attempt.trials)
    ):
        attempt.verdict = attempt.verdict or "Its result is constant." * attempt.is_right
        attempt.passed = []
    if attempt.is_void:
        attempt.passed = []


def _is_trivial(values: Sequence[tuple[Array, ...]], trials: Sequence[Trial]) -> bool:
    """Return whether each result is always the same number, or always one of the arguments."""
    if not all(values):
        return False
    for results in zip(*values, strict=True):
        is_constant = len(np.unique(np.concatenate(results, axis=None))) <= 1
        pairs = list(zip(results, (trial.case.inputs for trial in trials), strict=True))
        if not is_constant and not any(
            all(
                np.array_equal(result.ravel(), np.ravel(inputs.get(name, ())))
                for result, inputs in pairs
            )
            for name in trials[0].case.inputs
        ):
            return False
    return True


def try_confirmation_cases(session: Session, attempt: Attempt) -> None:
    """Gather the evidence that a diagnosis needs. A crash here costs no marks."""
    if (
        not attempt.verdict
        and not attempt.is_right
        and (cases := attempt.exercise.confirmation_cases)
    ):
        attempt.confirmation = _try_cases(session, copy.copy(attempt), cases)


def try_hidden_cases(session: Session, attempt: Attempt, seed: str) -> None:
    """Keep only the groups whose hidden cases pass too. Nothing that they print is quoted."""
    groups, attempt.passed = attempt.passed, []
    for group in groups:
        cases = _get_cases(attempt.exercise, seed)[group]
        trials = _try_cases(session, attempt, cases, is_hidden=True) if cases else []
        if len(trials) < len(cases):
            break
        if all(trial.passed for trial in trials):
            attempt.passed.append(group)


@functools.cache
def _get_cases(exercise: Exercise, seed: str | None) -> dict[str, list[Case]]:
    """Return each group's hidden cases or, without a seed, its visible ones."""
    if seed is None:
        cases = get_visible_cases(exercise)
    else:
        cases = exercise.draw(int(compute_digest(seed, exercise.name), 16))
    return {group: [case for case in cases if case.group == group] for group in exercise.cases}


def _try_cases(
    session: Session, attempt: Attempt, cases: Sequence[Case], *, is_hidden: bool = False
) -> list[Trial]:
    exercise = attempt.exercise
    is_project = isinstance(exercise, Project)  # its levels share one run
    request = Request(
        exercise.name,
        tuple(exercise.returns),
        cases[:1] if is_project else cases,
        attempt.candidate,
        attempt.substitutes,
        isinstance(exercise, Private),
    )
    try:
        reply = session.send(request, exercise.timeout if is_project else 0)
    except ProcessStoppedError as error:
        attempt.verdict, attempt.stopped = str(error), True
        return []
    outcomes = list(reply.outcomes) * (len(cases) if is_project else 1)  # none, if it is absent
    trials = list(map(functools.partial(judge_outcome, exercise), cases, outcomes, strict=False))
    violation = exercise.method.message if reply.ignores_method and exercise.method else ""
    if reply.calls_solution or (violation and all(trial.passed for trial in trials)):
        attempt.verdict = CALLS_SOLUTION if reply.calls_solution else violation
        attempt.passed, attempt.is_void = [], True
        return []
    attempt.verdict = attempt.verdict if is_hidden else reply.absent
    return trials
