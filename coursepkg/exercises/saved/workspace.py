"""The learner's answers in the saved lessons beside the one that is running."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path

from coursepkg.exercises import bank
from coursepkg.exercises.exercise import Answer, Exercise
from coursepkg.exercises.monitoring import AnswerTimeout, enter_answer, limit_time
from coursepkg.exercises.saved.cells import InvalidNotebookError, parse_cells, read_bytes
from coursepkg.exercises.saved.program import Program


def load_saved_answers(exercise: Exercise, directory: Path) -> Iterator[Answer]:
    """Yield each reading of the answer, from each copy of its lesson but the solved edition."""
    number = next(n for n, exercises in bank.group_by_lesson().items() if exercise in exercises)
    for path in sorted(directory.glob(f"{number}_*.ipynb"), key=lambda path: len(path.name)):
        try:
            program = Program(
                [] if path.stem.endswith("_solved") else parse_cells(read_bytes(path))
            )
        except InvalidNotebookError, OSError:
            continue
        for query in program.list_candidates(exercise.name):
            answer = None
            with (
                contextlib.suppress(AnswerTimeout),
                limit_time(exercise.timeout),
                contextlib.redirect_stdout(io.StringIO()),
            ):
                answer = enter_answer(program.build, query).answer
            if answer is not None:
                yield answer
