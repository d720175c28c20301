"""`assignment.toml`: what is graded, for how many points, and on which hidden inputs."""

import json
import math
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coursepkg.exercises import bank
from coursepkg.exercises.exercise import Exercise
from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.grading.private import load_private

FORMAT = 1
SETTINGS, PRIVATE = "assignment.toml", "private.py"


@dataclass(frozen=True)
class Question:
    prompt: str
    rubric: str


@dataclass(frozen=True)
class Assignment:
    """`points` has an entry for each exercise and each written question, under its name."""

    name: str
    seed: str
    exercises: dict[str, Exercise]
    questions: dict[str, Question]
    points: dict[str, float]
    seconds: float = 10
    memory_mb: int = 1024

    @property
    def max_score(self) -> float:
        return sum(self.points.values())


def format_toml(assignment: Assignment) -> Iterator[str]:
    """Yield the lines of the file, with comments for whoever edits it."""
    yield "# Keep this file from students: its seed decides the hidden inputs."
    yield f"format = {FORMAT}"
    yield f"name = {_quote_string(assignment.name)}"
    yield f"seed = {_quote_string(assignment.seed)}"
    yield f"seconds = {assignment.seconds:g}  # for one answer on one group of cases"
    yield f"memory_mb = {assignment.memory_mb}"
    yield "\n[exercises]  # points; each group of an exercise's cases earns an equal part"
    for name in assignment.exercises:
        yield f"{name if name.isascii() else _quote_string(name)} = {assignment.points[name]:g}"
    for name, question in assignment.questions.items():
        yield f"\n[questions.{name}]"
        yield f"points = {assignment.points[name]:g}"
        yield f"prompt = {_quote_string(question.prompt)}"
        yield f"rubric = {_quote_string(question.rubric)}"


def _quote_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def load_assignment(directory: Path) -> Assignment:
    path = directory / SETTINGS
    if not path.is_file():
        raise GradingError(
            f"{directory} has no {SETTINGS}. Name the directory that `release` made."
        )
    private = load_private(directory / PRIVATE) if (directory / PRIVATE).exists() else []
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return _parse_settings(settings, {exercise.name: exercise for exercise in private})
    except KeyError as error:
        raise GradingError(f"{path}: {error} is missing.") from error
    except (ValueError, LookupError) as error:
        raise GradingError(f"{path}: {error}") from error


def _parse_settings(settings: dict[str, Any], private: dict[str, Exercise]) -> Assignment:
    if settings["format"] != FORMAT:
        raise ValueError(f"it has format {settings['format']!r}; this coursepkg reads {FORMAT}.")
    known = {"format", "name", "seed", "seconds", "memory_mb", "exercises", "questions"}
    if unknown := sorted(settings.keys() - known):
        raise ValueError(f"`{unknown[0]}` is not a setting. They are {', '.join(sorted(known))}.")
    listed = _require_table("exercises", settings["exercises"])
    written = _require_table("questions", settings.get("questions", {}))
    points = listed | {
        name: _require_table(name, entry)["points"] for name, entry in written.items()
    }
    return Assignment(
        name=str(settings["name"]),
        seed=str(settings["seed"]),
        exercises={name: private.get(name) or bank.find_exercise(name) for name in listed},
        questions={n: Question(str(q["prompt"]), str(q["rubric"])) for n, q in written.items()},
        points={name: _require_number(name, value, 0) for name, value in points.items()},
        seconds=_require_number("seconds", settings["seconds"], 0.1),
        memory_mb=int(_require_number("memory_mb", settings["memory_mb"], 128)),
    )


def _require_table(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"`{name}` must be a table, not {value!r}.")
    return value


def _require_number(name: str, value: Any, minimum: float) -> float:
    if type(value) not in (int, float) or not minimum <= value < math.inf:
        raise ValueError(f"`{name}` must be a number, at least {minimum}, not {value!r}.")
    return float(value)
