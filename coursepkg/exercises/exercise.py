"""What an exercise is. `kinds.py` has the derivations and projects."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from coursepkg.exercises.cases import (
    BOUNDARY_SIZES,
    CONTINUOUS_SIZES,
    INTEGER_SIZES,
    SIZES,
    Case,
    CaseGenerator,
    Style,
)
from coursepkg.exercises.driver import Answer, Outcome, run_case

__all__ = ["Answer", "Case", "Draw", "Exercise", "Method"]

Draw = Callable[[np.random.Generator, int, int], tuple[Any, ...]]
Plan = Sequence[tuple[Style, int, int]]  # the style, m and n of each case in a group


class Method(NamedTuple):
    """A method that the statement demands, as a test of the names in the answer's code."""

    is_followed: Callable[[set[str]], object]
    message: str


@dataclass(frozen=True, eq=False)
class Exercise:
    """A function or class for the learner to write. It takes the name of its solution.

    Parameters
    ----------
    solution : the package's own version.
    kind, minutes : what the learner does, and for about how long.
    cases : for each group, from basic to extreme, a function of (rng, m, n) that draws arguments.
        For an argument called `rng` it draws a seed, and the answer receives a generator.
    mistakes : for each misconception, its message and a runnable wrong version.
    pitfalls : for a group that tests one thing, the message if that is the first group to fail.
    hints : two or three, from a pointer to nearly the answer.
    why : why the solution is written as it is.
    returns : names of the results, if there are several.
    call : `call(answer, *inputs)`, if `answer(*inputs)` will not do: it builds arguments that
        are not plain data, or uses a class. Its parameters name the inputs.
    setup : tells the learner what `call` does with the inputs.
    judge : `judge(results, *inputs)` returns a failure message or None. It replaces the comparison
        with the solution where answers are random or not unique. The failure message is then the
        one under which a mistake is declared.
    method : a `Method`, if the statement demands one that the results cannot show.
    starter : for the kind "debug", the buggy function that the learner is given.
    requires : the earlier exercises that an answer is built from. A handout includes them.
    timeout : seconds for all the cases together.
    """

    solution: Answer
    _: KW_ONLY
    kind: Literal["warm-up", "derive", "build", "debug", "project"] = "warm-up"
    minutes: int = 0
    cases: Mapping[str, Draw]
    mistakes: Mapping[str, Answer] = field(default_factory=dict)
    hints: Sequence[str] = ()
    why: str = ""
    pitfalls: Mapping[str, str] = field(default_factory=dict)
    returns: Sequence[str] = ("result",)
    call: Callable[..., Any] | None = None
    setup: str = ""
    judge: Callable[..., str | None] | None = None
    method: Method | None = None
    starter: Answer | None = None
    requires: Sequence[str] = ()
    timeout: float = 5.0

    @property
    def name(self) -> str:
        return self.solution.__name__

    @functools.cached_property
    def input_names(self) -> list[str]:
        names = list(inspect.signature(self.call or self.solution).parameters)
        return names[1:] if self.call else names

    def call_answer(self, answer: Answer, arguments: Mapping[str, Any], group: str) -> Any:
        values = arguments.values()
        return self.call(answer, *values) if self.call else answer(*values)

    def get_result_names(self, group: str) -> Sequence[str]:
        return self.returns

    @functools.cached_property
    def fixed_cases(self) -> list[Case]:
        """The cases of every check. The mutation tests hold them to reject every wrong variant."""
        plan = _make_plan(readable=SIZES, continuous=CONTINUOUS_SIZES, boundary=BOUNDARY_SIZES)
        return self.draw_cases(0, plan) + self._draw_integer_cases()

    @functools.cached_property
    def confirmation_cases(self) -> list[Case]:
        """Other cases, on which a diagnosis must hold too. They do not depend on the seed."""
        return self.draw(2**32) + self.draw(2**32 + 1)

    def draw(self, seed: int | None) -> list[Case]:
        """Draw each group's cases at random sizes. The same seed gives the same cases."""
        rng = np.random.default_rng(seed)
        sizes = rng.integers(1, [15, 8], (8, 2)).tolist()
        return self.draw_cases(rng, _make_plan(continuous=sizes[:6], boundary=sizes[6:]))

    def draw_cases(self, seed: Any, plan: Plan, generator_class: Any = CaseGenerator) -> list[Case]:
        rng = generator_class(np.random.default_rng(seed).bit_generator)
        return [self._draw_case(rng, group, *entry) for group in self.cases for entry in plan]

    def _draw_case(self, rng: CaseGenerator, group: str, style: Style, m: int, n: int) -> Case:
        """Draw until the solution is defined: zeros and ties can make a problem degenerate."""
        rng.style = style
        for _ in range(100):
            values = self.cases[group](rng, m, n)
            names = self.input_names[: len(values)]  # the rest keep their defaults
            case = Case(group, dict(zip(names, values, strict=True)), style)
            if style != "boundary" or get_reference(self, case).is_finite:
                return case
        raise ValueError(f"{self.name} has no valid boundary case in {group!r} for m={m}, n={n}.")

    def _draw_integer_cases(self) -> list[Case]:
        if "theta" not in self.input_names:
            return []
        group = next(iter(self.cases))
        cases = [
            c for c in self.draw_cases(1, _make_plan(readable=INTEGER_SIZES)) if c.group == group
        ]
        return [
            Case(group, c.inputs | {"theta": np.ceil(c.inputs["theta"]).astype(int)}, "integer")
            for c in cases
        ]


@functools.lru_cache(maxsize=4096)
def get_reference(exercise: Exercise, case: Case) -> Outcome:
    """Return the solution's outcome."""
    return run_case(exercise, exercise.solution, case)


def _make_plan(**sizes: Iterable[Sequence[int]]) -> Any:
    return [(style, m, n) for style, pairs in sizes.items() for m, n in pairs]
