"""What release 0.1.0 wrote gives the same predictions and marks."""

import ast
import copy
import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from stored_inputs import Scale, predict_all
from typer.testing import CliRunner

import coursepkg
from coursepkg.cli import app
from coursepkg.teaching.grading.assignment import load_assignment

STORED = Path(__file__).parent / "0.1.0"


@pytest.fixture
def course_directory(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_grade(*options):
    arguments = ["grade", "hw1", "submissions", "--out", "results", "--unconfined", *options]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return read_grades(Path())


def read_grades(directory):
    with (directory / "results/grades.csv").open(newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def alter_stored_mark(label, name, **changes):
    """Make a stored mark differ from what today's checker gives."""
    for path in Path("results/.records").glob("*.json"):
        record = json.loads(path.read_text())
        if record["student"]["label"] == label:
            mark = record["marks"][name]
            mark |= {"groups": dict.fromkeys(mark["groups"], True), **changes}
            path.write_text(json.dumps(record))


@pytest.mark.parametrize("save_again", [False, True])
def test_models_give_the_stored_predictions(save_again, tmp_path):
    models = coursepkg.load(STORED / "models.npz", classes=[Scale])
    if save_again:
        coursepkg.save(copy.deepcopy(models), tmp_path / "models.npz")
        models = coursepkg.load(tmp_path / "models.npz", classes=[Scale])
    actual = predict_all(models)
    with np.load(STORED / "predictions.npz") as expected:
        assert actual.keys() == set(expected)
        for name, values in expected.items():
            if values.dtype.kind == "f":
                tolerance = 1e-5 if values.dtype == np.float32 else 1e-10
                np.testing.assert_allclose(actual[name], values, tolerance, tolerance, err_msg=name)
            else:
                np.testing.assert_array_equal(actual[name], values, err_msg=name)


@pytest.mark.parametrize("options", [[], ["--regrade"]])
def test_results_give_the_stored_grades_and_keep_manual_marks(course_directory, options):
    assert run_grade(*options) == read_grades(STORED)
    marks_path = Path("results/marks.csv")
    stored_lines, lines = (
        (root / marks_path).read_text().splitlines() for root in (STORED, Path())
    )
    assert lines[:9] == stored_lines[:9]
    overrides = [re.sub(r",v\w{8}$", "", line) for line in lines[9:]]  # now tied to a version
    assert overrides == ["libo_12,huber_loss,0.75,1,,", "damaged,total,3,12,On paper.,"]


def test_stored_overrides_attach_to_the_stored_submission(course_directory):
    (path,) = Path("submissions").glob("libo_*")
    path.write_bytes(path.read_bytes() + b"\n")
    grades = run_grade()
    assert (grades["libo_12"]["status"], grades["damaged"]["status"]) == ("review", "graded")


@pytest.mark.parametrize("is_current_format", [False, True])
def test_stored_marks_stand_until_a_regrade(course_directory, is_current_format):
    if is_current_format:
        run_grade("--regrade")
    alter_stored_mark("diazana_11", "nearest_row")
    assert run_grade()["diazana_11"]["nearest_row"] == "1"
    assert run_grade("--regrade")["diazana_11"]["nearest_row"] == "0"


@pytest.mark.parametrize("path", ["submissions/diazana_11_901_hw1.ipynb", "hw1/private.py"])
def test_changed_notebook_or_private_file_is_marked_again(course_directory, path):
    alter_stored_mark("diazana_11", "nearest_row")
    Path(path).write_bytes(Path(path).read_bytes() + b"\n")
    assert run_grade()["diazana_11"]["nearest_row"] == "0"


def test_only_the_stopped_answer_is_marked_again(course_directory):
    alter_stored_mark("diazana_11", "nearest_row")
    alter_stored_mark("diazana_11", "squared_distances", stopped=True)
    row = run_grade()["diazana_11"]
    assert (row["nearest_row"], row["squared_distances"]) == ("1", "0")


def test_handout_runs_and_checks_its_answers(notebook):
    submission = json.loads((STORED / "submissions/diazana_11_901_hw1.ipynb").read_bytes())
    passed = []
    for cell in submission["cells"]:
        if cell["cell_type"] == "code":
            variables, statements = notebook(cell["source"]), ast.parse(cell["source"]).body
            if isinstance(statements[0], ast.FunctionDef):
                verdict = eval(ast.unparse(statements[-1]), variables)
                passed += [statements[0].name] if verdict else []
    assert passed == ["column_means", "sigmoid", "huber_loss"]


@pytest.mark.parametrize("name", ["Softplus", "minibatches", "relu"])
def test_private_exercise_wins_over_the_banks_of_the_same_name(course_directory, name):
    for path in [*Path("hw1").glob("*.*"), *Path("submissions").glob("*.*"), "results/marks.csv"]:
        Path(path).write_bytes(Path(path).read_bytes().replace(b"huber_loss", name.encode()))
    assert "Huber" in load_assignment(Path("hw1")).exercises[name].statement
    assert run_grade("--regrade")["diazana_11"][name] == "1"
