"""`coursepkg verify`: what the grader will find in a notebook, judged from that notebook alone."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from coursepkg.exercises import bank
from coursepkg.exercises.exercise import Exercise
from coursepkg.exercises.saved.cells import Cell, InvalidNotebookError, read_bytes
from coursepkg.exercises.saved.statements import parse_cell
from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.grading.assignment import Assignment
from coursepkg.teaching.grading.handout import Handout
from coursepkg.teaching.grading.marking import mark_notebook
from coursepkg.teaching.grading.notebook import extract_written_answers, read_cells
from coursepkg.teaching.grading.sandbox.launchers import open_learners_launcher
from coursepkg.teaching.grading.sandbox.session import Session
from coursepkg.teaching.grading.selfcheck import make_stored_exercise
from coursepkg.teaching.lessons import lesson_paths

_QUESTION = re.compile(r"\bq\d\d_\d+\b")


def verify_notebook(path: Path) -> Iterator[str]:
    """Yield each exercise's verdict on the visible cases, and each written answer, line by line."""
    try:
        cells = read_cells(read_bytes(path))
    except InvalidNotebookError as error:
        raise GradingError(f"{path} would not be graded. {error.detail}") from None
    exercises, prompts = _find_exercises(cells), _find_prompts(cells)
    if not any(exercises.values()) and not prompts:
        raise GradingError(f"{path} has no exercises. Is it the notebook that was handed out?")
    with open_learners_launcher() as launch:
        marks = mark_notebook(
            Session(launch, Assignment.seconds), cells, filter(None, exercises.values()), None
        )
    for name in exercises:
        missing = "Its `check_examples` call is missing, so it cannot be tried here."
        yield f"{name}: {marks[name].feedback if name in marks else missing}"
    for name, text in extract_written_answers(cells, prompts)[0].items():
        yield f"{name}:" + (
            "" if text else " No answer was found under its heading. Move yours there."
        )
        yield from (f"    {line}" for line in text.splitlines())
    count = sum(mark.fraction == 1 for mark in marks.values())
    yield (
        f"{count} of {len(exercises)} exercises pass their visible cases. Grading tries others too."
    )


def _find_exercises(cells: Sequence[Cell]) -> dict[str, Exercise | None]:
    """Take those that the handout's last cell lists, and those that are defined or checked."""
    public = bank.get_exercises()
    closing = "".join(source for _, source in cells if source.startswith("## Before you hand in"))
    listed = [name for name in re.findall(r"`(\w+)`", closing) if not _QUESTION.fullmatch(name)]
    exercises: dict[str, Exercise | None] = {name: public.get(name) for name in listed}
    for statement in (s for cell in cells for s in parse_cell(cell, {})):
        for name, call in statement.checks.items():
            if len(call.args) == 2 and (examples := _evaluate_examples(call.args[1])):
                exercises[name] = make_stored_exercise(name, examples)
        for name in (
            () if listed else sorted({*statement.checks, *statement.bound_names} & public.keys())
        ):
            exercises.setdefault(name, public[name])
    return exercises


def _evaluate_examples(node: ast.expr) -> Any:
    """Read the literal that `release` wrote, without running any code of the notebook's."""

    def evaluate(node: ast.expr | None) -> Any:
        match node:
            case ast.Call(ast.Attribute(attr="array"), [values]):
                return np.array(evaluate(values))
            case ast.Attribute(attr="inf" | "nan" as name):
                return float(name)
            case ast.UnaryOp(ast.USub(), operand):
                return -evaluate(operand)
            case ast.List(items) | ast.Tuple(items):
                return list(map(evaluate, items))
            case ast.Dict(keys, values):
                return dict(zip(map(evaluate, keys), map(evaluate, values), strict=True))
        return ast.literal_eval(node or "")

    try:
        return [(dict(inputs), dict(results)) for inputs, results in evaluate(node)]
    except ValueError, TypeError, SyntaxError:
        return None


def _find_prompts(cells: Sequence[Cell]) -> dict[str, str]:
    names = dict.fromkeys(name for _, source in cells for name in _QUESTION.findall(source))
    handout = Handout()
    for path in lesson_paths():
        if any(name[1:3] == path.name[:2] for name in names):
            handout.add_lesson(path, (), questions=True)
    return {name: getattr(handout.questions.get(name), "prompt", "") for name in sorted(names)}
