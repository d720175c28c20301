"""The check in a handout for a private exercise, which has stored results but no solution."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coursepkg.exercises.checker import Result
from coursepkg.exercises.diagnosis import exceptions, explain_failure
from coursepkg.exercises.driver import run_case
from coursepkg.exercises.example import format_example
from coursepkg.exercises.exercise import Answer, Case
from coursepkg.exercises.judge import judge_outcome
from coursepkg.teaching.grading.private import Private

Example = tuple[dict[str, Any], dict[str, Any]]  # the arguments and the results, by name


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredExercise(Private):
    """A private exercise as a handout knows it."""

    examples: Sequence[Example]

    def draw(self, seed: int | None) -> list[Case]:
        return []

    @functools.cached_property
    def fixed_cases(self) -> list[Case]:
        return [Case("examples", inputs) for inputs, _ in self.examples]


def make_stored_exercise(name: str, examples: Sequence[Example]) -> StoredExercise:
    def look_up_results(*arguments: Any) -> Any:
        for inputs, results in examples:
            if all(
                np.array_equal(*pair, equal_nan=True)
                for pair in zip(inputs.values(), arguments, strict=True)
            ):
                return list(results.values()) if len(results) > 1 else next(iter(results.values()))
        return None

    look_up_results.__name__ = name
    cases: Any = {"examples": None}
    return StoredExercise(
        look_up_results, cases=cases, returns=list(examples[0][1]), statement="", examples=examples
    )


def check_examples(answer: Answer, examples: Sequence[Example]) -> Result:
    """Try an answer on stored pairs of arguments and results."""
    exercise = make_stored_exercise(getattr(answer, "__name__", "answer"), examples)
    trials = [
        judge_outcome(exercise, case, run_case(exercise, answer, case))
        for case in exercise.fixed_cases
    ]
    if all(map(exceptions.is_not_implemented, trials)):
        return Result(f"**{exercise.name}: not attempted.**")
    if found := explain_failure(exercise, trials, None):
        example = format_example(exercise, found.trial) if found.trial else ""
        return Result(
            f"**{exercise.name}: not yet.** {found.summary}\n\n{example}", cause=found.cause
        )
    message = f"**{exercise.name}: right on these {len(examples)} examples.** Grading tries others."
    return Result(message, passed=True)
