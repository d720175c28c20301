"""Finding the faulty line, by looking for one small edit that makes the learner's code pass.

This is the one diagnosis that runs the learner's code, so only `check` uses it.
"""

import ast
import contextlib
import functools
import inspect
import itertools
from collections.abc import Sequence
from typing import Any

from coursepkg.exercises import namespace
from coursepkg.exercises.diagnosis import additions
from coursepkg.exercises.diagnosis.edits import Edit, Editor, generate_variants, list_common_edits
from coursepkg.exercises.driver import run_case
from coursepkg.exercises.exercise import Answer, Case, Exercise
from coursepkg.exercises.judge import Trial, judge_outcome
from coursepkg.exercises.kinds import Project
from coursepkg.exercises.monitoring import AnswerTimeout, limit_time
from coursepkg.exercises.source import get_source

MAX_EDITS = 600  # keeps a check quick
TIMEOUT_SECONDS = 1.0  # for all the edited answers together


def find_repair(
    exercise: Exercise, answer: Answer, notebook_variables: Sequence[str], trials: Sequence[Trial]
) -> str | None:
    """Describe an edit after which the answer is right on every case of `trials`."""
    try:
        source, first_line = get_source(answer), inspect.getsourcelines(answer)[1]
        definition = ast.parse(source).body[0]
    except OSError, TypeError, SyntaxError:  # its source is not available
        return None
    if not isinstance(definition, ast.FunctionDef | ast.ClassDef) or isinstance(exercise, Project):
        return None
    # A failing case of moderate size rejects most edits at once.
    cases = [t.case for t in sorted(trials, key=lambda t: (t.passed, abs(t.case.size - 20)))]
    editors: list[Editor] = [
        functools.partial(additions.replace_notebook_variables, notebook_variables),
        additions.list_rearrangements,
        list_common_edits,
        additions.list_missing_operations,
    ]
    variants = itertools.chain.from_iterable(
        generate_variants(source, editor) for editor in editors
    )
    with contextlib.suppress(AnswerTimeout), limit_time(TIMEOUT_SECONDS):
        for edit, node, _, program in itertools.islice(variants, MAX_EDITS):
            scope = dict(namespace.get_namespace(answer))
            with contextlib.suppress(Exception):
                exec(program, scope)
                if _passes_cases(exercise, scope[definition.name], cases):
                    return _describe_repair(edit, node, source, first_line)
    return None


def _passes_cases(exercise: Exercise, version: Answer, cases: Sequence[Case]) -> bool:
    outcomes = ((case, run_case(exercise, version, case, is_probe=True)) for case in cases)
    return all(judge_outcome(exercise, case, outcome).passed for case, outcome in outcomes)


def _describe_repair(edit: Edit, node: Any, source: str, first_line: int) -> str:
    if isinstance(node, ast.FunctionDef):
        return edit.fault
    fault = edit.fault
    if isinstance(node, ast.Name) and isinstance(edit.new, ast.Name):
        used, needed = (_describe_variable(name.id, source) for name in (node, edit.new))
        fault = f"it uses {used} where the formula needs {needed}"
    line = source.splitlines()[node.lineno - 1].strip()
    return f"Look at line {first_line + node.lineno - 1}, `{line}`: {fault}."


def _describe_variable(name: str, source: str) -> str:
    """Say which quantity a variable holds, if it is assigned exactly once."""
    tree = ast.parse(source)
    bindings = [
        node
        for node in ast.walk(tree)
        if (isinstance(node, ast.arg) and node.arg == name)
        or (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
    ]
    if len(bindings) == 1 and isinstance(bindings[0], ast.arg):
        return f"the argument `{name}`"
    assignments = (node for node in ast.walk(tree) if isinstance(node, ast.Assign))
    values = [ast.unparse(node.value) for node in assignments if node.targets == bindings]
    return f"`{name}` (that is, `{values[0]}`)" if values else f"`{name}`"
