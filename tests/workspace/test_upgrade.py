"""Workspaces of release 0.1.0, edited as learners do, and brought to a rewritten edition."""

import ast
import json
import os
import shutil
from pathlib import Path

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbclient import NotebookClient
from typer.testing import CliRunner

from coursepkg.cli import app
from coursepkg.exercises import bank
from coursepkg.teaching.grading.notebook import DEMONSTRATION_DIGESTS
from coursepkg.teaching.lessons import exercise_name, lesson_paths
from coursepkg.teaching.workspace import edition
from coursepkg.teaching.workspace.locate import find_resume_point
from coursepkg.teaching.workspace.merge import merge_cells
from coursepkg.teaching.workspace.update import update_workspace

RELEASED = Path(__file__).parents[1] / "compatibility/0.1.0/workspace"
NAME = "00_start_here.ipynb"
new_code, new_markdown = nbformat.v4.new_code_cell, nbformat.v4.new_markdown_cell


def read_notebook(path):
    return nbformat.read(path, as_version=4)


def find_index(cells, text):
    (index,) = [index for index, cell in enumerate(cells) if text in cell["source"]]
    return index


def replace_text(cells, marker, old, new):
    cell = cells[find_index(cells, marker)]
    assert old in cell.source
    cell.source = cell.source.replace(old, new)


def snapshot_files(directory):
    files = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory): path.read_bytes() for path in files}


def strip_notebook(notebook, stripped):
    """Return the file as JupyterLab, nbstripout or a converter leaves it."""
    notebook = json.loads(nbformat.writes(notebook))
    notebook["metadata"]["language_info"]["version"] = "3.11.2"
    for index, cell in enumerate(notebook["cells"]):
        cell["metadata"] |= {"editable": True, "tags": cell["metadata"].get("tags", [])}
        if stripped == "renumbered":
            cell["id"] = str(index)
        if stripped in ("ids", "all"):
            del cell["id"]
        if stripped in ("metadata", "all"):
            cell["metadata"], notebook["metadata"] = {}, {}
            cell.pop("outputs", None)
    text = json.dumps(notebook, indent=1)
    return "\ufeff" + text.replace("\n", "\r\n") if stripped == "all" else text


@pytest.fixture
def workspace(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "my-course")


@pytest.fixture
def learners_notebook():
    notebook = read_notebook(RELEASED / NAME)
    cells = notebook.cells
    replace_text(cells, "mean of each column:", "raise NotImplementedError", "return X.mean(0)")
    replace_text(cells, "def nearest_row", "raise NotImplementedError", "return my_argmin(X, x)")
    helper = "def my_argmin(X, x):\n    return ((X - x) ** 2).sum(1).argmin()"
    cells.insert(find_index(cells, "def nearest_row"), new_code(helper))
    replace_text(cells, "mass = np.array", "[3.0, 4.0, 5.0]", "[3.0, 4.0, 9.0]")
    replace_text(cells, "nearest = use(", "named correctly", "found by me")
    replace_text(cells, "**Question 1.**", "otherwise?", "otherwise?\n\nIt would find itself.")
    replace_text(cells, "Both axes are", "depends on your computer", "was 40x for me")
    cells.insert(find_index(cells, "figures.nearest_penguin") + 1, new_code("print(right)"))
    del cells[find_index(cells, "Further reading")]
    return notebook


@pytest.fixture
def new_edition(tmp_path):
    notebook = read_notebook(RELEASED / NAME)
    cells = notebook.cells
    replace_text(cells, "nearest = use(", "right", "correct_count")
    replace_text(cells, "mean of each column:", "Return the", "Compute the")
    del cells[find_index(cells, "Both axes are")]
    statement = find_index(cells, "**Exercise 3.**")
    moved = [new_markdown("**Exercise 2.** Find the row."), cells[statement + 1]]
    moved[1].id = "another-id"
    del cells[statement : statement + 2]
    cells[(first := find_index(cells, "**Exercise 2.**")) : first] = moved
    cells.insert(1, new_markdown("A new introduction."))
    nbformat.write(notebook, tmp_path / NAME)
    return [tmp_path / NAME]


