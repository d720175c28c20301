"""Naming the mistake behind a wrong answer.

An explanation is offered only if it reproduces the learner's results on the fixed cases, and on
the confirmation cases too. Neither depends on the seed, so neither does the explanation.
"""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from coursepkg.exercises.diagnosis import (
    argument_perturbations,
    exceptions,
    relations,
    shapes,
    solution_mutants,
    symptoms,
)
from coursepkg.exercises.diagnosis.matching import is_reproduced_by
from coursepkg.exercises.exercise import Exercise
from coursepkg.exercises.judge import Trial, get_scales
from coursepkg.exercises.kinds import Project

FindRepair = Callable[[], str | None]  # which holds in every group, not only the first that fails


class Explanation(NamedTuple):
    cause: str | None  # None if no mistake could be named
    summary: str  # the cause or, failing that, the facts
    trial: Trial | None  # the case to show


def explain_failure(
    exercise: Exercise,
    trials: Sequence[Trial],
    confirmation: Sequence[Trial] | None,
    notebook_variables: Mapping[str, object] | None = None,
    find_repair: FindRepair = lambda: None,
    *,
    may_use_solution: bool = True,
) -> Explanation | None:
    """Explain the first group that fails, or return None if none does.

    Without `confirmation`, only what the failing case shows is stated. Where the answer itself is
    at hand, `notebook_variables` has those that it reads, and `find_repair` finds its faulty line.
    """
    if not (evidence := _select_through_first_failure([*trials, *(confirmation or ())])):
        return None
    failures = [trial for trial in evidence if not trial.passed]
    shown = [trial for trial in failures if trial in trials] or failures
    shown = [trial for trial in shown if trial.actual.failure] or shown
    trial = min(shown, key=lambda t: (t.case.style != "readable", t.case.size))
    progress = symptoms.describe_progress(exercise, evidence)
    score_message = trial.failure_message if isinstance(exercise, Project) else None
    if cause := exceptions.explain_rule_error(trial) or score_message:
        return Explanation(cause, f"{progress} {cause}".strip(), None)

    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):  # inf, NaN, empty
        if confirmation:
            causes = _list_causes(
                exercise, evidence, trial, notebook_variables or {}, find_repair, may_use_solution
            )
        else:
            causes = _list_symptoms(exercise, trial)
        cause = None
        with contextlib.suppress(Exception):  # a hypothesis may not apply to an odd result
            cause = next(filter(None, causes), None)
    summary = f"{progress} {cause or symptoms.describe_unknown_failure(exercise, evidence)}"
    return Explanation(cause, summary.strip(), None if isinstance(exercise, Project) else trial)


def _select_through_first_failure(trials: Sequence[Trial]) -> list[Trial]:
    """Keep the groups up to the first that fails, so that two mistakes are named one by one."""
    selected: list[Trial] = []
    for group in dict.fromkeys(trial.case.group for trial in trials):
        members = [trial for trial in trials if trial.case.group == group]
        for is_integer in (False, True):  # truncation is a second mistake too
            selected += [t for t in members if (t.case.style == "integer") == is_integer]
            if not all(trial.passed for trial in selected):
                return selected
    return []


def _list_symptoms(exercise: Exercise, trial: Trial) -> Iterator[str | None]:
    yield exceptions.explain_exception(exercise, trial)
    yield symptoms.explain_invalid_result(exercise, trial)
    yield symptoms.explain_changed_argument([trial])
    yield trial.failure_message
    yield shapes.describe_wrong_shape(exercise, [trial])


def _list_causes(
    exercise: Exercise,
    trials: Sequence[Trial],
    shown: Trial,
    notebook_variables: Mapping[str, object],
    find_repair: FindRepair,
    may_use_solution: bool,
) -> Iterator[str | None]:
    """Go from the most specific explanation to the most general, computing each only if needed."""
    failures = sorted((t for t in trials if not t.passed), key=lambda trial: trial.case.size)
    notebook_arrays = [name for name, v in notebook_variables.items() if not np.isscalar(v)]
    yield symptoms.explain_truncation(failures)
    is_comparable = (
        exercise.judge is None
        and any(trial.actual.values for trial in failures)
        and min(get_scales(exercise, shown.case.group)) > 1e-3  # else any guess would match
    )
    if is_comparable:
        for message, wrong_version in exercise.mistakes.items():
            if is_reproduced_by(exercise, wrong_version, trials):
                yield message
    is_comparable &= may_use_solution  # the remaining comparisons say what the solution does
    yield symptoms.explain_invalid_result(exercise, shown)
    yield symptoms.explain_changed_argument(failures)
    if shown.actual.failure:
        cause = symptoms.explain_notebook_arrays(notebook_arrays) or find_repair()
        yield exceptions.explain_exception(exercise, shown, cause)
    yield symptoms.select_failure_message(exercise, failures, shown)
    yield symptoms.explain_notebook_arrays(notebook_arrays)
    yield find_repair() if notebook_variables else None
    yield shapes.explain_wrong_shape(exercise, failures) if may_use_solution else None
    if is_comparable:
        yield relations.relate_to_expected(exercise, trials)
        yield argument_perturbations.find_perturbation(exercise, trials)
    yield find_repair()
    yield shapes.describe_wrong_shape(exercise, failures)
    if is_comparable:
        yield solution_mutants.find_mutant(exercise, trials)
        yield relations.relate_to_declared_mistake(exercise, trials)
    yield exercise.pitfalls.get(shown.case.group)
    yield symptoms.explain_non_finite(failures)
    if is_comparable:
        yield argument_perturbations.find_faulty_term(trials)
        yield relations.find_faulty_entry(exercise, trials)
