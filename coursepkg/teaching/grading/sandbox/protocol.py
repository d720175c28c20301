"""What crosses between the grader and a submission's process.

Requests come from the grader, and are pickled. Replies are untrusted, so they are JSON and
raw floats, limited in size, and checked field by field.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import IO, Any

import numpy as np

from coursepkg.exercises.driver import Outcome
from coursepkg.exercises.exercise import Case
from coursepkg.exercises.failures import Failure
from coursepkg.exercises.saved.program import MAX_CANDIDATES

MAX_HEADER, MAX_NUMBERS, MAX_TEXT = 2**20, 2**23, 600
READY = b"+"


@dataclass(frozen=True)
class Request:
    """Call the answer `name` on some cases, with the package's version of each of `substitutes`.

    Without cases, it asks for a description of the answer.
    """

    name: str
    returns: Sequence[str] = ()
    cases: Sequence[Case] = ()
    candidate: int = 0  # which reading of the answer
    substitutes: tuple[str, ...] = ()
    is_private: bool = False  # then an exercise of the course with the same name is irrelevant


@dataclass(frozen=True)
class Reply:
    """An outcome for each case, or else the reason why the answer is `absent`."""

    outcomes: Sequence[Outcome] = ()
    absent: str = ""
    calls: Sequence[str] = ()  # the course's other exercises that the answer depends on
    candidates: Sequence[str] = ()  # for each reading, "check" or "definition"
    digest: str = ""  # of all the code that it depends on
    calls_solution: bool = False  # it ran the package's solution to this very exercise
    ignores_method: bool = False  # it does not use the method that the statement demands


def write_reply(stream: IO[bytes], reply: Reply) -> None:
    outcomes = [
        vars(outcome)
        | {
            "values": [value.shape for value in outcome.values],
            "failure": outcome.failure and astuple(outcome.failure),
        }
        for outcome in reply.outcomes
    ]
    stream.write(json.dumps(vars(reply) | {"outcomes": outcomes}).encode() + b"\n")
    for outcome in reply.outcomes:
        stream.writelines(value.tobytes() for value in outcome.values)
    stream.flush()


def read_reply(stream: IO[bytes], request: Request) -> Reply:
    """Raise EOFError if the process has gone, and another exception for a malformed reply."""
    line = stream.readline(MAX_HEADER)
    if not line:
        raise EOFError
    header = json.loads(line)
    absent, records = _read_text(header["absent"]), header["outcomes"]
    shapes = [shape for record in records for shape in record["values"]]
    if any(
        len(shape) > 32 or not 0 <= _require_type(int, n) <= MAX_NUMBERS
        for shape in shapes
        for n in shape
    ):
        raise ValueError("impossible shape")
    if sum(map(math.prod, shapes)) > MAX_NUMBERS:
        raise ValueError("too many numbers")
    cases = [] if absent else request.cases
    outcomes = [_read_outcome(stream, *pair) for pair in zip(records, cases, strict=True)]
    if any(len(outcome.values) not in (0, len(request.returns)) for outcome in outcomes):
        raise ValueError("wrong number of results")
    calls, candidates = (
        list(map(_read_text, header[name][:500])) for name in ("calls", "candidates")
    )
    flags = (_require_type(bool, header[name]) for name in ("calls_solution", "ignores_method"))
    return Reply(
        outcomes, absent, calls, candidates[:MAX_CANDIDATES], _read_text(header["digest"]), *flags
    )


def _read_outcome(stream: IO[bytes], record: dict[str, Any], case: Case) -> Outcome:
    return Outcome(
        values=tuple(
            np.frombuffer(stream.read(8 * math.prod(shape))).reshape(shape)
            for shape in record["values"]
        ),
        failure=Failure(*map(_read_text, record["failure"])) if record["failure"] else None,
        invalid=_read_text(record["invalid"]),
        changed=tuple(name for name in case.inputs if name in record["changed"]),
        printed=_read_text(record["printed"]),
        repeatable=_require_type(bool, record["repeatable"]),
        varies=_require_type(bool, record["varies"]),
    )


def _require_type[T](kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}")
    return value


def _read_text(value: object) -> str:
    return _require_type(str, value)[:MAX_TEXT]
