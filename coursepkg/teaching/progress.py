"""Which exercises pass in a learner's own workspace."""

import contextlib
import importlib.metadata
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from coursepkg import files
from coursepkg.exercises import bank
from coursepkg.exercises.diagnosis.exceptions import is_not_implemented
from coursepkg.exercises.exercise import Exercise
from coursepkg.exercises.kinds import Project
from coursepkg.exercises.saved.cells import InvalidNotebookError, read_bytes
from coursepkg.exercises.saved.program import BLANK
from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.grading.attempts import try_hidden_cases, try_visible_cases
from coursepkg.teaching.grading.notebook import read_cells
from coursepkg.teaching.grading.sandbox.launchers import open_learners_launcher
from coursepkg.teaching.grading.sandbox.session import ProcessStoppedError, Session
from coursepkg.teaching.lessons import LESSON_PATTERN
from coursepkg.teaching.workspace.locate import list_lessons

CACHE_DIRECTORY = ".progress"
STATUSES = ("passed", "failing", "blank")  # from best to worst


@dataclass
class Progress:
    """One lesson's exercises by name, with notes on its other copies and unreadable files."""

    notebook: str
    passed: list[str] = field(default_factory=list)
    failing: list[str] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return len(self.passed) + len(self.failing) + len(self.blank)


def measure_progress(directory: Path) -> Iterator[Progress]:
    """Try the saved answers of each lesson.

    A lesson with several copies counts once, with the best result of each exercise.
    """
    lessons = bank.group_by_lesson()
    notebooks = list_lessons(directory) or sorted(directory.glob(LESSON_PATTERN))  # solved editions
    paths = [path for path in notebooks if path.name[:2] in lessons]
    if not paths:
        raise GradingError(f"There are no lessons in {directory}. Name the one that `start` made.")
    with (
        open_learners_launcher() as launch,
        contextlib.closing(Session(launch, Exercise.timeout)) as session,
    ):
        for number, group in itertools.groupby(paths, key=lambda path: path.name[:2]):
            copies = sorted(group, key=lambda path: len(path.name))
            report = Progress(copies[0].stem, notes=[f"includes {p.name}" for p in copies[1:]])
            statuses = {exercise: ["blank"] for exercise in lessons[number]}
            for path in copies:
                try:
                    session.load(read_cells(read_bytes(path)))
                except InvalidNotebookError as error:
                    report.notes.append(f"{path.name}: {error.detail}")
                    continue
                for exercise, found in statuses.items():
                    found.append(_get_status(session, exercise, directory / CACHE_DIRECTORY))
            for exercise, found in statuses.items():
                getattr(report, min(found, key=STATUSES.index)).append(exercise.name)
            yield report


def _get_status(session: Session, exercise: Exercise, cache_directory: Path) -> str:
    """Run an answer, unless it is a project whose code is unchanged since it last finished."""
    cache_path = None
    with contextlib.suppress(ProcessStoppedError):
        if isinstance(exercise, Project) and (digest := session.prepare(exercise.name).digest):
            key = files.compute_digest(digest, importlib.metadata.version("coursepkg"))
            cache_path = cache_directory / f"{exercise.name}-{key[:16]}"
    if cache_path and cache_path.exists() and (status := cache_path.read_text()) in STATUSES:
        return status
    attempt = try_visible_cases(session, exercise)
    try_hidden_cases(session, attempt, seed="progress")
    is_blank = attempt.verdict in ("", BLANK) and all(map(is_not_implemented, attempt.trials))
    status = "passed" if attempt.is_right else "blank" if is_blank else "failing"
    if cache_path and all(trial.actual.values for trial in attempt.trials) and not attempt.verdict:
        with contextlib.suppress(OSError):  # the directory may be read-only
            files.write_atomically(cache_path, [status])
    return status
