"""A solution's live source, in a form that runs in the learner's notebook."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Iterator

from coursepkg.exercises.exercise import Answer

Position = tuple[int, int]  # line from 1, and byte within it, as `ast` counts


def get_source(solution: Answer) -> str:
    """Return the source, without the decorator that checks a package function's arguments."""
    source = textwrap.dedent(inspect.getsource(solution))
    return source.partition("\n")[2] if source.startswith("@checked_by(") else source


def get_notebook_source(solution: Answer) -> str:
    """Drop the annotations, and reach the package's other functions through their module.

    A notebook has no `Array`, and its `sigmoid` may be the learner's unfinished one, so
    `sigmoid(z)` becomes `linear.sigmoid(z)`. The text is edited in place to keep its comments.
    """
    text = get_source(solution).encode()
    starts = [0, 0, *(index + 1 for index, byte in enumerate(text) if byte == ord("\n"))]
    for start, end, new in sorted(_list_edits(solution, ast.parse(text)), reverse=True):
        text = text[: starts[start[0]] + start[1]] + new.encode() + text[starts[end[0]] + end[1] :]
    return text.decode()


def _list_edits(solution: Answer, tree: ast.Module) -> Iterator[tuple[Position, Position, str]]:
    module_globals = vars(sys.modules[solution.__module__])
    lines = get_source(solution).encode().split(b"\n")
    annotations: set[ast.AST] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.arg) and node.annotation:
            annotations.update(ast.walk(node.annotation))
            yield _get_start(node), _get_end(node), node.arg
        elif isinstance(node, ast.FunctionDef) and node.returns:
            annotations.update(ast.walk(node.returns))
            line, column = _get_start(node.returns)
            yield (line, lines[line - 1].rindex(b" ->", 0, column)), _get_end(node.returns), ""
        elif isinstance(node, ast.Name) and node not in annotations:
            package, *path = str(getattr(module_globals.get(node.id), "__module__", "")).split(".")
            if package == "coursepkg" and path[0] != "exercises":
                yield _get_start(node), _get_start(node), f"{path[0]}."


def _get_start(node: ast.expr | ast.arg) -> Position:
    return node.lineno, node.col_offset


def _get_end(node: ast.expr | ast.arg) -> Position:
    return node.end_lineno or 0, node.end_col_offset or 0
