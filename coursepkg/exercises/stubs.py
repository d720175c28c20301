"""Recognizing, from its syntax tree, an answer that is still a stub."""

import ast
from typing import Any

from coursepkg.exercises.exercise import Answer, Exercise
from coursepkg.exercises.namespace import get_functions
from coursepkg.exercises.source import get_notebook_source, get_source


def is_stub(exercise: Exercise, answer: Answer) -> bool:
    """Return whether a function, or every method of a class, is still as the lesson gave it."""
    try:
        definitions = [
            ast.parse(get_source(function)).body[0] for function in get_functions(answer)
        ]
    except OSError, SyntaxError:  # no source, or a lambda in the middle of a statement
        return False
    return bool(definitions) and all(
        is_stub_definition(node) or is_unchanged_starter(exercise, node) for node in definitions
    )


def is_unchanged_starter(exercise: Exercise | None, node: ast.stmt) -> bool:
    """Return whether a statement defines the buggy function of a debugging exercise."""
    if exercise is None or exercise.starter is None or not isinstance(node, ast.FunctionDef):
        return False
    starter: Any = ast.parse(get_notebook_source(exercise.starter)).body[0]
    return list(map(ast.dump, node.body)) == list(map(ast.dump, starter.body))


def is_stub_definition(node: ast.stmt) -> bool:
    """Return whether a statement defines a function or class with nothing implemented."""
    flags = get_stub_flags(node)
    return bool(flags) and all(flags)


def get_stub_flags(node: ast.stmt) -> list[bool]:
    """Return, for a function or for each method of a class, whether it is unimplemented."""
    if isinstance(node, ast.ClassDef):
        return [flag for member in node.body for flag in get_stub_flags(member)]
    return [_is_stub_body(node.body)] if isinstance(node, ast.FunctionDef) else []


def _is_stub_body(body: list[ast.stmt]) -> bool:
    """Return whether `body` is empty, or raises NotImplementedError before it can return."""
    is_empty = True
    for node in body:
        match node:
            case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
                return name == "NotImplementedError"
            case ast.Pass() | ast.Expr(ast.Constant()):
                continue
        if any(isinstance(part, ast.Return | ast.Yield) for part in ast.walk(node)):
            return False
        is_empty = False
    return is_empty
