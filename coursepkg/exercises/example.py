"""Showing a failing case: its inputs, and the actual and expected results."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from coursepkg.exercises.exercise import Exercise
from coursepkg.exercises.judge import Trial


def format_example(exercise: Exercise, trial: Trial) -> str:
    """Return the case as an indented Markdown block, in which nothing can act as markup."""
    lines = _format_assignments(trial.case.inputs.items())
    if trial.case.style == "integer":
        lines.append("# theta has an integer dtype")
    if exercise.setup:
        lines.append(f"# {exercise.setup}")
    lines.append("")
    names = [name.strip("`") for name in exercise.get_result_names(trial.case.group)]
    if trial.actual.values:
        labels = ["you returned"] if names == ["result"] else [f"your {name}" for name in names]
        lines += _format_assignments(zip(labels, trial.actual.values, strict=True), ": ")
    if exercise.judge is None:
        labels = ["expected    "] if names == ["result"] else [f"expected {name}" for name in names]
        lines += _format_assignments(zip(labels, trial.expected, strict=True), ": ")
    if trial.actual.printed.strip():
        lines += ["", "you printed:", trial.actual.printed.rstrip()]
    return textwrap.indent("\n".join(lines).strip(), "    ")


def _format_assignments(pairs: Iterable[tuple[str, Any]], separator: str = " = ") -> list[str]:
    return [
        f"rng = np.random.default_rng({value})"
        if name == "rng"
        else name + separator + _format_array(value, name + separator)
        for name, value in pairs
    ]


def _format_array(value: Any, prefix: str) -> str:
    return np.array2string(
        np.asarray(value),
        separator=", ",
        prefix=prefix,
        threshold=60,
        formatter={"float_kind": lambda number: f"{number + 0.0:.7g}"},
    )
