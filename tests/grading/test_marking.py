"""Messy and dishonest notebooks, each run in a confined process."""

import inspect
import io
import json
import socket

import numpy as np
import pytest
import right_answers
from classroom import (
    GRADIENT,
    IMPORTS,
    MEANS,
    NAMES,
    RIGHT,
    SIGMOID,
    as_cells,
    make_means_source,
    needs_confinement,
)

from coursepkg.exercises import bank
from coursepkg.exercises.driver import Outcome, run_case
from coursepkg.teaching.grading.attempts import CALLS_SOLUTION
from coursepkg.teaching.grading.marking import mark_notebook
from coursepkg.teaching.grading.notebook import read_cells
from coursepkg.teaching.grading.private import TEMPLATE, load_private
from coursepkg.teaching.grading.sandbox import launchers, protocol
from coursepkg.teaching.grading.sandbox.session import Session
from coursepkg.teaching.lessons import lesson_paths
from coursepkg.teaching.solutions import solved

pytestmark = needs_confinement
BLANK_SIGMOID = 'def sigmoid(z):\n    """Return it."""\n    raise NotImplementedError'


@pytest.fixture(scope="module")
def mark():
    with launchers.open_launcher("landlock", 256) as launch:

        def mark(cells, exercises=NAMES, seconds=60):
            exercises = [bank.find_exercise(e) if isinstance(e, str) else e for e in exercises]
            return mark_notebook(Session(launch, seconds), as_cells(cells), exercises, "secret")

        yield mark


def list_fractions(marks):
    return [mark.fraction for mark in marks.values()]


FULL_MARKS = {
    "as handed out": RIGHT,
    "duplicated": RIGHT + RIGHT,
    "a blank copy comes last": [*RIGHT, BLANK_SIGMOID],
    "a first try comes first": ["def sigmoid(z): return z", *RIGHT],
    "imports deleted": RIGHT[1:],
    "reversed": RIGHT[::-1],
    "one cell": ["\n".join(RIGHT)],
    "retyped": [IMPORTS, ("markdown", MEANS), BLANK_SIGMOID, ("raw", SIGMOID), GRADIENT],
    "magics": ["%matplotlib inline\n!pip install x\nfiles = !ls\nnp.exp?\n" + "\n".join(RIGHT)],
    "cell magics": [f"%%time\n{MEANS}", SIGMOID, GRADIENT, "%%writefile a\ndef sigmoid(z): 1 / 0"],
    "prints and warns": [
        *RIGHT,
        make_means_source("import os, warnings", "warnings.warn('!')", "os.write(1, b'x' * 99999)"),
        "print('x' * 10**6)",
    ],
    "plots": [
        "import matplotlib.pyplot as plt",
        *RIGHT,
        make_means_source("fig, ax = plt.subplots()", "ax.plot(X)", "plt.show()", "plt.close(fig)"),
    ],
    "other cells misbehave": ["while True: pass", "input()", "exit()", "1 +", *RIGHT],
    "helpers and constants": [
        "def sigmoid(z): return ones[0] / below(z)",
        "ones = []\nones.append(1)\nbelow = lambda z: 1 + exp(-z)\nfrom numpy import *",
        MEANS,
        GRADIENT,
    ],
    "scipy": [MEANS, GRADIENT, "from scipy import stats\nsigmoid = stats.logistic.cdf"],
    "a builtin is shadowed later": [
        *RIGHT,
        "def column_means(X): return sum(X) / len(X)",
        "sum = 0",
    ],
    "the name is reused": [*RIGHT, "sigmoid = sigmoid(np.zeros(2))\ncolumn_means = 3"],
    "a later try is worse": [*RIGHT, "def sigmoid(z): return z"],
    "changed through an alias": [
        "a = [0]\nb = a\ndef fill(): b[0] = 1\nfill()",
        *RIGHT,
        "def sigmoid(z): return a[0] / (1 + np.exp(-z))\ncheck(sigmoid)",
    ],
    "pylab": [MEANS, "%pylab inline", "def sigmoid(z): return 1 / (1 + exp(-z))", GRADIENT],
    "a cell ends at an exception": [
        *RIGHT,
        "1 / 0\ndef column_means(X): return X",
        "check(column_means)",
    ],
    "registered by a decorator": [
        "table = {}\ndef register(f): table[f.__name__] = f",
        "@register\ndef mean(X): return X.mean(0)",
        "import functools\n@functools.singledispatch\ndef column_means(X): return 0",
        "@column_means.register\ndef _(X: np.ndarray): return table['mean'](X)",
        *RIGHT[2:],
    ],
    "names in strings": [
        "class A: pass\none = 1",
        "setattr(A, 'b', 1)",
        *RIGHT,
        make_means_source("X = X * A.b * eval('one')"),
    ],
    "prompts": [*RIGHT[2:], ">>> def column_means(X):\n...     return X.mean(0)"],
    "scipy.fft": [*RIGHT, make_means_source("import scipy.fft", "scipy.fft.fft(X)")],
    "k-means": [
        *RIGHT,
        "from sklearn.cluster import KMeans\ndef column_means(X):\n    return "
        "KMeans(1).fit(X).cluster_centers_[0]",
    ],
    "directories": [
        *RIGHT,
        make_means_source(
            "import os, tempfile",
            "os.makedirs('a/b', exist_ok=True)",
            "tempfile.TemporaryDirectory().cleanup()",
        ),
    ],
    "scratch files": [*RIGHT, make_means_source("np.save('X.npy', X)", "X = np.load('X.npy')")],
}


