"""Mutation testing: the fixed cases reject every variant that is wrong on any valid input."""

import ast
import contextlib
import copy
import itertools

import numpy as np
import pytest
import right_answers

from coursepkg.exercises import bank
from coursepkg.exercises.cases import CaseGenerator
from coursepkg.exercises.diagnosis import additions, edits
from coursepkg.exercises.diagnosis.solution_mutants import generate_mutants
from coursepkg.exercises.driver import run_case
from coursepkg.exercises.exercise import get_reference
from coursepkg.exercises.judge import judge_outcome
from coursepkg.exercises.kinds import Project
from coursepkg.exercises.monitoring import AnswerTimeout, limit_time

EXERCISES = {name: e for name, e in bank.get_exercises().items() if not isinstance(e, Project)}


class WideGenerator(CaseGenerator):
    """Draws magnitudes from a wider range than a check does."""

    def draw_numbers(self, shape):
        scale = self.choice([0.05, 0.3, 1, 2]) if self.style == "continuous" else 1
        return scale * super().draw_numbers(shape)


def list_aliasing_edits(node):
    """Drop a copy, or turn an assignment into an update in place."""
    match node:
        case ast.Call(func=ast.Attribute(attr="copy" | "astype", value=array)):
            yield array
        case ast.Assign(targets=[ast.Name(name)], value=ast.BinOp(left=ast.Name(left)) as value):
            if name == left:
                yield ast.AugAssign(ast.Name(name, ast.Store()), value.op, value.right)


def list_all_edits(node, parent, names):
    """Yield off-by-one, boundary, operator, reduction, axis, ordering and aliasing edits."""
    original = ast.unparse(node)
    for edit in itertools.chain(
        edits.list_common_edits(node, parent, names),
        additions.list_rearrangements(node, parent, names),
        additions.list_missing_operations(node, parent, names),
        (edits.Edit(new, "", "") for new in list_aliasing_edits(node)),
    ):
        new = ast.unparse(ast.fix_missing_locations(edit.new))
        yield copy.replace(edit, mutation=f"{original} -> {new}")


def is_wrong(exercise, version, case):
    """Compare with the solution directly, unless many results are right."""
    outcome = run_case(exercise, version, case, is_probe=True)
    if exercise.judge:
        return not judge_outcome(exercise, case, outcome).passed
    expected = get_reference(exercise, case).values
    return (
        bool(outcome.changed)
        or [value.shape for value in outcome.values] != [value.shape for value in expected]
        or not all(map(np.allclose, outcome.values, expected, [1e-2] * 9, [1e-2] * 9, strict=False))
    )


def is_survivor(exercise, version, wide_cases):
    """Return whether a version passes the fixed cases, although it is wrong on another."""
    has_passed = False
    with contextlib.suppress(AnswerTimeout), limit_time(2):
        for case in sorted(exercise.fixed_cases, key=lambda case: abs(case.size - 20)):
            if not judge_outcome(
                exercise, case, run_case(exercise, version, case, is_probe=True)
            ).passed:
                return False
        has_passed = True
        return any(is_wrong(exercise, version, case) for case in wide_cases)
    return has_passed


@pytest.mark.slow
@pytest.mark.parametrize("exercise", EXERCISES.values(), ids=EXERCISES)
def test_fixed_cases_reject_every_wrong_mutant(exercise):
    """Every check runs the fixed cases, so a mutant that they reject fails on every seed."""
    sizes = np.random.default_rng(1).integers(1, [21, 9], (40, 2)).tolist()
    plan = [(style, m, n) for style in ("readable", "continuous", "boundary") for m, n in sizes]
    wide_cases = exercise.draw_cases(2, plan, WideGenerator)
    survivors, mutant_count = [], 0
    for function in (exercise.solution, getattr(right_answers, exercise.name)):
        assert not any(is_wrong(exercise, function, case) for case in wide_cases)
        for mutant in generate_mutants(function, list_all_edits):
            mutant_count += 1
            if is_survivor(exercise, mutant.version, wide_cases):
                survivors.append(mutant.description)
    assert mutant_count >= 10
    assert survivors == []
