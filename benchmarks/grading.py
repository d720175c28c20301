"""`coursepkg grade`, confined, beside nbgrader: both mark lesson 01 with the course's checker."""

import ast
import contextlib
import copy
import csv
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import nbformat
import psutil

from benchmarks.timing import print_table, ratios
from coursepkg.exercises import bank
from coursepkg.exercises.diagnosis.edits import generate_variants, list_common_edits
from coursepkg.exercises.source import get_notebook_source
from coursepkg.teaching.grading.release import release_assignment

SOURCES = {
    exercise.name: get_notebook_source(exercise.solution)
    for exercise in bank.group_by_lesson()["01"]
}
SLIP_RATE = 0.2


def grading(rounds: int, students: int = 100) -> None:
    """nbgrader runs once, since it takes minutes. Equal marks show that both did the job."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        _make_class(root, students)
        ours = statistics.median(_grade(root, f"out{i}")[0] for i in range(min(rounds, 3)))
        _run(root, "nbgrader", "generate_assignment", "hw")
        seconds = {"ours": ours, "nbgrader": _run(root, "nbgrader", "autograde", "hw")[0]}
        _run(root, "nbgrader", "export")
        mine = _full_marks(root / "out0" / "grades.csv", "student", SOURCES)
        same = len(mine.items() & _full_marks(root / "grades.csv", "student_id", ["score"]).items())
    times = [f"{value:.1f} s" for value in seconds.values()]
    print_table(
        ["Submissions", "ours", "nbgrader", "Speed-up", "Same answers right"],
        [[students, *times, *ratios(seconds, ["nbgrader"]), same]],
    )


def grading_scale(rounds: int, sizes: tuple[int, ...] = (100, 300, 1000, 3000)) -> None:
    """Each size runs once. Memory is the peak resident total of all the grader's processes."""
    rows = []
    for students in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            _make_class(Path(scratch), students)
            seconds, peak = _grade(Path(scratch), "out")
        rows.append([students, f"{seconds:.1f} s", f"{1000 * seconds / students:.0f} ms", peak])
    print_table(["Submissions", "Time", "Each", "Memory (MB)"], rows)


def _make_class(root: Path, students: int) -> None:
    """Write the assignment for both graders, and submissions in which some answers have a slip."""
    release_assignment(list(SOURCES), root / "hw")
    cells = [nbformat.v4.new_code_cell("import numpy as np\nfrom coursepkg import check, linear")]
    for name, source in SOURCES.items():
        cells.append(_cell(source, name, solution=True))
        cells.append(_cell(f"assert check({name}, seed=1)", f"test_{name}", solution=False))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    master = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    _write(master, root / "source" / "hw")
    slips = {
        n: [text for *_, text in generate_variants(s, list_common_edits, ast.unparse)]
        for n, s in SOURCES.items()
    }
    rng = random.Random(0)
    for student in range(students):
        notebook = copy.deepcopy(master)
        for cell, name in zip(notebook.cells[1::2], SOURCES, strict=True):
            if rng.random() < SLIP_RATE:
                cell.source = rng.choice(slips[name])
        _write(notebook, root / "submitted" / f"s{student}" / "hw")


def _cell(source: str, name: str, *, solution: bool) -> nbformat.NotebookNode:
    role = {"solution": True, "grade": False, "locked": False}
    if not solution:
        role = {"solution": False, "grade": True, "locked": True, "points": 1}
    metadata = {"nbgrader": role | {"grade_id": name, "schema_version": 3, "task": False}}
    return nbformat.v4.new_code_cell(source, metadata=metadata)


def _write(notebook: nbformat.NotebookNode, folder: Path) -> None:
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / "hw.ipynb")


def _grade(root: Path, out: str) -> tuple[float, int]:
    return _run(root, "coursepkg", "grade", "hw", "submitted", "--out", out)


def _run(root: Path, *command: str) -> tuple[float, int]:
    """Return a whole command's seconds, start-up included, and its peak memory in MB."""
    start, peak = time.perf_counter(), 0
    with (root / "log").open("w") as log:
        process = psutil.Popen([sys.executable, "-m", *command], cwd=root, stdout=log, stderr=log)
    while True:
        with contextlib.suppress(psutil.TimeoutExpired):
            if process.wait(0.25):
                raise subprocess.SubprocessError((root / "log").read_text()[-2000:])
            return time.perf_counter() - start, peak >> 20
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))


def _full_marks(path: Path, student: str, columns: Iterable[str]) -> dict[str, int]:
    """Count each student's whole points, since nbgrader gives no part of one."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return {row[student]: sum(int(float(row[name])) for name in columns) for row in rows}
