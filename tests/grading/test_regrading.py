"""Second runs of `grade`: nothing is lost, or changed without being listed."""

import csv
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from classroom import (
    MEANS,
    edit,
    make_means_source,
    needs_confinement,
    read_grades,
    run,
    write_submissions,
)

from coursepkg.teaching.grading import GradingError, gradescope
from coursepkg.teaching.grading.sandbox import confine

pytestmark = needs_confinement
GRADE = ("grade", "hw", "in", "--out", "out", "--jobs", 1)
OUT, FILE, WRONG = Path("out"), "diaz_11_500_hw.ipynb", "def column_means(X): return X.sum(0)"


@pytest.fixture(autouse=True)
def assignment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("release", "column_means", "--out", "hw")


def grade_notebook(cells, *options, name=FILE):
    for path in Path("in").glob("*"):
        path.unlink()
    write_submissions(Path("in"), {name: cells})
    return run(*GRADE, *options)


def get_result():
    ((label, row),) = read_grades(OUT).items()
    return label, row["status"], row["score"]


def export_mark(cells, existing=""):
    Path("canvas.csv").write_text(f"Student,ID,Section,hw (1)\nDiaz,11,A,{existing}\n")
    output = grade_notebook(cells, "--gradebook", "canvas.csv")
    return (OUT / "gradebook.csv").read_text().splitlines()[1].split(",")[3], output


@pytest.mark.parametrize("item", ["total", "column_means"])
def test_override_belongs_to_its_submission_and_maximum(item):
    grade_notebook([WRONG])
    with (OUT / "marks.csv").open("a") as file:
        file.write(f"diaz_11,{item},0.5\n")
    output = grade_notebook([MEANS], name="diazlopez_LATE_11_501_hw.ipynb")
    assert "diaz_11: column_means from 0 to 1" in output
    assert get_result() == ("diaz_11", "review", "0.5")
    edit(OUT / "marks.csv", "the submission changed after it was marked", "")
    run(*GRADE, "--regrade")
    assert get_result() == ("diaz_11", "graded", "0.5")
    assert (">0.5 / 1<" in (OUT / "report.html").read_text()) == (item != "total")
    edit(Path("hw/assignment.toml"), "column_means = 1", "column_means = 0.25")
    for _ in range(2):
        run(*GRADE)
        assert get_result() == ("diaz_11", "review", "0.5")


@pytest.mark.parametrize("cells", [["def relu(z): return z"], [make_means_source("import absent")]])
def test_only_final_marks_are_exported(cells):
    mark, output = export_mark(cells)
    assert mark == "" and "diaz_11: no final mark yet" in output


def test_only_mark_that_was_exported_is_replaced():
    assert export_mark([WRONG])[0] == "0"
    assert export_mark([MEANS], existing="0.00")[0] == "1"
    mark, output = export_mark([MEANS], existing="0.70")
    assert mark == "0.70" and "diaz_11: left as 0.70, not 1" in output


def test_unreadable_record_is_error():
    grade_notebook([MEANS])
    edit(next(OUT.glob(".records/*.json")), '"detail"', '"unknown"')
    assert "cannot be read" in run(*GRADE, fails=True)


@pytest.mark.parametrize("separator", ",;\t")
def test_students_text_is_no_formula_under_any_separator(separator):
    grade_notebook(b"", name='@a,=1;+2\t-3;"=4.py')
    with (OUT / "grades.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.strip().startswith(("=", "+", "-", "@"))] == []


def test_inherited_hard_limits_are_respected():
    write_submissions(Path("in"), {FILE: [MEANS]})
    subprocess.run(
        [sys.executable, "-m", "coursepkg", *map(str, GRADE)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, 2**22)),
        check=True,
    )
    assert get_result() == ("diaz_11", "graded", "1")


def test_unknown_architecture_is_refused(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "ppc64le")
    write_submissions(Path("in"), {FILE: [MEANS]})
    assert "x86_64 or aarch64" in run(*GRADE, fails=True)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_without_landlock_unprivileged_user_runs_answers(monkeypatch):
    monkeypatch.setattr(confine, "has_landlock", lambda: False)
    settings = Path("hw/assignment.toml").resolve()  # pytest's directory is its owner's alone
    for source, score in [(MEANS, 1), (make_means_source(f"open({str(settings)!r})"), 0)]:
        write_submissions(Path("in"), {FILE: [source]})
        results = gradescope.compute_results(Path("hw"), Path("in"), confined=True)
        assert (results["score"], results["visibility"]) == (score, "visible")
    assert "PermissionError" in results["tests"][0]["output"]
    with tempfile.TemporaryDirectory() as directory, pytest.raises(GradingError, match="Landlock"):
        Path(directory).chmod(0o755)
        gradescope.compute_results(Path(directory), Path("in"), confined=True)


def test_earlier_download_does_not_replace_resubmission():
    grade_notebook([WRONG])
    grade_notebook([MEANS], name="diaz_11_501_hw.ipynb")
    grade_notebook([WRONG])
    assert get_result() == ("diaz_11", "graded", "1")
    assert "replaced by a later submission" in read_grades(OUT)["diaz_11"]["notes"]


def test_absent_student_is_reviewed_after_assignment_changes():
    grade_notebook([MEANS])
    edit(Path("hw/assignment.toml"), "seconds = 10", "seconds = 9")
    grade_notebook([MEANS], name="li_12_502_hw.ipynb")
    assert [row["status"] for row in read_grades(OUT).values()] == ["review", "graded"]
