"""Selecting the statements that give a name the value which it has, in a kernel, at some point.

A function reads its globals when it is called, so each name is resolved at two positions: where
its value is taken, and where that value is used.
"""

import bisect
import builtins
import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from coursepkg.exercises.saved.statements import Definition, Import, Statement


class Query(NamedTuple):
    """The value of `name` just before one position, to be called just before another."""

    name: str
    position: int
    call_position: int
    is_check: bool = False  # then salvaged statements do not count, as in a kernel
    follows_aliases: bool = False  # then any statement that can reach a variable may change it

    @property
    def aborts_cells(self) -> bool:
        """Whether an exception ends its cell, as it does in a kernel."""
        return self.is_check and self.follows_aliases


class Slicer:
    """Statements in the order of execution. Those before `start` only supply missing names."""

    def __init__(self, statements: Sequence[Statement], start: int) -> None:
        self.statements, self.start = statements, start
        unique = set(statements)
        code_names = {name for s in unique if isinstance(s.node, Import) for name in s.bound_names}
        self._variables = {name for s in unique for name in s.bound_names} - code_names
        self.writers: dict[str, list[int]] = defaultdict(list)
        for position, statement in enumerate(statements):
            for name in statement.bound_names | (statement.updated_names & self._variables):
                self.writers[name].append(position)

    def select(
        self, query: Query, failed: Collection[int] = (), given: Collection[str] = ()
    ) -> tuple[list[int], set[str]]:
        """Return the positions to run, and the names that they read.

        The statements at `failed` raise, and so replace nothing. The `given` names are supplied.
        """
        selected, pending = set(), [query[:3]]
        seen = set(pending)
        while pending:
            name, end, call_position = pending.pop()
            for position in () if name in given else self._walk_writers(name, end, query):
                statement = self.statements[position]
                for p in [
                    position,
                    *(self._list_earlier_in_cell(position) if query.aborts_cells else ()),
                ]:
                    selected.add(p)
                    immediate, deferred = self.statements[p].names_read
                    needs = {(n, p, at) for n in immediate for at in (p, call_position)}
                    needs |= {(n, call_position, call_position) for n in deferred}
                    pending += needs - seen
                    seen |= needs
                if name in statement.replaced_names and position not in failed:
                    break
        return sorted(selected), {name for name, *_ in seen}

    def _walk_writers(self, name: str, end: int, query: Query) -> Iterator[int]:
        """Yield, from the latest, the positions before `end` that may change a name."""
        positions = self._list_writers(name, query.follows_aliases)
        for index in reversed(range(bisect.bisect_left(positions, end))):
            position = positions[index]
            if position < self.start <= end and hasattr(builtins, name):
                return
            if not (
                query.is_check and position >= self.start and self.statements[position].is_salvaged
            ):
                yield position

    @functools.cache  # noqa: B019
    def _list_writers(self, name: str, follows_aliases: bool) -> list[int]:
        positions = {*self.writers[name], *self.writers["*"]}
        is_code = any(
            self.statements[p].is_definition or isinstance(self.statements[p].node, Import)
            for p in self.writers[name]
        )
        if follows_aliases and not is_code and not hasattr(builtins, name):
            positions |= self._find_possible_writers(name)
        return sorted(positions)

    def _find_possible_writers(self, name: str) -> set[int]:
        """Return the statements that reach a variable through other variables or functions."""
        names, positions, count = {name}, set[int](), -1
        while count < (count := len(positions)):
            for position in range(self.start, len(self.statements)):
                statement = self.statements[position]
                if not statement.checks and any(names & read for read in statement.names_read):
                    names |= statement.bound_names
                    positions.add(position)
        return {
            p
            for p in positions
            if not self.statements[p].is_definition
            or getattr(self.statements[p].node, "decorator_list", False)
        }

    def _list_earlier_in_cell(self, position: int) -> Iterator[int]:
        """Yield the statements before this one in its cell, any of which could end the cell."""
        filename = self.statements[position].filename
        while (position := position - 1) >= self.start and self.statements[
            position
        ].filename == filename:
            if not isinstance(self.statements[position].node, Import | Definition):
                yield position
