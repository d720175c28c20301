"""Notebooks as students hand them in, and the command as an instructor runs it."""

import csv
import json

import pytest
import typer
from typer.testing import CliRunner

from coursepkg.cli.grading import register
from coursepkg.teaching.grading.sandbox import confine

needs_confinement = pytest.mark.skipif(
    bool(confine.find_missing_feature()), reason="no confinement here"
)

IMPORTS = "import numpy as np\nfrom coursepkg import check, linear"
SIGMOID = "def sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n\ncheck(sigmoid)"
GRADIENT = (
    "def cross_entropy_gradient(theta, X, y):\n    return X.T @ (sigmoid(X @ theta) - y) / len(y)"
)
MEANS = "def column_means(X):\n    return X.sum(axis=0) / len(X)"
RIGHT = [IMPORTS, MEANS, SIGMOID, GRADIENT]
NAMES = ["column_means", "sigmoid", "cross_entropy_gradient"]


def make_means_source(*lines):
    """A right `column_means` that first does something else."""
    return MEANS.replace("\n", "\n" + "".join(f"    {line}\n" for line in lines))


def as_cells(cells):
    return [cell if isinstance(cell, tuple) else ("code", cell) for cell in cells]


def encode_notebook(cells):
    """A notebook with no metadata at all. A cell is its code, or a pair (type, source)."""
    cells = [{"cell_type": kind, "source": source} for kind, source in as_cells(cells)]
    return json.dumps({"cells": cells}).encode()


def write_submissions(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(
            content if type(content) is bytes else encode_notebook(content)
        )
    return directory


def run(*arguments, fails=False):
    app = typer.Typer()
    register(app)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == int(fails), result.output
    return result.output


def read_grades(out):
    with (out / "grades.csv").open(newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def edit(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode(), 1))
