"""Describing an exception by the learner's line that raised it, and that line's variables."""

import linecache
import re
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType

import numpy as np

from coursepkg.exercises.monitoring import is_learners_frame

MAX_TEXT = 400
_IN_PLACE_CALL = re.compile(r"\.(shuffle|sort|append|extend|reverse|fill|insert)\(")


@dataclass(frozen=True)
class Failure:
    """An exception, the innermost line of the learner's, and facts about that line's variables."""

    kind: str
    text: str
    location: str = ""
    evidence: str = ""


def describe_exception(error: BaseException) -> Failure:
    # To format an ImportError, `traceback` lists directories that a confined process cannot read.
    lines = (
        [f": {error}"] if isinstance(error, ImportError) else traceback.format_exception_only(error)
    )
    text = "".join(lines).partition(": ")[2].strip()[:MAX_TEXT]
    frames = [pair for pair in traceback.walk_tb(error.__traceback__) if is_learners_frame(pair[0])]
    if not frames:
        return Failure(type(error).__name__, text)
    frame, line_number = frames[-1]
    line = linecache.getline(frame.f_code.co_filename, line_number or 0).strip()
    location = f"line {line_number}, in `{frame.f_code.co_name}`" + (f": `{line}`" if line else "")
    facts = list(_describe_variables(frame, line, line_number or 0, involves_none="None" in text))
    return Failure(type(error).__name__, text, location, "; ".join(facts[:6]))


def _describe_variables(
    frame: FrameType, line: str, line_number: int, *, involves_none: bool
) -> Iterator[str]:
    missing = object()
    for name in dict.fromkeys(
        re.findall(r"(?<![\w.])(?:self\.)?[^\W\d]\w*", line.partition("#")[0])
    ):
        owner, _, attribute = name.partition(".")
        value = frame.f_locals.get(owner, missing)
        value = getattr(value, attribute, missing) if attribute else value
        if isinstance(value, np.ndarray) and not involves_none:
            yield f"`{name}` has shape `{value.shape}`"
        elif isinstance(value, list | tuple) and not involves_none:
            yield f"`{name}` is a {type(value).__name__} of length {len(value)}"
        elif value is None and attribute:
            yield f"`{name}` is `None`, so nothing was stored in it"
        elif value is None:
            yield f"`{name}` is `None`{_explain_none(frame, name, line_number)}"


def _explain_none(frame: FrameType, name: str, line_number: int) -> str:
    """Name the expression that was last assigned to a variable that is None."""
    for number in range(line_number - 1, frame.f_code.co_firstlineno, -1):
        line = linecache.getline(frame.f_code.co_filename, number).partition("#")[0].strip()
        if match := re.fullmatch(rf"{name} *= *(.+\))", line):
            reason = ", because it works in place" if _IN_PLACE_CALL.search(match[1]) else ""
            return f", which is what `{match[1]}` returns{reason}"
    return ""
