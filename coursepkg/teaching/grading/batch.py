"""Marking many submissions, on every core."""

import contextlib
import copy
import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, as_completed, wait
from pathlib import Path

from coursepkg.exercises.saved.cells import InvalidNotebookError
from coursepkg.files import compute_digest
from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.grading.assignment import Assignment, load_assignment
from coursepkg.teaching.grading.fingerprints import Fingerprints
from coursepkg.teaching.grading.marking import mark_notebook
from coursepkg.teaching.grading.notebook import extract_written_answers, list_text_lines, read_cells
from coursepkg.teaching.grading.records import Record, Records
from coursepkg.teaching.grading.sandbox.launchers import Confinement, open_launcher
from coursepkg.teaching.grading.sandbox.session import Session
from coursepkg.teaching.grading.submissions import Student, Submission


class Grader(contextlib.ExitStack):
    """Marks one notebook after another, each in a process of its own."""

    def __init__(
        self, assignment: Assignment, handout_lines: set[str], confinement: Confinement
    ) -> None:
        super().__init__()
        self.assignment, self.handout_lines = assignment, handout_lines
        launch = self.enter_context(open_launcher(confinement, assignment.memory_mb))
        self.session = Session(launch, assignment.seconds)

    def mark(self, student: Student, content: bytes) -> Record:
        assignment = self.assignment
        try:
            cells = read_cells(content)
        except InvalidNotebookError as error:
            return Record(student, "", error.status, error.detail)
        prompts = {name: question.prompt for name, question in assignment.questions.items()}
        written, other_text = extract_written_answers(cells, prompts, self.handout_lines)
        words = {word for _, source in cells for word in re.findall(r"\w+", source)}
        if words.isdisjoint(assignment.exercises) and not any(written.values()):
            detail = "It has none of this assignment's exercises."
            return Record(student, "", "other notebook", detail, other_text=other_text)
        marks = mark_notebook(self.session, cells, assignment.exercises.values(), assignment.seed)
        return Record(student, marks=marks, written=written, other_text=other_text)


def mark_all(
    directory: Path,
    assignment: Assignment,
    submissions: Iterable[Submission],
    records: Records,
    *,
    confinement: Confinement,
    jobs: int,
    regrade: bool,
) -> Iterator[Record]:
    """Yield each submission's record as it is finished.

    Unless `regrade` is set, an unchanged submission keeps its stored marks. Only answers whose
    failure the machine may have caused are marked again.
    """
    fingerprints = Fingerprints(directory, assignment)
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (directory, confinement))
    running: set[Future[Record]] = set()
    try:
        for submission in submissions:
            student = submission.student
            stored, kept_marks = records.get(student), {}
            try:
                content = submission.read()
            except InvalidNotebookError as error:
                record = Record(
                    student,
                    "",
                    error.status,
                    error.detail,
                    content_digest=submission.compute_digest(),
                )
                is_legacy_match = (
                    stored and not stored.content_digest and stored.detail == error.detail
                )
                yield _inherit_version(record, stored, bool(is_legacy_match))
                continue
            is_match = bool(stored and fingerprints.matches(stored.fingerprint, content))
            if stored and is_match and not regrade:
                kept_marks = {
                    name: mark for name, mark in stored.marks.items() if not mark.needs_review
                }
                if kept_marks == stored.marks:
                    yield copy.replace(stored, student=student)
                    continue
            record = Record(
                student,
                fingerprints.compute(content),
                marks=kept_marks,
                content_digest=compute_digest(content),
                settings_digest=fingerprints.settings_digest,
            )
            record = _inherit_version(record, stored, is_match)
            running.add(pool.submit(_mark_submission, record, content))
            if len(running) >= 2 * jobs:  # enough to keep all busy; more would only fill memory
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        yield from (future.result() for future in as_completed(running))
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit_version(record: Record, stored: Record | None, is_same_submission: bool) -> Record:
    if stored and (is_same_submission or stored.content_digest == record.content_digest):
        return copy.replace(record, version=stored.get_version())
    return record


_grader: Grader  # each worker's own


def _start_worker(directory: Path, confinement: Confinement) -> None:
    global _grader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl+C, the main process shuts the pool down
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    handouts = []
    for path in directory.glob("handout/*.ipynb"):
        with contextlib.suppress(InvalidNotebookError):
            handouts += read_cells(path.read_bytes())
    _grader = Grader(load_assignment(directory), list_text_lines(handouts), confinement)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _mark_submission(template: Record, content: bytes) -> Record:
    """Mark a notebook. `template` has its digests, and the stored marks to keep."""
    try:
        record = _grader.mark(template.student, content)
    except GradingError:
        raise
    except Exception as error:  # one notebook must not stop the batch
        _grader.session.close()
        detail = f"The grader failed with {type(error).__name__}."
        return copy.replace(template, fingerprint="", problem="error", detail=detail, marks={})
    results = {
        name: getattr(record, name) for name in ("problem", "detail", "written", "other_text")
    }
    return copy.replace(template, marks=record.marks | template.marks, **results)