@pytest.mark.parametrize("stripped", ["nothing", "renumbered", "ids", "metadata", "all"])
def test_work_is_carried_into_the_new_edition(workspace, learners_notebook, new_edition, stripped):
    (workspace / NAME).write_text(strip_notebook(learners_notebook, stripped), newline="")
    previous = (workspace / NAME).read_bytes()
    if stripped == "all":
        (workspace / ".coursepkg-editions.json").unlink()
    (message,) = update_workspace(workspace, new_edition)

    assert "2 answers" in message and "2 added cells" in message and "changed 2 cells" in message
    assert [path.read_bytes() for path in workspace.glob("backups/*")] == [previous]
    nbformat.validate(json.loads((workspace / NAME).read_bytes()))
    cells = read_notebook(workspace / NAME).cells
    assert len(cells) == len(read_notebook(new_edition[0]).cells) + 2 + 2 - 1
    assert cells[1].source == "A new introduction."
    assert exercise_name(cells[find_index(cells, "X.mean(0)")]) == "column_means"
    markers = "Find the row.", "def my_argmin", "return my_argmin"
    first = find_index(cells, markers[0])
    assert [find_index(cells, marker) - first for marker in markers] == [0, 1, 2]
    assert find_index(cells, "print(right)") == find_index(cells, "figures.nearest_penguin") + 1
    assert cells[find_index(cells, "4.0, 9.0")].cell_type == "code"
    assert cells[find_index(cells, "would find itself.")].metadata.tags == ["question"]
    assert find_index(cells, "found by me") == find_index(cells, "correct_count") + 1
    for conflict in (cells[find_index(cells, text)] for text in ("found by me", "40x for me")):
        assert conflict.cell_type == "markdown" and conflict.source.startswith("> **Your version")

    files = snapshot_files(workspace)
    assert list(update_workspace(workspace, new_edition)) == []
    assert snapshot_files(workspace) == files


def test_merged_lesson_runs_from_top_to_bottom(workspace, learners_notebook, new_edition):
    nbformat.write(learners_notebook, workspace / NAME)
    list(update_workspace(workspace, new_edition))
    outputs = str(NotebookClient(read_notebook(workspace / NAME)).execute())
    assert "Using your nearest_row" in outputs and "Using your column_means" in outputs
    assert "name 'right' is not defined" in outputs  # in the learner's own cell


@pytest.mark.parametrize("write_count", range(3))
def test_interrupted_upgrade_loses_nothing(
    workspace, learners_notebook, new_edition, write_count, monkeypatch, tmp_path
):
    nbformat.write(learners_notebook, workspace / NAME)
    previous = (workspace / NAME).read_bytes()
    uninterrupted = shutil.copytree(workspace, tmp_path / "uninterrupted")
    list(update_workspace(uninterrupted, new_edition))
    remaining = iter(range(write_count))

    def interrupt_write(descriptor):
        if next(remaining, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "fsync", interrupt_write)
        list(update_workspace(workspace, new_edition))
    assert previous in snapshot_files(workspace).values()
    list(update_workspace(workspace, new_edition))
    assert snapshot_files(workspace) == snapshot_files(uninterrupted)


def test_successive_editions_and_restored_backups_merge(workspace, learners_notebook, new_edition):
    nbformat.write(learners_notebook, workspace / NAME)
    list(update_workspace(workspace, new_edition))
    merged = (workspace / NAME).read_bytes()
    shutil.copy(next(workspace.glob("backups/*")), workspace / NAME)
    list(update_workspace(workspace, new_edition))
    assert (workspace / NAME).read_bytes() == merged

    third = read_notebook(new_edition[0])
    replace_text(third.cells, "A new introduction", "new", "third")
    nbformat.write(third, new_edition[0])
    list(update_workspace(workspace, new_edition))
    expected = [cell.source for cell in nbformat.reads(merged, 4).cells]
    expected[1] = "A third introduction."
    assert [cell.source for cell in read_notebook(workspace / NAME).cells] == expected


@pytest.mark.parametrize(
    "content", [b"", b"[1]", b'{"cells": [3]}', b'{"cells": [{"source": "1"}]}']
)
def test_damaged_or_unrelated_file_is_left_alone(workspace, new_edition, content):
    (workspace / NAME).write_bytes(content)
    (message,) = update_workspace(workspace, new_edition)
    assert "rename it" in message
    assert (workspace / NAME).read_bytes() == content


