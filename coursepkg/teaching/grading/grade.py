"""`coursepkg grade`: from a directory of submissions to a directory of results."""

import copy
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from coursepkg.teaching.grading import GradingError, submissions
from coursepkg.teaching.grading.assignment import Assignment, load_assignment
from coursepkg.teaching.grading.batch import mark_all
from coursepkg.teaching.grading.csv_table import format_points
from coursepkg.teaching.grading.fingerprints import Fingerprints
from coursepkg.teaching.grading.gradebook import Gradebook
from coursepkg.teaching.grading.manual import ManualMarks
from coursepkg.teaching.grading.records import Record, Records
from coursepkg.teaching.grading.reports import write_reports
from coursepkg.teaching.grading.sandbox.launchers import choose_confinement
from coursepkg.teaching.grading.scores import Score, compute_score


@dataclass(frozen=True)
class Summary:
    statuses: Counter[str]
    unmatched: list[str]
    backup: Path | None  # a copy of grades.csv, if someone had edited it
    changes: list[str]  # a line for each mark that differs from the stored one
    is_worksheet: bool


def grade_submissions(
    directory: Path,
    source: Path,
    out: Path,
    *,
    confined: bool = True,
    jobs: int | None = None,
    gradebook: Path | None = None,
    column: str | None = None,
    scale: bool = False,
    regrade: bool = False,
) -> Summary:
    """Grade the submissions in `source`. Students from earlier runs into `out` stay in it."""
    assignment = load_assignment(directory)
    confinement = choose_confinement(directory, source, out) if confined else "none"
    if out.resolve().is_relative_to(source.resolve()):
        raise GradingError(f"--out must lie outside {source}, which is never written to.")
    if not gradebook and (column or scale):
        raise GradingError("--column and --scale need a --gradebook.")
    book = gradebook and Gradebook(gradebook, assignment, column, scale=scale)

    with submissions.find_submissions(source) as found:
        records = Records(out, assignment)
        for submission in found:
            submission.student = records.resolve_student(submission.student)
        deliveries = {submission.student: submission.compute_digest() for submission in found}
        superseded = {
            s
            for s, digest in deliveries.items()
            if (r := records.get(s)) and digest in r.deliveries[:-1]
        }
        found = [submission for submission in found if submission.student not in superseded]
        present = {submission.student for submission in found}
        labels = [student.label for student in [*present, *records.list_students()]]
        # Marks entered since the last run belong to the submissions that are stored now.
        ManualMarks(out / "marks.csv", assignment, labels).update(
            records.read_all(records.list_students())
        )
        changes: list[str] = []
        jobs = jobs or min(os.process_cpu_count() or 1, 61)  # the most that Windows allows
        marked = mark_all(
            directory,
            assignment,
            found,
            records,
            confinement=confinement,
            jobs=jobs,
            regrade=regrade,
        )
        for record in tqdm(marked, total=len(found), unit=" notebooks", disable=None):
            stored = records.get(record.student)
            history = [*(stored.deliveries if stored else ()), deliveries[record.student]]
            if stored != (record := copy.replace(record, deliveries=list(dict.fromkeys(history)))):
                changes += _list_changes(assignment, stored, record) if stored else []
                records.put(record)

    students = records.list_students()
    settings_digest = Fingerprints(directory, assignment).settings_digest
    manual = ManualMarks(out / "marks.csv", assignment, labels)  # it may have been edited meanwhile
    manual.update(records.read_all(students))

    def scores() -> Iterator[Score]:
        for record in records.read_all(students):
            is_outdated = record.settings_digest not in ("", settings_digest)
            result = compute_score(assignment, record, manual.get_entry, is_outdated=is_outdated)
            if record.student in superseded:
                result.notes.append("the files given now were replaced by a later submission")
            if record.student not in present:
                result.notes.append("kept from an earlier run")
            yield result

    with records.protect_edits(out / "grades.csv") as backup:
        write_reports(out, assignment, scores)
    statuses: Counter[str] = Counter()
    totals = {}
    for result in scores():
        statuses[result.status] += 1
        totals[result.record.student] = result.total if result.is_final else None
    omissions = []
    if book:
        exports = records.read_exports()
        omissions = book.fill(totals, out / "gradebook.csv", exports)
        records.write_exports(exports)
    return Summary(statuses, omissions, backup, sorted(changes), bool(book and book.is_worksheet))


def _list_changes(assignment: Assignment, stored: Record, record: Record) -> Iterator[str]:
    before, after = (compute_score(assignment, each).points for each in (stored, record))
    for name in assignment.exercises:
        if before[name] != after[name]:
            old, new = (format_points(points[name]) or "none" for points in (before, after))
            yield f"{record.student.label}: {name} from {old} to {new}"
