"""The grader against a real IPython shell, and answers carried from one lesson to the next."""

import random
import sys

import pytest
from classroom import SIGMOID, as_cells, write_submissions
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from coursepkg import linear, use
from coursepkg.exercises import bank
from coursepkg.teaching.grading.marking import mark_notebook
from coursepkg.teaching.grading.sandbox.launchers import open_learners_launcher
from coursepkg.teaching.grading.sandbox.session import Session

# `column_means` is right exactly when the `scale` that it finds is 1.
DEFINITIONS = [
    "def column_means(X): return scale * sum(X) / len(X)",
    "def column_means(X): return get_scale() * X.mean(0)",
    "def column_means(X, s=scale): return s * X.mean(0)",
    "column_means = lambda X: settings['scale'] * X.mean(0)",
    "def make(s): return lambda X: s * get_scale() * X.mean(0)\ncolumn_means = make(scale)",
    "%%time\ndef column_means(X): return Options.scale * X.mean(0)",
    "def column_means(X): raise NotImplementedError",
]
OTHER_CELLS = [
    "scale = {k}",
    "scale += {k} - 1",
    "%time scale = {k}",
    "for scale in range({k} + 1): pass",
    "if {k} == 1: scale = 1",
    "scale = 1 / ({k} - 2)",
    "def get_scale(): return {k}",
    "def get_scale(): return scale",
    "def get_scale(): return {k}\nx = (",
    "def set_scale():\n    global scale\n    scale = {k}\nset_scale()",
    "settings = dict(scale={k})",
    "settings.update(scale={k})",
    "alias = settings\nalias['scale'] = {k}",
    "class Options: scale = get_scale()",
    "Options.scale = {k}",
    "sum = {k}",
    "1 / ({k} - 2)\nscale = {k}",
    "del sum",
    "column_means = {k}",
    "files = %who_ls\nscale, other = {k}, 3",
]
FIRST_CELL = """
from coursepkg import check
scale, settings = 2, dict(scale=2)
def get_scale(): return 2
class Options: scale = 2
"""


def generate_cells(rng):
    cells = [FIRST_CELL]
    for _ in range(3):
        cells += [cell.format(k=rng.choice([1, 1, 2])) for cell in rng.choices(OTHER_CELLS, k=3)]
        cells.insert(rng.randint(1, len(cells)), rng.choice(DEFINITIONS))
        cells += ["verdict = check(column_means)"] * rng.randint(0, 1)
    return [*cells, *(cell.format(k=2) for cell in rng.choices(OTHER_CELLS, k=2))]


@pytest.fixture
def shell(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    InteractiveShell.clear_instance()


@pytest.mark.parametrize("seeds", [range(30), pytest.param(range(30, 150), marks=pytest.mark.slow)])
def test_grader_passes_what_passed_in_kernel(shell, seeds):
    shell.showtraceback = lambda *args, **kwargs: None  # which takes longer than the cells
    exercises, pass_count, mismatches = [bank.find_exercise("column_means")], 0, []
    with open_learners_launcher() as launch:
        for seed in seeds:
            cells, verdicts = generate_cells(random.Random(seed)), []
            shell.reset()
            for cell in cells:
                shell.run_cell(cell)
                verdicts.append(shell.user_ns.pop("verdict", False))
            is_right = (
                mark_notebook(Session(launch, 10), as_cells(cells), exercises, "seed")[
                    "column_means"
                ].fraction
                == 1
            )
            pass_count += any(verdicts)
            mismatches += [cells] if any(verdicts) and not is_right else []
    assert mismatches == []
    assert pass_count > len(seeds) / 8


@pytest.mark.parametrize(
    ("cells", "is_own"),
    [([SIGMOID, "while True: pass"], True), (["def sigmoid(z): return z"], False), ([], False)],
)
def test_use_takes_saved_answer_or_else_packages(tmp_path, monkeypatch, cells, is_own):
    monkeypatch.chdir(
        write_submissions(tmp_path, {"03_mine.ipynb": cells, "03_a_solved.ipynb": [SIGMOID]})
    )
    sigmoid = use("sigmoid")
    assert (sigmoid is not linear.sigmoid) == is_own
    assert sigmoid(0.0) == 0.5
