"""The lessons with every answer filled in, from the package's live source."""

from pathlib import Path
from typing import Any

import nbformat

from coursepkg.exercises import bank, check
from coursepkg.exercises.checker import USING_OURS, USING_YOURS
from coursepkg.exercises.source import get_notebook_source
from coursepkg.teaching.lessons import exercise_name


def solved(lesson: Path) -> bytes:
    """Return the notebook with its exercises answered, and its stored outputs to match."""
    notebook: Any = nbformat.read(lesson, as_version=4)
    names = []
    for cell in notebook.cells:
        if name := exercise_name(cell):
            names.append(name)
            solution = bank.find_exercise(name).solution
            cell.source = f"{get_notebook_source(solution)}\n\ncheck({name})"
            verdict = check(solution).message
            cell.outputs[-1].data = {"text/markdown": verdict, "text/plain": verdict}
        for output in cell.get("outputs", ()):
            for name in names if "text" in output else ():
                ours, yours = USING_OURS.format(name=name), USING_YOURS.format(name=name)
                output.text = output.text.replace(ours, yours)
    return f"{nbformat.writes(notebook)}\n".encode()
