"""Derivations, debugging exercises and projects, in `check` and in the grader."""

import contextlib

import pytest

from coursepkg import check
from coursepkg.exercises import bank
from coursepkg.exercises.source import get_notebook_source
from coursepkg.teaching.grading.marking import mark_notebook
from coursepkg.teaching.grading.sandbox import confine, launchers
from coursepkg.teaching.grading.sandbox.session import Session

IMPORTS = "from coursepkg import features, nn, optim, training\n"
DERIVATION, DEBUGGED, PROJECT = (
    get_notebook_source(bank.find_exercise(name).solution)
    for name in ("derive_gradients", "fit_and_predict", "train_digits")
)
STARTER = get_notebook_source(bank.find_exercise("fit_and_predict").starter).replace(
    "_fit_and_predict_with_bugs", "fit_and_predict"
)
OWN_LOOP = """
def train_digits(X, y):
    optimizer = optim.SGD(0.1)
    for _ in range(41):
        optimizer.step(np.zeros(3), np.ones(3))
"""
# The exercise, the answer, how many groups it passes, and words of the feedback.
ANSWERS = [
    ("derive_gradients", DERIVATION, 6, "correct"),
    ("derive_gradients", DERIVATION.replace("1 - a**2", "1 - a"), 3, "`grad_a`."),
    ("derive_gradients", DERIVATION.replace("a.T @ grad_h", "None"), 5, "no value for `grad_w2`"),
    ("fit_and_predict", STARTER, 0, "not attempted"),
    ("fit_and_predict", DEBUGGED.replace("X_new, X_train", "X_new, X_new"), 0, "their own mean"),
    ("fit_and_predict", DEBUGGED, 1, "correct"),
    ("train_digits", PROJECT, 3, "correct"),
    ("train_digits", PROJECT.replace("Adam(0.02)", "SGD(0.1)"), 1, "at least 0.87"),
    ("train_digits", PROJECT.replace("epochs=40", "epochs=41"), 0, "budget of 40 steps"),
    ("train_digits", PROJECT.replace("64", "90"), 0, "budget is 60,000"),
    ("train_digits", OWN_LOOP, 0, "budget of 40 steps"),
]


@pytest.fixture(scope="module")
def session():
    with (
        launchers.open_launcher("landlock") as launch,
        contextlib.closing(Session(launch, 10)) as session,
    ):
        yield session


@pytest.mark.skipif(bool(confine.find_missing_feature()), reason="no confinement here")
@pytest.mark.parametrize(("name", "source", "count", "words"), ANSWERS, ids=[a[3] for a in ANSWERS])
def test_check_and_grader_agree(notebook, session, name, source, count, words):
    result = check(notebook(IMPORTS + source)[name])
    assert sum(result.groups.values()) == count
    assert words in result.message
    cells = [("code", IMPORTS + source)]
    mark = mark_notebook(session, cells, [bank.find_exercise(name)], "seed")[name]
    assert mark.groups == result.groups
    assert words.lower() in mark.feedback.lower()


def test_project_without_seeds_gets_same_score_every_time(notebook):
    answer = notebook(IMPORTS + PROJECT.replace("epochs=40", "epochs=2"))["train_digits"]
    assert len({check(answer).message for _ in range(3)}) == 1
