"""Running an answer, and recording what happened as plain data.

The driver needs only the inputs, and the judge only the driver's record, so the two can run in
different processes.
"""

import contextlib
import copy
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from coursepkg.arrays import Array
from coursepkg.exercises.cases import Case
from coursepkg.exercises.failures import Failure, describe_exception
from coursepkg.exercises.monitoring import enter_answer

MAX_PRINTED = 400  # characters kept of what an answer prints

Answer = Callable[..., Any]


class Harness(Protocol):
    """What the driver needs of an exercise."""

    @property
    def returns(self) -> Sequence[str]: ...
    def call_answer(self, answer: Answer, arguments: Mapping[str, Any], group: str) -> Any: ...


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one call did: it gave `values`, raised `failure`, or returned something `invalid`."""

    values: tuple[Array, ...] = ()
    failure: Failure | None = None
    invalid: str = ""
    changed: tuple[str, ...] = ()  # arguments that were modified in place
    printed: str = ""
    repeatable: bool = True  # for random answers: the same generator gives the same values
    varies: bool = False  # and another generator gives others

    @property
    def is_finite(self) -> bool:
        return bool(self.values) and all(np.isfinite(value).all() for value in self.values)


class _TruncatedOutput(io.StringIO):
    """Keeps the start of what is written, so that printing in a loop cannot fill the memory."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_PRINTED - self.tell())])
        return len(text)


def run_case(exercise: Harness, answer: Answer, case: Case, *, is_probe: bool = False) -> Outcome:
    """Call the answer on a copy of the inputs. Only an interrupt or a timeout propagates.

    A probe tests a hypothesis about a mistake, and needs no description of an exception.
    """
    outcome = _call_once(exercise, answer, case, is_probe)
    if "rng" not in case.inputs or not outcome.values:
        return outcome
    reseeded = Case(case.group, case.inputs | {"rng": case.inputs["rng"] + 1})
    repeated, other = (_call_once(exercise, answer, c, True).values for c in (case, reseeded))
    return copy.replace(
        outcome,
        repeatable=all(map(_is_identical, outcome.values, repeated, strict=False)),
        varies=not all(map(_is_identical, outcome.values, other, strict=False)),
    )


def _is_identical(a: Any, b: Any) -> bool:
    if isinstance(b, list):
        return bool(a == b)
    return bool(a.shape == b.shape and a.tobytes() == b.tobytes())


def _call_once(exercise: Harness, answer: Answer, case: Case, is_probe: bool) -> Outcome:
    arguments, printed = case.copy_arguments(), _TruncatedOutput()
    try:
        with (
            contextlib.redirect_stdout(printed),
            contextlib.redirect_stderr(printed),
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
        ):
            result = enter_answer(exercise.call_answer, answer, arguments, case.group)
            # The result may be an endless sequence, so its conversion is timed too.
            values, invalid = enter_answer(_convert_result, result, len(exercise.returns))
    except (Exception, SystemExit) as error:
        failure = Failure(type(error).__name__, "") if is_probe else describe_exception(error)
        return Outcome(failure=failure, printed=printed.getvalue())
    mutable = [name for name, value in arguments.items() if isinstance(value, np.ndarray | list)]
    changed = tuple(n for n in mutable if not _is_identical(arguments[n], case.inputs[n]))
    return Outcome(values, None, invalid, changed, printed.getvalue())


def _convert_result(result: Any, count: int) -> tuple[tuple[Array, ...], str]:
    """Return the result as `count` float arrays, or else a description of what it is."""
    if result is None:
        return (), "None"
    if count == 1:
        parts = [result]
    elif isinstance(result, tuple | list) or np.shape(result) == (count,):
        parts = list(result)
    else:
        return (), "a single value"
    if len(parts) != count:
        return (), f"{len(parts)} values"
    values = []
    for part in parts:
        try:
            array = np.asarray(part)
        except ValueError:
            return (), f"a {type(part).__name__} whose parts have different shapes"
        if array.dtype.kind not in "biuf":
            return (), "None" if part is None else f"a {type(part).__name__} that is not numeric"
        values.append(array.astype(np.float64))
    return tuple(values), ""
