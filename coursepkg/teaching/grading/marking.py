"""Marking one notebook: the groups that each answer earns, and the feedback on it."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from coursepkg.exercises import bank
from coursepkg.exercises.diagnosis import exceptions, explain_failure
from coursepkg.exercises.example import format_example
from coursepkg.exercises.exercise import Exercise
from coursepkg.exercises.saved.cells import Cell
from coursepkg.exercises.saved.program import BLANK
from coursepkg.teaching.grading.attempts import (
    Attempt,
    try_confirmation_cases,
    try_hidden_cases,
    try_visible_cases,
)
from coursepkg.teaching.grading.private import Private
from coursepkg.teaching.grading.sandbox.session import Session

# Exceptions that a right answer can raise on another machine, or under confinement.
_ENVIRONMENT_ERROR = re.compile(
    r"\w*(ModuleNotFound|Import|Memory|Permission|FileNotFound|BlockingIO)Error"
    r"|OSError(?=: \[Errno)|can't start new thread"
)


@dataclass(frozen=True)
class Mark:
    """The groups of cases that an answer passed, and the feedback on it."""

    groups: dict[str, bool]
    cause: str = ""
    example: str = ""
    substituted: Sequence[str] = ()
    stopped: bool = False
    environment_error: str = ""  # an exception that may not be the student's fault

    @property
    def needs_review(self) -> bool:
        return self.stopped or bool(self.environment_error)

    @property
    def fraction(self) -> float:
        return sum(self.groups.values()) / len(self.groups)

    @property
    def feedback(self) -> str:
        text = self.cause or "Correct."
        if self.substituted:
            names = " and ".join(f"`{name}`" for name in self.substituted)
            text += f" It was marked with the package's {names} in place of yours."
        return text


def mark_notebook(
    session: Session, cells: Sequence[Cell], exercises: Iterable[Exercise], seed: str | None
) -> dict[str, Mark]:
    """Mark each answer, on its visible cases alone if there is no `seed`.

    One that calls a wrong public exercise is tried again with the package's version of that.
    """
    session.load(cells)
    attempts = _try_answers(session, [(exercise, ()) for exercise in exercises], seed)
    exempt = {a.exercise.name for a in attempts if a.is_right or isinstance(a.exercise, Private)}
    marks = {}
    for attempt in attempts:
        suspects = tuple(sorted(set(attempt.calls) & bank.get_exercises().keys() - exempt))
        if suspects and not attempt.is_right and not attempt.is_void:
            (retry,) = _try_answers(session, [(attempt.exercise, suspects)], seed)
            if not retry.is_void and len(retry.passed) >= len(attempt.passed):
                attempt = retry
        marks[attempt.exercise.name] = Mark(
            {group: group in attempt.passed for group in attempt.exercise.cases},
            *_explain_attempt(attempt),
            attempt.substitutes,
            attempt.stopped,
            _find_environment_error(attempt),
        )
    return marks


def _try_answers(
    session: Session, jobs: Sequence[tuple[Exercise, tuple[str, ...]]], seed: str | None
) -> list[Attempt]:
    """Use a new process, and run hidden cases last, so that no quoted text can hold one."""
    with contextlib.closing(session):
        attempts = [try_visible_cases(session, *job) for job in jobs]
        for attempt in attempts:
            try_confirmation_cases(session, attempt)
        for attempt in attempts if seed is not None else ():
            try_hidden_cases(session, attempt, seed or "")
    return attempts


def _find_environment_error(attempt: Attempt) -> str:
    failures = filter(None, (trial.actual.failure for trial in attempt.trials if not trial.passed))
    texts = [attempt.verdict, *(f"{failure.kind}: {failure.text}" for failure in failures)]
    return match[0] if (match := _ENVIRONMENT_ERROR.search("\n".join(texts))) else ""


def _explain_attempt(attempt: Attempt) -> tuple[str, str]:
    """Return the cause of a failure and a visible case that shows it, where there is one."""
    exercise, trials = attempt.exercise, attempt.trials
    failed = [group for group in exercise.cases if group not in attempt.passed]
    if attempt.verdict or not failed:
        return attempt.verdict, ""
    if all(trial.passed for trial in trials):
        cause = f"It passes the visible cases, but not the hidden ones of the group `{failed[0]}`."
        return f"{cause} It must work for any input.", ""
    if all(map(exceptions.is_not_implemented, trials)):
        return BLANK, ""
    if any(t.actual.failure and "MemoryError" in t.actual.failure.kind for t in trials):
        return "It ran out of memory.", ""
    with contextlib.suppress(Exception):  # no result, however odd, may cost the other marks
        is_public = not isinstance(exercise, Private)
        if found := explain_failure(
            exercise, trials, attempt.confirmation, may_use_solution=is_public
        ):
            return found.summary, format_example(exercise, found.trial) if found.trial else ""
    return f"The values are wrong in the group `{failed[0]}`.", ""
