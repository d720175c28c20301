"""A student's points: the grader's record, weighed by the assignment, under the instructor's."""

from collections.abc import Callable
from dataclasses import dataclass

from coursepkg.exercises.saved.program import BLANK
from coursepkg.teaching.grading.assignment import Assignment
from coursepkg.teaching.grading.attempts import CALLS_SOLUTION
from coursepkg.teaching.grading.manual import REVIEW_NOTES, TOTAL, Entry
from coursepkg.teaching.grading.marking import Mark
from coursepkg.teaching.grading.records import Record

GRADED, REVIEW, UNMARKED, NO_ANSWERS = "graded", "review", "awaiting marks", "no answers"


@dataclass(frozen=True)
class Score:
    """`total` is None, not 0, for a submission that could not be graded."""

    record: Record
    status: str
    total: float | None
    points: dict[str, float | None]
    entries: dict[str, Entry]
    notes: list[str]

    @property
    def is_final(self) -> bool:
        # Release 0.1.0 did not tell another assignment's notebook from a blank one.
        return self.status == GRADED or (
            self.status == NO_ANSWERS and bool(self.record.content_digest)
        )


def compute_score(
    assignment: Assignment,
    record: Record,
    manual: Callable[[str, str], Entry] = lambda student, item: Entry(),
    *,
    is_outdated: bool = False,
) -> Score:
    entries = {item: manual(record.student.label, item) for item in [*assignment.points, TOTAL]}
    manual_items = {item for item, entry in entries.items() if entry.points is not None}
    points: dict[str, float | None] = {}
    for item, maximum in assignment.points.items():
        earned = maximum * record.marks[item].fraction if item in record.marks else None
        points[item] = entries[item].points if item in manual_items else earned
    total = entries[TOTAL].points
    if total is None and (manual_items or not record.problem):
        total = sum(filter(None, points.values()))

    review_reasons = [
        f"{name} {reason}"
        for name, mark in record.marks.items()
        if name not in manual_items
        and assignment.points.get(name)
        and (reason := _get_review_reason(mark))
    ]
    review_reasons += [
        f"{item}: {entries[item].note}"
        for item in sorted(manual_items)
        if entries[item].note in REVIEW_NOTES
    ]
    review_reasons += ["marked before the assignment changed; grade its files again"] * is_outdated
    texts = [record.other_text, *record.written.values()]
    is_attempted = any(texts) or any(mark.cause != BLANK for mark in record.marks.values())
    if TOTAL in manual_items:
        status = REVIEW if entries[TOTAL].note in REVIEW_NOTES else GRADED
    elif record.problem:
        status = record.problem
    elif review_reasons:
        status = REVIEW
    elif not is_attempted and not manual_items:
        status = NO_ANSWERS
    else:
        is_unmarked = any(
            maximum and points[item] is None for item, maximum in assignment.points.items()
        )
        status = UNMARKED if is_unmarked else GRADED
    overrides = [
        f"{item} overridden" for item in sorted(manual_items - assignment.questions.keys())
    ]
    notes = [record.detail, "late" * record.student.late, *review_reasons, *overrides]
    return Score(record, status, total, points, entries, list(filter(None, notes)))


def _get_review_reason(mark: Mark) -> str:
    if mark.cause == CALLS_SOLUTION:
        return "calls the package's solution"
    if mark.environment_error:
        return (
            f"failed with {mark.environment_error}, which the grader's environment may have caused"
        )
    return "crashed or exceeded a limit" if mark.stopped else ""
