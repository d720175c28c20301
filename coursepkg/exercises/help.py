"""`hint` and `solution`."""

import sys
from collections import Counter

from coursepkg.exercises.exercise import Answer
from coursepkg.exercises.lookup import find_exercise
from coursepkg.exercises.note import Note, display_if_discarded
from coursepkg.exercises.source import get_notebook_source

_request_counts: Counter[str] = Counter()


def hint(answer: Answer | str) -> Note:
    """Show the hints for an exercise so far, and one more each time you ask."""
    exercise = find_exercise(answer, caller := sys._getframe(1))
    _request_counts[exercise.name] += 1
    total = len(exercise.hints)
    hints = exercise.hints[: _request_counts[exercise.name]]
    lines = [f"**Hint {number} of {total}.** {text}" for number, text in enumerate(hints, 1)]
    if len(hints) == total:
        lines.append(f"That was the last. `solution({exercise.name})` shows the package's answer.")
    return display_if_discarded(Note("\n\n".join(lines)), caller)


def solution(answer: Answer | str) -> Note:
    """Show the package's own source for an exercise, and why it is written so."""
    exercise = find_exercise(answer, caller := sys._getframe(1))
    note = Note(f"```python\n{get_notebook_source(exercise.solution)}```\n\n{exercise.why}")
    return display_if_discarded(note, caller)