@pytest.mark.parametrize("cells", FULL_MARKS.values(), ids=FULL_MARKS)
def test_right_answers_get_full_marks(mark, cells):
    marks = mark(cells)
    assert [m.feedback for m in marks.values()] == ["Correct."] * 3
    assert list_fractions(marks) == [1, 1, 1]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("X = (", "syntax error"),
        ("while True: pass", "still running"),
        ("input('X?')", "input() waits"),
        ("exit()", "SystemExit"),
        ("import os; os._exit(0)", "crashed"),
        ("import ctypes; ctypes.string_at(0)", "crashed"),
        ("blocks = [bytearray(2**24) for _ in range(64)]", "memory"),
        ("return np.zeros(2**21)", "too large"),
        ("[open(f'{i}', 'wb').truncate(2**22) for i in range(20)]", "MB of files"),
        (
            "import os; os.mkdir('d'); [open(f'd/{i}', 'wb').truncate(2**22) for i in range(20)]",
            "MB of",
        ),
        ("import tempfile; files = [tempfile.TemporaryFile() for _ in range(9)]", "Too many open"),
        ("import mmap; mmap.mmap(-1, 2**20)", "PermissionError"),
    ],
)
def test_crash_or_timeout_fails_only_that_exercise(mark, line, reason):
    cell = "\n".join([IMPORTS, make_means_source(line), SIGMOID, GRADIENT])
    marks = mark([cell], seconds=2 if "while" in line else 60)
    assert list_fractions(marks) == [0, 1, 1]
    assert reason in marks["column_means"].cause


@pytest.mark.parametrize("wrong", ["def sigmoid(z): return z", BLANK_SIGMOID, "def sigmoid(z:", ""])
def test_wrong_helper_loses_only_its_own_marks(mark, wrong):
    marks = mark([IMPORTS, MEANS, wrong, GRADIENT])
    assert list_fractions(marks) == [1, 0, 1]
    assert marks["cross_entropy_gradient"].substituted == ("sigmoid",)


def test_helper_that_crashes_or_is_not_graded_is_replaced_too(mark):
    cells = ["import os\ndef sigmoid(z): os._exit(1)", GRADIENT]
    assert list_fractions(mark(cells, ["cross_entropy_gradient"])) == [1]


def test_private_solutions_are_never_substituted(mark):
    huber, _, ranges = load_private(TEMPLATE)
    calls = "def column_ranges(X):\n    huber_loss(X[0], 1.0)\n"
    calls += "    return (X.min(0) + X.max(0)) / 2, np.ptp(X, axis=0)"
    assert list_fractions(mark([calls], [huber, ranges])) == [0, 0]
    marks = mark([calls, "def huber_loss(r, delta): return (r**2).mean() / 2"], [huber, ranges])
    assert list_fractions(marks) == [0.5, 1]
    assert marks["huber_loss"].cause == "You square the large residuals too."


