"""Testing a hypothesis: does some version of the solution behave exactly as the learner's did?"""

from collections.abc import Callable, Sequence

from coursepkg.exercises.driver import Outcome, run_case
from coursepkg.exercises.exercise import Answer, Case, Exercise
from coursepkg.exercises.judge import Trial, are_close


def matches_outcomes(predict: Callable[[Case], Outcome], trials: Sequence[Trial]) -> bool:
    """Return whether `predict` gives the learner's outcome on every case."""
    ordered = sorted(trials, key=lambda trial: (trial.passed, not trial.actual.values))
    return all(are_close(trial.actual.values, predict(trial.case).values) for trial in ordered)


def is_reproduced_by(exercise: Exercise, version: Answer, trials: Sequence[Trial]) -> bool:
    """Return whether this version gives the same outcomes, and their values are at fault."""
    return matches_outcomes(
        lambda case: run_case(exercise, version, case, is_probe=True), trials
    ) and any(
        not trial.passed and not are_close(trial.actual.values, trial.expected) for trial in trials
    )
