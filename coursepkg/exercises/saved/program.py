"""Building an answer from a notebook's cells, by running only the statements that it depends on."""

import ast
import contextlib
import importlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
lazy from unittest.mock import Mock

from coursepkg.exercises import bank
from coursepkg.exercises.failures import Failure, describe_exception
from coursepkg.exercises.saved.cells import Cell
from coursepkg.exercises.saved.slicing import Query, Slicer
from coursepkg.exercises.saved.statements import Definition, Import, Statement, parse_cell
from coursepkg.exercises.stubs import get_stub_flags, is_stub_definition, is_unchanged_starter

BLANK = "Not attempted."
MAX_CANDIDATES = 24
EARLIER_RUNS = 4  # how many cells in a chain can each come before the one that they depend on


@dataclass
class Build:
    """An answer or else the reason why it is `absent`, and why any name could not be assigned."""

    answer: Any = None
    absent: str = ""
    failures: dict[str, Failure] = field(default_factory=dict)


class Program:
    """A notebook as a kernel runs it from top to bottom.

    A name that is unassigned at some point comes from an earlier run of the same notebook, or else
    from a text cell that holds code, or else from the course's usual imports.
    """

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.syntax_errors: dict[str, str] = {}
        names = [name for name in dir(importlib.import_module("coursepkg")) if name[0] != "_"]
        imports = f"import math, numpy as np\nfrom coursepkg import {', '.join(names)}"
        fallback, code = parse_cell(("code", imports), {}), list[Statement]()
        for cell in cells:
            statements = [s for s in parse_cell(cell, self.syntax_errors) if not _is_blank(s.node)]
            (code if cell[0] == "code" else fallback).extend(statements)
        self.statements = fallback + code * (EARLIER_RUNS + 1)
        self.slicer = Slicer(self.statements, start=len(self.statements) - len(code))

    def list_candidates(self, name: str) -> list[Query]:
        """Return the distinct readings of an answer: its last definition, then earlier checks."""
        start, end = self.slicer.start, len(self.statements)
        writers = self.slicer.writers[name]
        writers = [position for position in writers if position >= start] or writers
        if not writers:
            return []
        definitions = [
            p
            for p in reversed(writers)
            if self.statements[p].is_definition and name in self.statements[p].bound_names
        ]
        if definitions:
            last = min(definitions, key=lambda p: sum(get_stub_flags(self.statements[p].node)))
            writers = [*(position for position in writers if position > last), last]
        queries = [
            Query(name, position + 1, call_position)
            for position in writers[::-1][:4]
            for call_position in (max(start, self._find_cell_end(position)), end)
        ]
        checks = [p + 1 for p in reversed(range(start, end)) if name in self.statements[p].checks]
        queries += [Query(name, position, position, is_check=True) for position in checks]
        queries += [query._replace(follows_aliases=True) for query in queries]
        variables = {
            p for p in range(start, end) if isinstance(self.statements[p].node, ast.Assign)
        }
        distinct: dict[object, Query] = {}
        for query in queries:
            if len(distinct) < MAX_CANDIDATES:
                # Two readings can also differ only once a statement has raised.
                selections = (self.slicer.select(query, failed)[0] for failed in ((), variables))
                key = tuple(tuple(self.statements[p] for p in found) for found in selections)
                has_star_import = any("*" in statement.bound_names for statement in key[0])
                can_end_cell = query.follows_aliases and any(
                    a.filename == b.filename and not isinstance(a.node, Import | Definition)
                    for a, b in itertools.pairwise(key[0])
                )
                distinct.setdefault(
                    (key, query.is_check and (has_star_import or can_end_cell)), query
                )
        return list(distinct.values())

    def _find_cell_end(self, position: int) -> int:
        filename, end = self.statements[position].filename, len(self.statements)
        return next(
            (p for p in range(position, end) if self.statements[p].filename != filename), end
        )

    def list_statements(self, query: Query) -> list[Statement]:
        return [self.statements[position] for position in self.slicer.select(query)[0]]

    def import_modules(self, query: Query) -> None:
        """Import what the answer imports, wherever it does so. None of its own code runs."""
        for node in (n for s in self.list_statements(query) for n in ast.walk(s.node)):
            with contextlib.suppress(Exception, SystemExit):
                if isinstance(node, ast.Import):
                    for alias in node.names:
                        importlib.import_module(alias.name)
                elif isinstance(node, ast.ImportFrom):
                    __import__(node.module or "", fromlist=[alias.name for alias in node.names])

    def build(self, query: Query, substitutes: Sequence[str] = ()) -> Build:
        """Run an answer's statements, with the package's version of each of `substitutes`."""
        failures: dict[int, Failure] = {}
        positions: list[int] = []
        # A statement that raises leaves the earlier value in place, which must then be built too.
        while positions != (positions := self.slicer.select(query, failures, substitutes)[0]):
            answer = self._run_statements(query, positions, substitutes, failures)
        names = {n: f for p, f in failures.items() for n in self.statements[p].bound_names}
        if callable(answer):
            return Build(answer, "", names)
        if failure := next(iter(failures.values()), None):
            return Build(None, f"Defining it raised `{failure.kind}: {failure.text}`.", names)
        return Build(None, f"`{query.name}` is not a function.")

    def _run_statements(
        self,
        query: Query,
        positions: list[int],
        substitutes: Sequence[str],
        failures: dict[int, Failure],
    ) -> object:
        solutions = {name: bank.find_exercise(name).solution for name in substitutes}
        namespace = {
            "__name__": "__main__",
            "display": print,
            "get_ipython": lambda: Mock(),
        } | solutions
        answer, previous = None, -1
        for position in positions:
            is_same_cell = self.statements[previous].filename == self.statements[position].filename
            if (
                query.aborts_cells
                and is_same_cell
                and previous in failures
                and previous >= self.slicer.start
            ):
                failures[position] = failures[previous]  # an exception ends its cell
                continue
            previous = position
            # Cells may have run in any order, so outside a check `import *` replaces nothing.
            is_weak = "*" in self.statements[position].bound_names and not query.is_check
            kept = dict(namespace) if is_weak else {}
            try:
                if isinstance(code := self.statements[position].code, SyntaxError):
                    raise code
                exec(code, namespace)
            except (Exception, SystemExit) as error:
                failures[position] = describe_exception(error)
            namespace |= kept | solutions
            answer = namespace.get(query.name) if position < query.position else answer
        namespace[query.name] = answer
        return answer


def _is_blank(node: ast.stmt) -> bool:
    exercise = bank.get_exercises().get(getattr(node, "name", ""))
    return is_stub_definition(node) or is_unchanged_starter(exercise, node)
