"""Each student's result, stored as soon as it is known, so that an interrupted run can go on."""

import contextlib
import copy
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from coursepkg import files
from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.grading.assignment import Assignment
from coursepkg.teaching.grading.marking import Mark
from coursepkg.teaching.grading.submissions import Student, normalize_name

FORMAT = 1


@dataclass(frozen=True)
class Record:
    """What the grader found, before points, written marks and overrides are applied.

    `fingerprint` identifies the notebook and the settings. An empty one matches nothing.
    """

    student: Student
    fingerprint: str = ""
    problem: str = ""  # the status of a submission that could not be graded
    detail: str = ""
    marks: dict[str, Mark] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)
    other_text: str = ""  # added by the student, but under no question
    content_digest: str = ""  # of the submitted files; release 0.1.0 stored none
    version: str = ""
    settings_digest: str = ""  # of the assignment as it was when this was marked
    deliveries: list[str] = field(default_factory=list)  # digests of each submission so far

    def get_version(self) -> str:
        """Return what identifies the submission for which an override is given."""
        return self.version or files.compute_digest(
            self.content_digest or self.fingerprint + self.detail
        )


class Records:
    """The records in a results directory. They are read one at a time, to keep memory flat."""

    def __init__(self, out: Path, assignment: Assignment) -> None:
        self.directory = out / ".records"
        stamp, expected = self.directory / "assignment", f"format {FORMAT}: {assignment.name}"
        if stamp.exists():
            if (found := stamp.read_text()) != expected:
                raise GradingError(f"{out} holds other results ({found}). Choose another --out.")
        elif out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
            raise GradingError(f"{out} already holds other files. Choose another --out.")
        files.write_atomically(stamp, [expected])
        stored = (_read_record(path).student for path in self.directory.glob("*.json"))
        self._students = {normalize_name(student.label): student for student in stored}
        self._labels = {student.identity: student.label for student in self._students.values()}

    def resolve_student(self, student: Student) -> Student:
        """Keep the label under which a student is stored, even if their name has changed."""
        if normalize_name(student.label) in self._students:
            return student
        return copy.replace(student, label=self._labels.get(student.identity, student.label))

    def _get_path(self, student: Student) -> Path:
        return self.directory / f"{files.compute_digest(normalize_name(student.label))[:24]}.json"

    def put(self, record: Record) -> None:
        files.write_atomically(self._get_path(record.student), [json.dumps(asdict(record))])
        self._students[normalize_name(record.student.label)] = record.student

    def get(self, student: Student) -> Record | None:
        return _read_record(path) if (path := self._get_path(student)).exists() else None

    def read_exports(self) -> dict[str, list[float]]:
        """Return the marks that earlier runs put into a gradebook, by the student's label."""
        path = self.directory / "exports"
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def write_exports(self, exports: dict[str, list[float]]) -> None:
        files.write_atomically(self.directory / "exports", [json.dumps(exports)])

    @contextlib.contextmanager
    def protect_edits(self, path: Path) -> Iterator[Path | None]:
        """Let a report be rewritten. If someone has edited it, yield a copy made first."""
        backup = None
        if path.exists():
            found = files.compute_digest(content := path.read_bytes())
            if not (self.directory / f"{found}.written").exists():
                backup = path.with_stem(f"{path.stem}-edited-{found[:6]}")
                backup.write_bytes(content)
        try:
            yield backup
        finally:
            if path.exists() and (not backup or path.read_bytes() != content):
                (self.directory / f"{files.compute_digest(path.read_bytes())}.written").touch()

    def list_students(self) -> list[Student]:
        return [self._students[label] for label in sorted(self._students)]

    def read_all(self, students: list[Student]) -> Iterator[Record]:
        return filter(None, map(self.get, students))


def _read_record(path: Path) -> Record:
    try:
        data = json.loads(path.read_bytes())
        marks = {name: Mark(**mark) for name, mark in data["marks"].items()}
        return Record(**data | {"student": Student(**data["student"]), "marks": marks})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise GradingError(
            f"The stored result {path} cannot be read ({error!r}). Restore it from a backup, or "
            "delete it and grade that student's submission again."
        ) from error