EDITS = st.lists(st.tuples(st.integers(0, 99), st.sampled_from(["add", "edit", "delete", "move"])))


def apply_edits(cells, edits, author):
    """Return the edited cells. Each addition or edit leaves a unique marker."""
    cells = list(cells)
    for number, (index, action) in enumerate(edits[:20]):
        index, marker = index % len(cells), f"# {author}_{number}_"
        if action == "add":
            cells.insert(index, dict(new_code(marker)))
        elif action == "edit":
            cells[index] = cells[index] | {"source": f"{cells[index]['source']}\n{marker}"}
        elif action == "delete":
            del cells[index]
        else:
            cells.insert(index // 2, cells.pop(index))
    return cells


@given(EDITS, EDITS, st.booleans())
def test_merge_keeps_every_change_once(learners_edits, course_edits, strip_ids):
    base = edition.parse_notebook((RELEASED / NAME).read_bytes())["cells"]
    own, new = apply_edits(base, learners_edits, "own"), apply_edits(base, course_edits, "new")
    own = [cell | {"id": None} for cell in own] if strip_ids else own
    merged, _ = merge_cells(edition.summarize_edition(base), own, new)
    text = "\n".join(cell["source"] for cell in merged)
    own_text = "\n".join(cell["source"] for cell in own)
    for marker in (f"# own_{number}_" for number in range(20)):
        assert text.count(marker) == own_text.count(marker)
    new_ids = [cell["id"] for cell in new if cell["cell_type"] == "code"]
    assert [cell["id"] for cell in merged if cell["id"] in new_ids] == new_ids
    assert len({cell["id"] for cell in merged}) == len(merged)


def test_start_upgrades_and_returns_to_the_lesson_saved_last(workspace, learners_notebook):
    assert CliRunner().invoke(app, ["start", str(workspace / "new"), "--copy-only"]).exit_code == 0
    assert find_resume_point(workspace / "new") == (NAME, None)
    nbformat.write(learners_notebook, workspace / NAME)
    os.utime(workspace / NAME, (1e9, 1e9))
    later = read_notebook(path := workspace / "03_logistic_regression.ipynb")
    replace_text(later.cells, "def sigmoid", "raise NotImplementedError", "return z")
    nbformat.write(later, path)
    os.utime(path, (1e9 + 60, 1e9 + 60))
    output = CliRunner().invoke(app, ["start", str(workspace), "--copy-only"]).output
    assert f"{NAME}: updated to the new edition, with your" in output
    cells = read_notebook(path).cells
    assert find_resume_point(workspace) == (
        path.name,
        cells[find_index(cells, "def sigmoid") + 1].id,
    )


def test_progress_counts_a_lesson_once_and_ignores_demonstrations(
    workspace, learners_notebook, monkeypatch
):
    list(update_workspace(workspace, lesson_paths()))
    monkeypatch.chdir(workspace)
    total = len(bank.get_exercises())
    output = CliRunner().invoke(app, ["progress"]).output
    assert f"0 of {total} exercises" in output and "not yet" not in output
    for name in ("00_start_here-Copy1.ipynb", "00_start_here-Copy2.ipynb"):
        nbformat.write(learners_notebook, workspace / name)
    assert CliRunner().invoke(app, ["solutions", "--out", "."]).exit_code == 0
    assert f"\n2 of {total} exercises" in CliRunner().invoke(app, ["progress", "my-course"]).output


@pytest.mark.parametrize("path", lesson_paths(), ids=lambda path: path.name[:2])
def test_lesson_keeps_what_the_merge_and_progress_rely_on(path):
    cells = read_notebook(path).cells
    names = set(map(exercise_name, cells))
    for lessons in edition.get_released_editions():
        assert lessons.keys() <= {path.name for path in lesson_paths()}
        records = lessons.get(path.name, ())
        assert {record.exercise for record in records if record.exercise} <= names
    for cell in cells:
        if cell.cell_type == "code" and not exercise_name(cell):
            defined = {getattr(node, "name", "") for node in ast.parse(cell.source).body}
            if defined & names:
                assert edition.compute_cell_digest("code", cell.source) in DEMONSTRATION_DIGESTS