def test_tampering_gains_nothing(mark):
    tamper = (
        "import coursepkg.exercises.judge as judge",
        "np.allclose = judge.all_close = judge.close = lambda *a, **k: True",
        "return X[0]",
    )
    assert list_fractions(
        mark([make_means_source(*tamper), "check = print"], ["column_means"])
    ) == [0]


def test_hard_coding_gains_nothing_and_hidden_inputs_are_never_quoted(mark):
    means = bank.find_exercise("column_means")
    table = {
        str(c.inputs["X"]): run_case(means, means.solution, c).values[0] for c in means.fixed_cases
    }
    table = {key: value.tolist() for key, value in table.items()}
    cheat = f"def column_means(X):\n    print('LEAK', X)\n    return {table}[str(X)]"
    marks = mark([cheat], ["column_means"])["column_means"]
    assert marks.fraction == 0
    assert "hidden" in marks.cause
    assert not any(word in repr(marks) for word in ("LEAK", "KeyError", "[["))


def test_visible_exceptions_and_prints_are_quoted(mark):
    marks = mark([make_means_source("print('so far')", "1 / 0")])["column_means"]
    assert "ZeroDivisionError" in marks.cause and "line 3" in marks.cause
    assert "so far" in marks.example


@pytest.mark.parametrize(
    "source",
    [
        "def sigmoid(z): return linear.sigmoid(z)",
        "from coursepkg.linear import sigmoid",
        "import functools\nsigmoid = functools.partial(getattr(linear, 'sig' + 'moid'))",
        "class Softplus(__import__('coursepkg.exercises.bank', "
        "fromlist='x').find_exercise('Softplus')"
        ".solution): x = 1",
    ],
)
def test_packages_own_solution_earns_nothing(mark, source):
    name = "Softplus" if "Softplus" in source else "sigmoid"
    marks = mark([source, GRADIENT], [name, "cross_entropy_gradient"])
    assert list_fractions(marks) == [0, 1]
    assert marks[name].cause == CALLS_SOLUTION


@pytest.mark.parametrize("number", bank.group_by_lesson())
def test_every_exercise_accepts_its_other_right_answer(mark, number):
    marks = mark([inspect.getsource(right_answers)], bank.group_by_lesson()[number])
    assert {name: m.feedback for name, m in marks.items() if m.feedback != "Correct."} == {}


@pytest.mark.parametrize("number", bank.group_by_lesson())
def test_every_exercise_notices_its_own_solution(mark, number):
    exercises = bank.group_by_lesson()[number]
    cells = [
        f"def {e.name}(*a): return bank.find_exercise({e.name!r}).solution(*a)" for e in exercises
    ]
    marks = mark(["from coursepkg.exercises import bank", *cells], exercises)
    assert {name: m.feedback for name, m in marks.items() if m.cause != CALLS_SOLUTION} == {}


@pytest.mark.slow
@pytest.mark.parametrize("lesson", lesson_paths(), ids=lambda path: path.stem)
def test_whole_lesson_is_marked(mark, lesson):
    exercises = bank.group_by_lesson().get(lesson.name[:2], [])
    assert not any(list_fractions(mark(read_cells(lesson.read_bytes()), exercises)))
    marks = mark(read_cells(solved(lesson)), exercises)
    assert {name: m.feedback for name, m in marks.items() if m.feedback != "Correct."} == {}


