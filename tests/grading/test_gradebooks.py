"""The platforms' names for submissions, and their gradebooks."""

import zipfile

import pytest
from classroom import write_submissions

from coursepkg.exercises.saved.cells import MAX_BYTES, InvalidNotebookError
from coursepkg.teaching.grading import GradingError, submissions
from coursepkg.teaching.grading.assignment import Assignment
from coursepkg.teaching.grading.gradebook import Gradebook
from coursepkg.teaching.grading.notebook import read_cells
from coursepkg.teaching.grading.submissions import Student

HW = Assignment("hw1", "seed", {}, {}, {"a": 10})
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,hw1 (71),hw10 (72),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,10.00,5.00,(read only)
"Núñez, Ana",11,007,ana@example.edu,A,{},4.50,90.00
"Bo, Li",12,008,li,A,EX,,
"Cy, Di",13,009,di,A,,,
"""
CANVAS_UPLOAD = """\
Student,ID,SIS User ID,SIS Login ID,Section,hw1 (71)
,,,,,Manual Posting
    Points Possible,,,,,10.00
"Núñez, Ana",11,007,ana@example.edu,A,{}
"Bo, Li",12,008,li,A,EX
"Cy, Di",13,009,di,A,
"""
MOODLE = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Last modified (grade)"
"Participant 5","Ana Núñez",a@example.edu,"Submitted, late",{},10.00,-
"Participant 6","Ana Núñez",b@example.edu,"No submission",,10.00,-
"""
EXPORT = "First name,Last name,ID number,Assignment: hw1 (Real)\nAna,Núñez,,{}\nLi,Bo,,1.00\n"
ANA = Student("nunezana_11", "canvas", "11")
ANA_ON_MOODLE = Student("Ana Núñez_5", "moodle", "5")


def fill_gradebook(directory, content, totals, **options):
    (directory / "in.csv").write_bytes(content)
    left = Gradebook(directory / "in.csv", HW, **options).fill(totals, directory / "out.csv", {})
    return (directory / "out.csv").read_bytes(), left


RESAVED = {
    "as exported": lambda text: text.encode(),
    "Excel, UTF-8": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel, Germany": lambda text: text.replace(",", ";").replace(".", ",").encode("cp1252"),
    "numbers formatted": lambda text: text.replace(",11,007,", ",11.00,7.00,").encode(),
    "tabs and a title": lambda text: ("Marks\n\n" + text.replace(",", "\t").strip()).encode(),
}


@pytest.mark.parametrize("save", RESAVED.values(), ids=RESAVED)
@pytest.mark.parametrize(
    ("book", "student"), [(CANVAS, ANA), (CANVAS, Student("7")), (MOODLE, ANA_ON_MOODLE)]
)
def test_only_mark_changes(tmp_path, save, book, student):
    expected = save((CANVAS_UPLOAD if book is CANVAS else book).format("7.5"))
    assert fill_gradebook(tmp_path, save(book.format("")), {student: 7.5})[0] == expected


def test_moodles_grade_export_is_matched_by_name(tmp_path):
    content, _ = fill_gradebook(tmp_path, EXPORT.format("-").encode(), {ANA_ON_MOODLE: 7.5})
    assert content.decode() == EXPORT.format("7.5")


def test_whoever_is_left_out_is_listed(tmp_path):
    totals = {ANA: None, Student("li"): 3, Student("eve_7", "canvas", "7"): 1}
    content, left = fill_gradebook(tmp_path, CANVAS.format("").encode(), totals)
    assert content.decode() == CANVAS_UPLOAD.format("")
    assert left == [
        "nunezana_11: no final mark yet",
        "li: left as EX, not 3",
        "eve_7: not in the gradebook",
        "Cy, Di: no submission",
    ]
    _, left = fill_gradebook(tmp_path, MOODLE.format("").encode(), {Student("Ana Núñez"): 1})
    assert left == ["Ana Núñez: no row is theirs alone"]


def test_gradebook_that_does_not_fit_is_refused(tmp_path):
    book = CANVAS.format("").encode()
    for content, column, message in [
        (book, "hw2", "--column"),
        (book, "hw10", "--scale"),
        (b"PK\x03\x04", None, "not a gradebook"),
    ]:
        with pytest.raises(GradingError, match=message):
            fill_gradebook(tmp_path, content, {}, column=column)
    book = book.replace(b"4.50", b"")
    assert b"A,4\n" in fill_gradebook(tmp_path, book, {ANA: 8}, column="hw10", scale=True)[0]


