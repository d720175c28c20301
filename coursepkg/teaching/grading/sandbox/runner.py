"""The submission's process: it receives cells and inputs, and sends back what the answers did."""

import ast
import builtins
import copy
import functools
import os
import pickle
import random
from typing import IO, NoReturn

import numpy as np

from coursepkg.exercises import bank, rules
from coursepkg.exercises.driver import Outcome, run_case
from coursepkg.exercises.exercise import Exercise
from coursepkg.exercises.saved.program import BLANK, Build, Program
from coursepkg.files import compute_digest
from coursepkg.teaching.grading.sandbox.protocol import READY, Reply, Request, write_reply


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer requests until the pipe closes. A request may bring a new notebook with it."""
    with open(os.devnull, "r+b") as null_device:
        for standard_stream in (0, 1, 2):
            os.dup2(null_device.fileno(), standard_stream)
    builtins.input = _refuse_input
    random.seed(0)  # so that a regrade gives the same marks to a random answer
    np.random.seed(0)  # noqa: NPY002
    replies.write(READY)
    replies.flush()
    while True:
        cells, request = pickle.load(requests)
        if cells is not None:
            program = Program(cells)
            build, list_candidates = (
                functools.cache(program.build),
                functools.cache(program.list_candidates),
            )
        if request.cases:
            query = list_candidates(request.name)[request.candidate]
            write_reply(replies, _run_answer(build(query, request.substitutes), request))
        else:
            write_reply(replies, _prepare_answer(program, request.name))


def warm_up() -> None:
    """Trigger the lazy imports and caches that every submission needs, before it is forked."""
    program = Program([("code", "def relu(z): return z\nrelu.missing_attribute = undefined")])
    _prepare_answer(program, "relu")
    for query in program.list_candidates("relu"):
        program.build(query)


def _refuse_input(prompt: object = "", /) -> NoReturn:
    raise EOFError("input() waits for a person, and nobody is there during grading")


def _prepare_answer(program: Program, name: str) -> Reply:
    """Describe an answer and import its modules, without running any of the notebook's code."""
    if not (queries := program.list_candidates(name)):
        return Reply(absent=program.syntax_errors.get(name, BLANK))
    for query in queries:
        program.import_modules(query)
    names = {read for query in queries for read in program.slicer.select(query)[1]}
    return Reply(
        calls=sorted(names & bank.get_exercises().keys() - {name}),
        candidates=["check" if query.is_check else "definition" for query in queries],
        digest=compute_digest(
            *(ast.dump(s.node) for q in queries for s in program.list_statements(q))
        ),
    )


def _run_answer(build: Build, request: Request) -> Reply:
    if build.absent:
        return Reply(absent=build.absent)
    if request.is_private:
        exercise = Exercise(build.answer, cases={}, returns=request.returns)
        return Reply(_run_cases(exercise, build, request))
    exercise = bank.find_exercise(request.name)
    with rules.record_solution_calls(exercise, build.answer) as solution_calls:
        outcomes = _run_cases(exercise, build, request)
    ignores_method = bool(rules.find_method_violation(exercise, build.answer))
    return Reply(outcomes, calls_solution=bool(solution_calls), ignores_method=ignores_method)


def _run_cases(exercise: Exercise, build: Build, request: Request) -> list[Outcome]:
    """Where a name is undefined because its statement raised, report that exception."""
    outcomes = [run_case(exercise, build.answer, case) for case in request.cases]
    for index, outcome in enumerate(outcomes):
        if outcome.failure and outcome.failure.kind == "NameError":
            causes = (
                f for name, f in build.failures.items() if f"'{name}'" in outcome.failure.text
            )
            outcomes[index] = copy.replace(outcome, failure=next(causes, outcome.failure))
    return outcomes


if __name__ == "__main__":
    serve(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