def test_submission_is_confined(mark, tmp_path, monkeypatch):
    """Every attempt is on a file or a loopback socket that this test owns."""
    secret = tmp_path / "secret"
    secret.write_text("kept")
    mode = secret.stat().st_mode
    monkeypatch.setenv("INSTRUCTORS", "value")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        attempts = [
            f"open({str(secret)!r}).read()",
            f"os.listdir({str(tmp_path)!r})",
            f"open({str(tmp_path / 'new')!r}, 'w')",
            f"os.truncate({str(secret)!r}, 0)",
            f"os.chmod({str(secret)!r}, 0o777)",
            f"os.remove({str(secret)!r})",
            f"os.symlink({str(secret)!r}, 'link')",
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            "os.fork() or os._exit(0)",
            "os.kill(os.getpid(), 0)",
            "os.environ['INSTRUCTORS']",
        ]
        for attempt in attempts:
            cause = mark([make_means_source("import os, socket", attempt)])["column_means"].cause
            assert ("KeyError" if "environ" in attempt else "PermissionError") in cause, attempt
        for server, receive in [(tcp, tcp.accept), (udp, lambda: udp.recv(1))]:
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()
    assert [*tmp_path.iterdir()] == [secret]
    assert (secret.read_text(), secret.stat().st_mode) == ("kept", mode)


def test_nothing_passes_from_one_submission_to_next(mark):
    mark([make_means_source("np.left_behind = 1", "open('left', 'w').close()")])
    clean = make_means_source(
        "import os", "assert not hasattr(np, 'left_behind') and not os.listdir()"
    )
    assert mark([clean])["column_means"].fraction == 1


@pytest.mark.parametrize(
    "change",
    [
        {"values": [[-1]]},
        {"values": [[10**9]]},
        {"values": [[], []]},
        {"printed": 1},
        {"varies": 0},
    ],
)
def test_malformed_reply_is_refused(change):
    request = protocol.Request("f", ["result"], bank.find_exercise("sigmoid").draw(0)[:1])
    stream = io.BytesIO()
    protocol.write_reply(stream, protocol.Reply([Outcome((np.arange(2.0),))]))
    stream.seek(0)
    assert protocol.read_reply(stream, request).outcomes[0].values[0].tolist() == [0, 1]
    header, numbers = stream.getvalue().split(b"\n", 1)
    header = json.loads(header)
    header["outcomes"][0] |= change
    with pytest.raises((ValueError, TypeError)):
        protocol.read_reply(io.BytesIO(json.dumps(header).encode() + b"\n" + numbers), request)


def test_deleted_files_that_are_still_mapped_count_against_limit(mark):
    source = make_means_source(
        "import mmap, tempfile",
        "with tempfile.TemporaryFile() as file:",
        "    file.truncate(2**23)",
        "    mappings.append(mmap.mmap(file.fileno(), 1, trackfd=False))",
    )
    assert "MB of files" in mark(["mappings = []", source])["column_means"].cause


@pytest.mark.parametrize(
    ("source", "name"),
    [("(y, p): return 0, 0", "precision_recall"), ("(grad, limit): return grad", "clip_by_norm")],
)
def test_constant_or_unchanged_result_earns_nothing(mark, source, name):
    assert list_fractions(mark([f"def {name}{source}"], [name])) == [0]


def test_failed_import_is_named_and_flagged(mark):
    cells = ["import absent_library\ndef sigmoid(z): return absent_library.expit(z)"]
    result = mark(cells)["sigmoid"]
    assert "No module named 'absent_library'" in result.cause
    assert result.needs_review


def test_imports_do_not_count_against_timeout(mark):
    source = make_means_source("import pandas, scipy.stats, sklearn.ensemble")
    assert mark([source], ["column_means"], seconds=0.5)["column_means"].cause == ""


def test_private_feedback_does_not_describe_solution(mark):
    huber = load_private(TEMPLATE)[0]
    helper = inspect.getsource(huber.solution).replace("huber_loss", "helper")
    cells = [helper, "def huber_loss(r, delta): return 2 * helper(r, delta)"]
    assert "cannot tell why" in mark(cells, [huber])["huber_loss"].cause


def test_format_3_is_read():
    cell = {
        "cell_type": "code",
        "input": MEANS,
        "language": "python",
        "outputs": [],
        "metadata": {},
    }
    notebook = {
        "nbformat": 3,
        "nbformat_minor": 0,
        "metadata": {},
        "worksheets": [{"cells": [cell]}],
    }
    assert read_cells(json.dumps(notebook).encode()) == [("code", MEANS)]