FILES = {
    "nunezana_LATE_11_901_hw1_2_3_final.ipynb": b"1",
    "nunezana_LATE_11_902_notes.pdf": b"",
    "Li Bo_6_assignsubmission_file/hw_1_2_x.ipynb": b"2",
    "Li Bo_6_assignsubmission_file/.ipynb_checkpoints/old.ipynb": b"",
    "mary_jane.ipynb": b"3",
    "zed/hw1.ipynb": b"4",
    "__MACOSX/._zed": b"",
}


@pytest.mark.parametrize("prefix", [None, "", "download/", "../../"])
def test_students_are_found_in_directories_and_zips(tmp_path, prefix):
    source = tmp_path / "in"
    if prefix is None:
        write_submissions(source, FILES)
    else:
        with zipfile.ZipFile(source, "w") as archive:
            for name, content in FILES.items():
                archive.writestr(prefix + name, content)
    with submissions.find_submissions(source) as found:
        assert {each.student: each.read() for each in found} == {
            Student("nunezana_11", "canvas", "11", late=True): b"1",
            Student("Li Bo_6", "moodle", "6"): b"2",
            Student("mary_jane"): b"3",
            Student("zed"): b"4",
        }
    assert [*tmp_path.iterdir()] == [source]


def test_zip_is_read_only_up_to_limit(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.ipynb", bytes(2 * MAX_BYTES))
        archive.writestr("b.ipynb", b"{}", zipfile.ZIP_BZIP2)
    with submissions.find_submissions(tmp_path / "in.zip") as (large, unusual):
        assert len(large.read()) == MAX_BYTES + 1
        with pytest.raises(InvalidNotebookError, match="too large"):
            read_cells(large.read())
        with pytest.raises(InvalidNotebookError, match="unreadable"):
            unusual.read()


@pytest.mark.parametrize(
    ("paths", "labels"),
    [
        (["alice/hw_2027_01_06.ipynb", "bob/hw_2027_1_5.ipynb"], ["alice", "bob"]),
        (["alice/hw_1_2_a.ipynb", "bob/hw_1_2_a.ipynb"], ["alice", "bob"]),
        (["a_2027_10_11.ipynb", "b_6_1_2027.ipynb"], ["a_2027_10_11", "b_6_1_2027"]),
        (
            ["a_20270106_1200_x.ipynb", "b_20270106_1300_x.ipynb"],
            ["a_20270106_1200_x", "b_20270106_1300_x"],
        ),
        (["anon_aB3xz_7_hw.ipynb", "LATE_anon_12345_8_hw.ipynb"], ["anon_12345", "anon_aB3xz"]),
        (["all/li_5_text.html", "all/o_neil_LATE_6_link.html"], ["li_5", "o_neil_6"]),
        (
            [
                "Li Bo_6_assignsubmission_file_hw.ipynb",
                "Li Bo_6_assignsubmission_onlinetext_a.html",
            ],
            ["Li Bo_6"],
        ),
        (["Default group_assignsubmission_file/hw.ipynb"], ["Default group"]),
    ],
)
def test_naming_schemes(tmp_path, paths, labels):
    with submissions.find_submissions(
        write_submissions(tmp_path, dict.fromkeys(paths, b""))
    ) as found:
        assert [submission.student.label for submission in found] == labels


def test_teams_mark_goes_to_its_members(tmp_path):
    book = (
        "Identifier,Full name,Group,Grade\nParticipant 4,Bo Li,Blue,{}\nParticipant "
        "5,A,Team_Red,{}\nParticipant 6,B,Team_Red,{}\n"
    )
    totals = {Student("Team Red_4", "moodle", "4"): 7}
    content, _ = fill_gradebook(tmp_path, book.format("", "", "").encode(), totals)
    assert content.decode() == book.format("", 7, 7)
    book = b"Identifier,Full name,Grade\nParticipant 4,Bo Li,\n"
    assert fill_gradebook(tmp_path, book, totals)[0] == book


def test_worksheet_in_legacy_encoding_is_matched_by_number(tmp_path):
    book = "Identifier,Full name,Grade\nParticipant 9,José Ñ,{}\n"
    totals = {Student("José Ñ_9", "moodle", "9"): 7}
    assert fill_gradebook(tmp_path, book.format("").encode("cp1252"), totals)[0] == book.format(
        7
    ).encode("cp1252")
