"""Filling final marks into the CSV that Canvas or Moodle exported."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, MutableMapping
from pathlib import Path

from coursepkg.teaching.grading import GradingError
from coursepkg.teaching.grading.assignment import Assignment
from coursepkg.teaching.grading.csv_table import CsvTable, Row, format_points, parse_number
from coursepkg.teaching.grading.submissions import Student, normalize_name

_NAME_PARTS = ("first name", "last name", "surname", "firstname", "lastname")
_LOGINS = ("id", "sis user id", "sis login id", "id number", "username", "email address")
_CANVAS_IDENTITY = (*_NAME_PARTS, *_LOGINS, "student", "integration id", "root account", "section")
_NO_MARK = ("", "-")


def _is_header(names: list[str]) -> bool:
    return len(names) > 1 and not {*_LOGINS, "identifier"}.isdisjoint(names)


class Gradebook:
    """Opening it finds the assignment's column, so that a wrong file is refused before grading."""

    def __init__(
        self, path: Path, assignment: Assignment, column: str | None = None, *, scale: bool = False
    ) -> None:
        expected = "a gradebook from Canvas (with a column ID) or Moodle (Identifier or ID number)"
        self.table = CsvTable(path, _is_header, expected)
        rows = self.table.rows
        possible = [
            row for row in rows if ["points", "possible"] in map(_split_words, row.values())
        ]
        self.students = [row for row in rows if row not in possible and self._list_keys(row)]
        self.column = self._find_column(column, assignment.name)

        stated = [row[self.column] for row in possible]
        stated += [self._get_cell(row, "maximum grade") for row in self.students[:1]]
        maximum = next(filter(None, map(parse_number, stated)), None)
        self.factor = 1.0
        if maximum and assignment.max_score and abs(maximum - assignment.max_score) > 0.005:
            if not scale:
                raise GradingError(
                    f"The assignment has {assignment.max_score:g} points, but "
                    f"{maximum:g} in {path}. "
                    "Make them agree, or add --scale."
                )
            self.factor = maximum / assignment.max_score
        elif scale and not maximum:
            raise GradingError(f"{path} states no maximum for --scale to use.")
        decimals = [
            m[1] for r in rows for v in r.values() if (m := re.fullmatch(r"\d+([.,])\d+", v))
        ]
        self.decimal = decimals[0] if decimals else "," if self.table.separator == ";" else "."

    def _find_column(self, given: str | None, assignment: str) -> int:
        names = self.table.names
        expected = " ".join((given or ("grade" if "identifier" in names else assignment)).split())
        title = re.compile(rf"(assignment: )?{re.escape(expected.casefold())}( \((\d+|real)\))?")
        found = [index for index, name in enumerate(names) if title.fullmatch(name)]
        if len(found) != 1:
            raise GradingError(
                f"{self.table.path} has {len(found) or 'no'} columns called "
                f"{expected!r}. Choose one "
                f"with --column: {', '.join(map(repr, self.table.header.values()))}."
            )
        return found[0]

    def _get_cell(self, row: Row, name: str) -> str:
        return row[self.table.names.index(name)] if name in self.table.names else ""

    def _get_name(self, row: Row) -> str:
        parts = " ".join(filter(None, (self._get_cell(row, part) for part in _NAME_PARTS)))
        return self._get_cell(row, "student") or self._get_cell(row, "full name") or parts

    def _list_keys(self, row: Row) -> set[tuple[str, str]]:
        """Return each (platform, key) under which a submission may belong to this row."""
        logins = [self._get_cell(row, name) for name in _LOGINS]
        plain = [*logins, *(login.partition("@")[0] for login in logins), self._get_name(row)]
        keys = {("", text) for text in plain} | {("canvas", self._get_cell(row, "id"))}
        keys.add(("moodle", re.sub(r"\D", "", self._get_cell(row, "identifier"))))
        keys.add(("team", " ".join(_split_words(self._get_cell(row, "group")))))
        return {(platform, normalize_name(text)) for platform, text in keys if text}

    @property
    def is_worksheet(self) -> bool:
        return "identifier" in self.table.names

    def _find_rows(
        self, student: Student, index: Mapping[tuple[str, str], list[Row]]
    ) -> tuple[list[Row], bool]:
        """Return the rows that may be a student's, and whether they are a team's."""
        if student.platform != "moodle":
            return index[student.platform, normalize_name(student.id or student.label)], False
        name = student.label.removesuffix(f"_{student.id}")
        if team := index["team", " ".join(_split_words(name))]:
            return team, True
        if not self.is_worksheet:  # only worksheets have the number
            return index["", normalize_name(name)], False
        # A team's number can equal a participant's. With blind marking, rows have no names.
        rows = index["moodle", student.id]
        return [
            r
            for r in rows
            if not self._get_name(r) or _list_name_keys(self._get_name(r)) & _list_name_keys(name)
        ], False

    def fill(
        self,
        totals: Mapping[Student, float | None],
        out: Path,
        exports: MutableMapping[str, list[float]],
    ) -> list[str]:
        """Write the filled copy. Return a line on each student whose mark is not in it.

        A different mark is replaced only if it is in `exports`, which gains those written now.
        """
        index: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in self.students:
            for found in self._list_keys(row):
                index[found].append(row)
        matches = {student: self._find_rows(student, index) for student in totals}
        claims = Counter(row for rows, _ in matches.values() for row in rows)
        omissions = []
        for student, (rows, is_team) in matches.items():
            if not rows:
                omissions.append(f"{student.label}: not in the gradebook")
            elif (len(rows) > 1 and not is_team) or any(claims[row] > 1 for row in rows):
                omissions.append(f"{student.label}: no row is theirs alone")
            elif (total := totals[student]) is None:
                omissions.append(f"{student.label}: no final mark yet")
            else:
                text = format_points(total * self.factor)
                own_marks = exports[student.label] = sorted(
                    {*exports.get(student.label, ()), float(text)}
                )
                for row in rows:
                    if row[self.column] in _NO_MARK or parse_number(row[self.column]) in own_marks:
                        row[self.column] = text.replace(".", self.decimal)
                    else:
                        omissions.append(f"{student.label}: left as {row[self.column]}, not {text}")
        absent = [row for row in self.students if row not in claims]
        omissions += [
            f"{self._get_name(row) or f'row {row.number}'}: no submission" for row in absent
        ]
        if "id" in self.table.names:  # Canvas would import other, outdated marks
            identity = [i for i, name in enumerate(self.table.names) if name in _CANVAS_IDENTITY]
            self.table.keep_columns([*identity, self.column])
        self.table.save(out)
        return omissions


def _split_words(name: str) -> list[str]:
    """Drop the punctuation, which Moodle changes in file names."""
    return re.findall(r"[^\W_]+", re.sub("['`]", "", normalize_name(name)))


def _list_name_keys(name: str) -> set[str]:
    """Return a name's words, and their ASCII letters, which survive a wrong encoding."""
    ascii_name = unicodedata.normalize("NFC", name).encode("ascii", "ignore").decode()
    return {*_split_words(name), *_split_words(ascii_name)}
