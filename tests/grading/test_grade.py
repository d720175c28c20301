"""The commands from end to end."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from browser import chromium_page
from classroom import (
    GRADIENT,
    MEANS,
    NAMES,
    RIGHT,
    edit,
    make_means_source,
    needs_confinement,
    read_grades,
    run,
    write_submissions,
)

from coursepkg.teaching.grading.notebook import format_answer_heading
from coursepkg.teaching.grading.records import Records
from coursepkg.teaching.grading.sandbox import confine

MARKUP = "<img src=x onerror=alert(1)>"
GRADE = ("grade", "hw", "in", "--out", "out", "--jobs", 1)
OUT = Path("out")


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def messy_class():
    run("release", *NAMES, "--out", "hw")
    files = {
        "ana.ipynb": RIGHT,
        "bo.ipynb": [MEANS, "def sigmoid(z): return linear.sigmoid(z)", GRADIENT],
        "cy.ipynb": Path("hw/handout/hw.ipynb").read_bytes(),
        "di.ipynb": b"",
        "ed.ipynb": b"%PDF",
        "flo.docx": b"PK",
        "gus.ipynb": RIGHT,
        "gus (1).ipynb": RIGHT,
        "hal.ipynb": ["#" * 2 * 10**6],
        f"=1+1{MARKUP}.ipynb": [
            make_means_source(f"print({MARKUP!r})", f"raise OSError({MARKUP!r})")
        ],
        "jo.ipynb": ["def column_means(X): return X.sum(axis=0)", *RIGHT[2:]],
        "kim.ipynb": ["def column_means(X): return sum(X)"],
    }
    write_submissions(Path("in"), files)
    Path("in/link.ipynb").symlink_to("ana.ipynb")


@needs_confinement
def test_everyone_gets_status(messy_class):
    before = {path: path.read_bytes() for path in Path("in").iterdir()}
    run(*GRADE[:-1], 2)
    assert {name: (row["status"], row["score"]) for name, row in read_grades(OUT).items()} == {
        "ana": ("graded", "3"),
        "bo": ("review", "2"),
        "cy": ("no answers", "0"),
        "di": ("empty", ""),
        "ed": ("not a notebook", ""),
        "flo": ("not a notebook", ""),
        "gus": ("several files", ""),
        "hal": ("too large", ""),
        f"'=1+1{MARKUP}": ("graded", "0"),
        "jo": ("graded", "2"),
        "kim": ("graded", "0"),
        "link": ("unreadable", ""),
    }
    assert list(read_grades(OUT)["ana"])[:7] == ["student", "status", "score", "max_score", *NAMES]
    assert before == {path: path.read_bytes() for path in Path("in").iterdir()}
    assert len([*OUT.glob("feedback/*.html")]) == 12
    assert "2 ×</strong> These are the columns" in (OUT / "report.html").read_text("utf-8")
    assert not any("<img" in page.read_text("utf-8") for page in OUT.rglob("*.html"))


@needs_confinement
@pytest.mark.slow
def test_pages_show_students_text_as_text(messy_class):
    run(*GRADE)
    with chromium_page() as page:
        page.goto((OUT / "report.html").resolve().as_uri())
        page.get_by_role("link", name=MARKUP).click()
        assert f"OSError: {MARKUP}" in page.locator("section").first.inner_text()
        assert page.locator("img").count() == 0
        assert page.problems == []


@needs_confinement
def test_instructors_marks_persist_after_regrade():
    run("release", "00", "--question-points", 2, "--out", "hw")
    answer = ("markdown", f"{format_answer_heading('q00_1')} Each bird is its own neighbour.")
    write_submissions(Path("in"), {"007.ipynb": [MEANS, answer], "bo.ipynb": b""})
    run(*GRADE)
    assert read_grades(OUT)["007"]["status"] == "awaiting marks"
    assert "its own neighbour" in (OUT / "written.html").read_text("utf-8")

    marks = OUT / "marks.csv"  # as a German spreadsheet saves it
    marks.write_bytes(marks.read_bytes().replace(b",", b";") + b"bo;total;3\r\n7;nearest_row;1")
    edit(marks, "007;q00_1;;2;", "7;q00_1;1,5;2;Nearly")
    edit(marks, "007;q00_2;", "7;q00_2;0")
    edit(Path("hw/assignment.toml"), "column_means = 1", "column_means = 4")
    edit(OUT / "grades.csv", "empty", "mine")
    assert "Overrides go in marks.csv" in run(*GRADE)
    assert "mine" in next(OUT.glob("grades-edited-*.csv")).read_text()
    assert [(r["status"], r["score"]) for r in read_grades(OUT).values()] == [
        ("graded", "6.5"),
        ("graded", "3"),
    ]
    assert "Nearly" in (OUT / "feedback/007.html").read_text("utf-8")

    edit(Path("in/007.ipynb"), "its own", "no")
    assert "edited" not in run(*GRADE)
    assert (read_grades(OUT)["007"]["status"], read_grades(OUT)["007"]["score"]) == (
        "review",
        "6.5",
    )

    kept, sound = read_grades(OUT), marks.read_bytes()
    for row in [b"eve;total;1", b"bo;sigmoid;1", b"bo;q00_1;3", b"bo;q00_1;two", b"bo;total;1"]:
        marks.write_bytes(sound + b"\r\n" + row)
        assert "marks.csv, row 6" in run(*GRADE, fails=True)
        assert marks.read_bytes().endswith(row) and read_grades(OUT) == kept


@needs_confinement
def test_interrupted_run_loses_nothing(monkeypatch):
    run("release", *NAMES, "--out", "hw")
    write_submissions(Path("in"), {"ana.ipynb": RIGHT})
    run(*GRADE)
    earlier, put = read_grades(OUT), Records.put
    Path("in/ana.ipynb").rename("in/bo.ipynb")

    def interrupted(self, record):
        put(self, record)
        raise OSError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(Records, "put", interrupted)
        run(*GRADE, fails=True)
    assert read_grades(OUT) == earlier
    monkeypatch.setattr("concurrent.futures.ProcessPoolExecutor.submit", None)  # nothing is rerun
    run(*GRADE)
    assert {name: (row["score"], row["notes"]) for name, row in read_grades(OUT).items()} == {
        "ana": ("3", "kept from an earlier run"),
        "bo": ("3", ""),
    }


@needs_confinement
@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_stopped_grader_leaves_no_process(how):
    run("release", *NAMES, "--out", "hw")
    edit(Path("hw/assignment.toml"), "seconds = 10", "seconds = 3")
    write_submissions(Path("in"), {"ana.ipynb": [make_means_source("while True: pass")]})
    code = "import pathlib, coursepkg.teaching.grading.grade as g\n"
    code += "g.grade_submissions(*map(pathlib.Path, ['hw', 'in', 'out']))"
    with psutil.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as grader:
        while not any(len(p.parents()) == len(grader.parents()) + 3 for p in grader.children(True)):
            assert grader.poll() is None  # until worker, server and submission are all there
            time.sleep(0.05)
        started = grader.children(True)
        grader.send_signal(how)
    _, alive = psutil.wait_procs(started, timeout=60)
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []


def test_without_confinement_grading_must_be_asked_for(monkeypatch):
    monkeypatch.setattr(confine, "find_missing_feature", lambda **_: "it needs Linux")
    run("release", *NAMES, "--out", "hw")
    edit(Path("hw/assignment.toml"), "seconds = 10", "seconds = 3")
    write_submissions(Path("in"), {"ana.ipynb": [*RIGHT, make_means_source("while True: pass")]})
    refusal = run(*GRADE, fails=True)
    assert "--unconfined" in refusal and "your files" in refusal and not OUT.exists()
    assert "your files" in run(*GRADE, "--unconfined")
    assert read_grades(OUT)["ana"]["score"] == "2"


@needs_confinement
def test_unsafe_directories_are_refused(monkeypatch):
    run("release", *NAMES, "--out", "hw")
    write_submissions(Path("in"), {"ana.ipynb": RIGHT})
    assert "outside" in run("grade", "hw", "in", "--out", "in/out", fails=True)
    assert "other files" in run("grade", "hw", "in", "--out", "hw", fails=True)
    assert "No such file" in run("grade", "hw", "nowhere", "--out", "out", fails=True)
    monkeypatch.setattr(confine, "list_readable_paths", lambda: [Path.cwd()])
    assert "Submissions can read" in run(*GRADE, fails=True)


@needs_confinement
def test_worked_example_in_docs():
    text = (Path(__file__).parents[2] / "docs/grading.md").read_text("utf-8")
    commands = re.search(r"```sh\n(.*?)```", text, re.S)[1].splitlines()
    export, expected = re.findall(r"```csv\n(.*?)```", text, re.S)[:2]
    Path("canvas.csv").write_text(export)
    huber = "def huber_loss(residuals, delta): return (residuals**2).mean() / 2"
    write_submissions(Path(), {"ana.ipynb": [*RIGHT, huber]})
    with zipfile.ZipFile("submissions.zip", "w") as archive:
        archive.write("ana.ipynb", "diazana_11_901_hw1.ipynb")
    for command in commands:
        run(*shlex.split(command, comments=True)[1:])
    assert Path("results/gradebook.csv").read_text() == expected


@needs_confinement
@pytest.mark.slow
def test_gradescopes_scripts_write_results():
    run("template")
    run("release", *NAMES, "--private", "private.py", "--out", "hw")
    run("gradescope", "hw")
    root = Path("autograder").resolve()
    with zipfile.ZipFile("hw/autograder.zip") as archive:
        archive.extractall(root / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    environment = os.environ | {"PATH": os.defpath}  # only the system's Python, as on Gradescope
    subprocess.run(["bash", root / "source/setup.sh"], env=environment, check=True)
    code = "import sys, numpy; print(sys.version_info[:2], numpy.__version__)"
    interpreters = sys.executable, root / "source/python/bin/python"
    assert len({subprocess.check_output([python, "-c", code]) for python in interpreters}) == 1
    peek = make_means_source(f"open({str(root / 'source/assignment/private.py')!r})")
    write_submissions(root / "submission", {"hw.ipynb": [*RIGHT, peek]})
    subprocess.run(["bash", "source/run_autograder"], cwd=root, env=environment, check=True)
    results = json.loads((root / "results/results.json").read_text())
    assert results["score"] == 2
    assert [test["score"] for test in results["tests"]] == [0, 1, 1, 0, 0, 0]
    assert "PermissionError" in results["tests"][0]["output"]
