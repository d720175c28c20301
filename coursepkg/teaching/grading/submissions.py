"""Finding each student's notebook in a directory or a zip. Nothing is unpacked or changed."""

import contextlib
import functools
import re
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from coursepkg.exercises.saved.cells import MAX_BYTES, InvalidNotebookError
from coursepkg.files import compute_digest
from coursepkg.teaching.grading import GradingError

MAX_FILES = 50_000
_READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)
# Moodle: `name_number`, where the number is a participant's or a team's. The default team has none.
_MOODLE = re.compile(r"(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission_")
# Canvas: `name[_LATE]_id` or `[LATE_]anon_id`, then an attachment's id, a text entry or a link.
_CANVAS = re.compile(
    r"((?P<late>LATE_)?(?P<anonymous>anon_[A-Za-z0-9]+)|(?P<name>.*?)(?P<named_late>_LATE|_late)?_(?P<id>[1-9]\d*))"
    r"_([1-9]\d*_.|(text|link)\.html)"
)
_DATE = re.compile(r"_(20\d\d_1?\d_\d\d?|\d\d?_\d\d?_20\d\d)(?!\d)")

Opener = Callable[[], IO[bytes]]
Entry = tuple[Sequence[str], Opener]  # a file's path, in parts


@dataclass(frozen=True)
class Student:
    """`label` names the student in the results. `id` is the platform's number, if it gave one."""

    label: str
    platform: str = ""
    id: str = ""
    late: bool = False

    @property
    def identity(self) -> tuple[str, str]:
        """What stays the same when a platform changes the student's name."""
        return self.platform, self.id or normalize_name(self.label)


def normalize_name(label: str) -> str:
    """Return what is left of a name whichever system or spreadsheet it has been through."""
    text = unicodedata.normalize("NFC", label).strip().lstrip("'").strip().casefold()
    text = re.sub(r"'(?=[=+@-])", "", text)  # added to keep it from being a formula
    number = re.fullmatch(r"0*(\d+)([.,]0+)?", text)
    return number[1] if number else text


@dataclass
class Submission:
    student: Student
    files: list[tuple[str, Opener]] = field(default_factory=list)

    def compute_digest(self) -> str:
        """Return a digest of the names and contents of all the files."""
        digests = []
        for name, open_file in self.files:
            digests.append(name)
            with contextlib.suppress(*_READ_ERRORS), open_file() as file:
                digests.append(compute_digest(file.read(MAX_BYTES + 1)))
        return compute_digest(*digests)

    def read(self) -> bytes:
        """Return the student's one notebook, reading at most a byte more than is allowed."""
        notebooks = [file for file in self.files if file[0].lower().endswith(".ipynb")]
        names = ", ".join(name for name, _ in (notebooks or self.files)[:5])
        if not notebooks:
            raise InvalidNotebookError(
                "not a notebook", f"No .ipynb file was handed in, only: {names}."
            )
        if len(notebooks) > 1:
            raise InvalidNotebookError(
                "several files", f"More than one notebook was handed in: {names}."
            )
        try:
            with notebooks[0][1]() as file:
                return file.read(MAX_BYTES + 1)
        except _READ_ERRORS:
            reason = "It is a link, or is locked, damaged or compressed in an unusual way."
            raise InvalidNotebookError("unreadable", f"{names} cannot be read. {reason}") from None


@contextlib.contextmanager
def find_submissions(source: Path) -> Iterator[list[Submission]]:
    """Yield the submissions in a directory, a zip or a single notebook, in order of name."""
    if source.is_dir():
        paths = (path for path in source.rglob("*") if path.is_symlink() or not path.is_dir())
        yield _group_by_student([_make_disk_entry(path, source) for path in paths], source)
    elif source.suffix.lower() == ".ipynb" and source.exists():
        yield _group_by_student([_make_disk_entry(source, source.parent)], source)
    else:
        try:
            archive = zipfile.ZipFile(source)
        except zipfile.BadZipFile, NotImplementedError, UnicodeError:
            raise GradingError(f"{source} is not a directory or a readable zip.") from None
        with archive:
            yield _group_by_student(_list_zip_entries(archive), source)


