"""An instructor's own exercises, whose solutions stay with the grader."""

import functools
import importlib.machinery
import importlib.util
import inspect
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coursepkg.exercises.cases import SIZES
from coursepkg.exercises.driver import run_case
from coursepkg.exercises.exercise import Case, Exercise
from coursepkg.files import compute_digest
from coursepkg.teaching.grading import GradingError

TEMPLATE = Path(__file__).with_name("private_template.py")
_SHOWN_SIZES = ((2, 1), (3, 2))


@dataclass(frozen=True, eq=False, kw_only=True)
class Private(Exercise):
    """A function from numbers and arrays to numbers and arrays, with its `statement` in Markdown.

    The handout shows the statement, the function's name, parameters and docstring, and two cases
    of each group with their results. `Exercise` describes the other fields.
    """

    statement: str

    def draw(self, seed: int | None) -> list[Case]:
        """Draw readable values at fixed sizes: an instructor's function may accept no others."""
        return self.draw_cases(seed, [("readable", m, n) for m, n in SIZES])

    @functools.cached_property
    def fixed_cases(self) -> list[Case]:
        return self.draw(0)


def get_visible_cases(exercise: Exercise) -> list[Case]:
    """Return the fixed cases on which students can check an answer themselves."""
    cases = exercise.fixed_cases
    if type(exercise) is not Private:
        return cases
    return [case for i, case in enumerate(cases) if SIZES[i % len(SIZES)] in _SHOWN_SIZES]


def load_private(path: Path) -> list[Private]:
    """Run an instructor's file, and return its `EXERCISES` once each has been tried."""
    source, filename = path.read_bytes(), str(path.resolve())
    name = f"private_{compute_digest(source)[:12]}"
    loader = importlib.machinery.SourceFileLoader(name, filename)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader))
    module.__file__ = filename
    sys.modules[module.__name__] = module  # the diagnosis reads a solution's surroundings
    try:
        exec(compile(source, filename, "exec"), vars(module))
        exercises = getattr(module, "EXERCISES", None)
        if not isinstance(exercises, list) or not all(isinstance(e, Private) for e in exercises):
            raise GradingError("It must define EXERCISES, a list of Private(...).")
        for exercise in exercises:
            if fault := _find_fault(exercise, [other.name for other in exercises]):
                raise GradingError(f"`{exercise.name}` {fault}.")
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == filename]
        where = f", line {frames[-1].lineno}" if frames else ""
        kind = "" if isinstance(error, GradingError) else f"{type(error).__name__}: "
        raise GradingError(f"{path}{where}: {kind}{error}") from error
    return exercises


def _find_fault(exercise: Private, names: list[str]) -> str | None:
    if not inspect.isfunction(exercise.solution) or not exercise.name.isidentifier():
        return "must be a function written with `def`"
    if exercise.call or exercise.judge:
        return "cannot have `call` or `judge`, whose code would have to be handed out"
    if names.count(exercise.name) > 1:
        return "has the name of another exercise"
    if not exercise.cases:
        return "needs at least one group of cases"
    for parameter in inspect.signature(exercise.solution).parameters.values():
        is_absent = parameter.default is None or parameter.default is parameter.empty
        if not is_absent and np.asarray(parameter.default).dtype.kind not in "biufU":
            return f"needs a number, an array, text or None as the default of `{parameter.name}`"
    for case in exercise.draw(0):
        if any(np.asarray(value).dtype.kind not in "biuf" for value in case.inputs.values()):
            return "must take only numbers and arrays"
        outcome = run_case(exercise, exercise.solution, case)
        if outcome.failure:
            return f"raises {outcome.failure.kind} on its own cases: {outcome.failure.text}"
        if outcome.invalid:
            return f"returns {outcome.invalid}; it must return numbers, as named in `returns`"
        if outcome.changed:
            return f"changes its argument `{outcome.changed[0]}`"
    return None
