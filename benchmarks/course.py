"""What a learner waits for: lessons, widgets, checks and commands."""

import ast
import json
import linecache
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient

import coursepkg
from benchmarks.timing import print_table, race
from coursepkg import check
from coursepkg.exercises import bank
from coursepkg.exercises.diagnosis.edits import generate_variants, list_common_edits
from coursepkg.exercises.exercise import Answer
from coursepkg.exercises.source import get_notebook_source
from coursepkg.teaching.lessons import lesson_paths

MODULES = ["features", "linear", "metrics", "nn", "optim", "probabilistic", "regularization"]

# This runs in the lesson's kernel, as a last cell.
MOVE_THE_CONTROLS = """
import gc, json, pathlib, time
from coursepkg.viz import Explorer

begun, slowest = time.perf_counter(), []
for widget in [value for value in gc.get_objects() if type(value) is Explorer]:
    times = []
    for control in widget.controls.values():
        trait = "index" if hasattr(control, "options") else "value"
        ends = [0, len(control.options) - 1] if trait == "index" else [control.min, control.max]
        for position in [*ends, getattr(control, trait)]:
            start = time.perf_counter()
            setattr(control, trait, position)
            times.append(time.perf_counter() - start)
    slowest.append(f"{widget.draw.__qualname__.split('.')[0]} {max(times):.2f} s")
peak = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024
print(json.dumps([time.perf_counter() - begun, peak, slowest]))
"""


def _lesson(path: Path) -> list[object]:
    notebook, start = nbformat.read(path, as_version=4), time.perf_counter()
    notebook.cells.append(nbformat.v4.new_code_cell(MOVE_THE_CONTROLS))
    with tempfile.TemporaryDirectory() as scratch:
        place = {"metadata": {"path": scratch}}
        NotebookClient(notebook, coalesce_streams=True, resources=place).execute()
    moving, peak, slowest = json.loads(notebook.cells[-1].outputs[-1].text)
    seconds = time.perf_counter() - start - moving
    return [path.name[:2], f"{seconds:.0f} s", f"{peak} MB", ", ".join(slowest)]


def lessons(rounds: int) -> None:
    """Each runs once, in a fresh kernel that may use all cores."""
    header = ["Lesson", "Time", "Memory", "Each widget's slowest redraw"]
    print_table(header, map(_lesson, lesson_paths()))


def _define(name: str, text: str) -> Answer:
    """Run a cell, whose source can be looked up afterwards as in a notebook."""
    linecache.cache["<cell>"] = len(text), None, text.splitlines(keepends=True), "<cell>"
    scope = {"__name__": "__main__", "np": np}
    scope |= {module: getattr(coursepkg, module) for module in MODULES}
    with warnings.catch_warnings(action="ignore"):
        exec(compile(text, "<cell>", "exec"), scope)
    return scope[name]


def checks(rounds: int) -> None:
    """Check each solution as a notebook would hold it, and copies with one edit each."""
    times: dict[str, list[tuple[float, str]]] = {"right": [], "wrong": []}
    for name, exercise in bank.get_exercises().items():
        if exercise.kind == "project":  # its check trains a network
            continue
        source = get_notebook_source(exercise.solution)
        mutants = [text for *_, text in generate_variants(source, list_common_edits, ast.unparse)]
        for text in [source, *mutants[:: 1 + len(mutants) // rounds]]:
            answer, start = _define(name, text), time.perf_counter()
            kind = "right" if check(answer).passed else "wrong"
            times[kind].append((time.perf_counter() - start, name))
    rows = []
    for kind, pairs in times.items():
        seconds, (worst, name) = [pair[0] for pair in pairs], max(pairs)
        median, slow = statistics.median(seconds), sum(value > 0.2 for value in seconds)
        rows.append([kind, len(pairs), f"{1000 * median:.0f} ms", slow, f"{worst:.2f} s ({name})"])
    print_table(["Answers", "Checks", "Median", "Over 0.2 s", "Slowest"], rows)


def commands(rounds: int) -> None:
    lines = [
        "--help",
        "start course --copy-only",
        "solutions --out solved",
        "progress solved",
        "release 01 03 --out hw",
        "slides --out slides",
        "book --out book",
    ]
    with tempfile.TemporaryDirectory() as scratch:

        def python(*arguments: str) -> float:
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, *arguments], cwd=scratch, check=True, capture_output=True
            )
            return time.perf_counter() - start

        importing = race({"nn": partial(python, "-c", "from coursepkg import nn")}, rounds, 0)
        seconds = {"from coursepkg import nn": importing["nn"]}
        seconds |= {f"coursepkg {line}": python("-m", "coursepkg", *line.split()) for line in lines}
    print_table(["Command", "Time"], [[f"`{k}`", f"{v:.2f} s"] for k, v in seconds.items()])