def _make_disk_entry(path: Path, root: Path) -> Entry:
    def open_file() -> IO[bytes]:
        if path.is_symlink() or not path.is_file():
            raise OSError("a link could lead to someone else's work")
        return path.open("rb")

    return path.relative_to(root).parts, open_file


def _list_zip_entries(archive: zipfile.ZipFile) -> list[Entry]:
    def open_file(member: zipfile.ZipInfo) -> IO[bytes]:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise OSError("zipfile puts no limit on what the other methods expand to")
        return archive.open(member)

    entries: list[Entry] = []
    for member in archive.infolist():
        parts = [part for part in re.split(r"[/\\]", member.filename) if part.strip(".")]
        if parts and not member.filename.endswith(("/", "\\")) and not _is_ignored_file(parts):
            entries.append((parts, functools.partial(open_file, member)))
    tops = {parts[0] if len(parts) > 1 else "" for parts, _ in entries}
    if len(tops) == 1 and (top := tops.pop()) and not _MOODLE.match(top):
        return [(parts[1:], open_file) for parts, open_file in entries]  # a directory, zipped whole
    return entries


def _is_ignored_file(parts: Sequence[str]) -> bool:
    return any(p.startswith(".") or p in ("__MACOSX", "Thumbs.db", "desktop.ini") for p in parts)


def _group_by_student(entries: list[Entry], source: Path) -> list[Submission]:
    if len(entries) > MAX_FILES:
        raise GradingError(f"{source} holds more than {MAX_FILES:,} files.")
    files = [
        (tuple(part.encode(errors="replace").decode() for part in parts), open_file)
        for parts, open_file in sorted(entries, key=lambda entry: tuple(entry[0]))
        if not _is_ignored_file(parts)
    ]
    canvas_students = _identify_canvas_students([parts for parts, _ in files])
    found: dict[tuple[str, str], Submission] = {}
    for parts, open_file in files:
        student = (
            _identify_moodle_student(parts)
            or canvas_students.get(parts)
            or _identify_by_name(parts)
        )
        found.setdefault(student.identity, Submission(student)).files.append((parts[-1], open_file))
    if not found:
        raise GradingError(f"{source} holds no submissions.")
    return sorted(found.values(), key=lambda submission: normalize_name(submission.student.label))


def _identify_moodle_student(parts: Sequence[str]) -> Student | None:
    if match := next(filter(None, map(_MOODLE.match, parts)), None):
        return Student(
            "_".join(filter(None, match.group("name", "id"))), "moodle", match["id"] or ""
        )
    return None


def _identify_canvas_students(paths: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], Student]:
    """Tell Canvas's names from those that students chose, which can look the same.

    Canvas puts every student's files into one directory, and gives no two names the same id.
    """
    students, labels, ids = {}, defaultdict(set), defaultdict(set)
    for parts in paths:
        match = _CANVAS.match(parts[-1])
        if match and not (match["id"] and _DATE.match(parts[-1], match.start("id") - 1)):
            student_id = match["anonymous"] or match["id"]
            label = match["anonymous"] or f"{match['name']}_{student_id}"
            students[parts] = Student(
                label, "canvas", student_id, bool(match["late"] or match["named_late"])
            )
            labels[student_id].add(normalize_name(label))
            ids[parts[:-1]].add(student_id)
    is_one_directory = len({parts[:-1] for parts in paths}) == 1
    return {
        parts: student
        for parts, student in students.items()
        if len(labels[student.id]) == 1
        and (len(parts) == 1 or is_one_directory or len(ids[parts[:-1]]) > 1)
    }


def _identify_by_name(parts: Sequence[str]) -> Student:
    if len(parts) > 1:
        return Student(parts[0])
    return Student(re.sub(r"(?<=\S)( ?\(\d+\)|-Copy\d+)$", "", PurePosixPath(parts[0]).stem))
