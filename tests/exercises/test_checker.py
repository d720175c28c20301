"""The checker, as a learner meets it in a notebook."""

import json
import random

import numpy as np
import pytest

from coursepkg import check, hint, linear, solution, use
from coursepkg.exercises import bank
from coursepkg.exercises.driver import Outcome, run_case
from coursepkg.exercises.judge import judge_outcome

COST = "def squared_error_cost(theta, X, y):\n    r = X @ theta - y\n    m = len(y)\n    "


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return -r @ r / (2 * m)", "wrong sign"),
        ("return r @ r / (4 * m)", "half of what"),
        ("return r @ r / (6 * m)", "0.3333 times"),
        ("return r @ r", "sum where a mean"),
        ("return r @ r / (2 * len(theta))", "is divided by `X.shape[1]`"),
        ("return r @ r / (2 * m) + 1", "too large by 1"),
        ("return round(r @ r / (2 * m), 2)", "rounded to 2 decimals"),
        ("return r**2 / (2 * m)", "sum over all its entries is still missing"),
        ("return np.array([r @ r / (2 * m)])", "axis of length 1 is extra"),
        ("print(r @ r / (2 * m))", "Printing a result does not return it"),
        ("return (r ^ 2).sum()", "`**`"),
        ("return X.T @ theta", "last axis on the left"),
        ("return residuals", "line 4, in `squared_error_cost`: `return residuals`"),
        ("return 'J'", "not numeric"),
        ("y -= X @ theta; return y @ y / (2 * m)", "changes its argument `y`"),
        ("return r[0] ** 2 / (2 * m)", "Only the first example"),
        ("return r[1:] @ r[1:] / (2 * m)", "first example is left out"),
        ("return np.sum((X @ theta + y) ** 2) / (2 * m)", "opposite sign"),
        ("return -(r @ r) / (2 * m) * np.nan", "`nan`"),
        ("return 0.0", "same number whatever the input"),
        ("raise SystemExit", "SystemExit"),
        ("return squared_error_cost(theta, X, y)", "RecursionError"),
    ],
)
def test_general_diagnoses(notebook, body, words):
    result = check(notebook(COST + body)["squared_error_cost"], seed=1)
    assert not result.passed
    assert words in result.cause


@pytest.mark.parametrize("body", ["raise NotImplementedError", "pass", "...", "'''Doc.'''"])
def test_blank_is_not_attempted(notebook, body):
    result = check(notebook(f"def sigmoid(z):\n    {body}")["sigmoid"])
    assert not result
    assert "not attempted" in result.message


def test_feedback_shows_smallest_case_and_lets_one_rerun_it(notebook):
    answer = notebook(COST + "return r @ r / m")["squared_error_cost"]
    result = check(answer, seed=1)
    assert result.example["X"].shape == (1, 2)
    assert f"you returned: {answer(**result.example):.7g}" in result.message
    assert f"expected    : {linear.squared_error_cost(**result.example):.7g}" in result.message


def test_groups_earn_credit_separately(notebook):
    cell = (
        "def logistic_cost(t, X, y, l2):\n    return np.mean(np.logaddexp(0, X @ t) - y * (X @ t))"
    )
    result = check(notebook(cell)["logistic_cost"], seed=1)
    assert result.groups["basic"]
    assert not result.groups["penalty"]
    assert "`l2` were 0" in result.cause


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return np.array([r.mean(), np.mean(r @ x)])", "the `@` in `r @ x`"),
        ("return np.array(r.mean(), (r * x).mean())", "parentheses of their own"),
        ("return np.array([r.mean(), (r * r).mean()])", "needs the argument `x`"),
    ],
)
def test_faulty_line_is_found(notebook, body, words):
    cell = f"def line_gradient(t, x, y):\n    r = t[0] + t[1] * x - y\n    {body}"
    cause = check(notebook(cell)["line_gradient"], seed=1).cause
    assert "line 3" in cause
    assert words in cause


def test_clipping_does_not_fix_overflow(notebook):
    answer = notebook("""
        def binary_cross_entropy(z, y):
            h = np.clip(1 / (1 + np.exp(-z)), 1e-12, 1 - 1e-12)
            return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))
    """)["binary_cross_entropy"]
    assert "clipping" in check(answer).cause


@pytest.mark.parametrize(
    ("head", "result", "words"),
    [
        ("cosine_factor(p)", "(1 + np.cos(np.pi) * p) / 2", "`np.cos` closes too early"),
        ("cosine_factor(p)", "np.cos(np.pi * p + 1) / 2", "`np.cos` closes too late"),
        ("squared_error_gradient(t, X, y)", "(X.T @ X @ t - y) / len(y)", "missing after `X.T`"),
        ("cross_stage_forward(x, k, f)", "np.hstack([x[:k], f(x[k:])])", "more than once: a slice"),
        (
            "gaussian_log_density(y, mu, v)",
            "np.log(np.exp(-((y - mu) ** 2) / (2 * v)) / np.sqrt(2 * np.pi * v))",
            "right on ordinary inputs",
        ),
    ],
)
def test_misplaced_parentheses_and_repeated_faults_are_found(notebook, head, result, words):
    answer = notebook(f"def {head}:\n    return {result}")[head.partition("(")[0]]
    assert words in check(answer, seed=1).cause


@pytest.mark.parametrize("helper", ["return 1 / (1 + np.exp(z))", "raise NotImplementedError"])
def test_wrong_earlier_exercise_is_named(notebook, helper):
    variables = notebook(f"""
        def sigmoid(z):
            {helper}
        def cross_entropy_gradient(theta, X, y):
            return X.T @ (sigmoid(X @ theta) - y) / len(y)
    """)
    own = variables["sigmoid"]
    assert "calls your `sigmoid`" in check(variables["cross_entropy_gradient"]).cause
    assert variables["sigmoid"] is own


def test_notebook_variable_is_named(notebook):
    notebook("m = 392")
    answer = notebook("def line_cost(t, x, y):\n    return sum((t[0] + t[1] * x - y)**2) / (2 * m)")
    assert "reads `m` from the notebook" in check(answer["line_cost"]).cause


def test_learners_state_is_untouched(notebook, capsys):
    variables = notebook("""
        import random, warnings
        calls, log, table = 0, [], np.zeros(2)
        def sigmoid(z):
            global calls, fresh
            calls += 1; fresh = 1; log.append(z); table[:] = 7
            np.random.seed(0); random.random(); np.seterr(all="raise", over="ignore")
            print("debug"); warnings.warn("careful")
            return 1 / (1 + np.exp(-z.clip(-700, 700)))
    """)
    before = random.getstate(), np.random.get_state()[1].tolist(), np.geterr()  # noqa: NPY002
    assert check(variables["sigmoid"]).passed
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), np.geterr())  # noqa: NPY002
    assert (variables["calls"], variables["log"], variables["table"].sum()) == (0, [], 0)
    assert "fresh" not in variables
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "definition",
    [
        "relu = lambda z: np.maximum(z, 0)",
        "import functools\nrelu = functools.partial(np.maximum, 0)",
        "relu = np.vectorize(lambda z: max(z, 0.0))",
        "def log(f):\n    return lambda *a: f(*a)\n@log\ndef relu(z):\n    return z * (z > 0)",
    ],
)
def test_any_callable_is_accepted(notebook, definition):
    assert notebook(f"from coursepkg import check\n{definition}\nresult = check(relu)")["result"]


@pytest.mark.parametrize(
    "definition",
    [
        "def sigmoid(z): return linear.sigmoid(z)",
        "f = linear.sigmoid\ndef sigmoid(z): return 1 - f(-z)",
        "sigmoid = linear.sigmoid",
    ],
)
def test_calling_solution_is_not_correct(notebook, definition):
    cell = f"from coursepkg import check, linear\n{definition}\nresult = check(sigmoid)"
    assert "package's own solution" in notebook(cell)["result"].cause


@pytest.mark.parametrize(
    ("name", "definition"),
    [
        ("qr_least_squares", "(X, y): return np.linalg.lstsq(X, y)[0]"),
        ("normal_equation", "(X, y): return np.linalg.lstsq(X, y)[0]"),
        ("tent", "(x, a, b, c): return np.interp(x, [a, b, c], [0, 1, 0])"),
    ],
)
def test_demanded_method_is_enforced(notebook, name, definition):
    assert check(notebook(f"def {name}{definition}")[name]).cause.startswith("The values are right")


def test_hint_below_check_does_not_hide_verdict(notebook, capsys):
    notebook("from coursepkg import check, hint\ndef relu(z): return -z\ncheck(relu)\nhint(relu)")
    assert "not yet" in capsys.readouterr().out


def test_half_written_class_is_attempt(notebook):
    variables = notebook("""
        class Softplus:
            def forward(self, z):
                return np.logaddexp(0, z)
            def backward(self, grad):
                raise NotImplementedError
    """)
    assert "in `backward`" in check(variables["Softplus"]).cause


def test_truncation_by_integer_theta_is_named(notebook):
    variables = notebook("""
        def descent_step(theta, grad, lr):
            new = np.zeros_like(theta)
            new[:] = theta - lr * grad
            return new
    """)
    assert "`dtype=float`" in check(variables["descent_step"]).cause


def test_none_is_traced_to_its_source(notebook):
    variables = notebook("""
        def minibatches(m, batch_size, rng):
            order = rng.shuffle(np.arange(m))
            return [order[i : i + batch_size] for i in range(0, m, batch_size)]
    """)
    assert "what `rng.shuffle(np.arange(m))` returns" in check(variables["minibatches"]).cause


@pytest.mark.parametrize(
    ("name", "definition", "words"),
    [
        ("line_gradient", "(t, x, y): return [(r := t[0] + t[1] * x - y).sum(), r @ x]", "`m`"),
        ("he_init", "(a, b, rng): return rng.normal(0, (2 / (a + b)) ** 0.5, (a, b))", "Xavier"),
        (
            "log_evidence",
            "(f, w, a, A): return f + (sum(np.log(a) - a * w**2) - np.log(np.linalg.det(A))) / 2",
            "slogdet",
        ),
        (
            "split_rows",
            "(m, a, b, rng): return (p := rng.permutation(m))[a:-b], p[:a], p[-b:]",
            "shape",
        ),
        ("clip_by_norm", "(g, c): return g * c / max(c, g @ g)", "square root"),
    ],
)
def test_cause_does_not_depend_on_seed(notebook, name, definition, words):
    answer = notebook(f"def {name}{definition}")[name]
    (cause,) = {check(answer, seed=seed).cause for seed in range(6)}
    assert words in cause


@pytest.mark.parametrize(
    ("argument", "words"),
    [(None, "function itself"), ("sigmoid", "no quotes"), (lambda z: z, "no exercise called")],
)
def test_misuse_is_explained(argument, words):
    assert words in check(argument).message


def test_misspelt_name_gets_nearest(notebook):
    assert "`sigmoid`?" in check(notebook("def sigmod(z): return z")["sigmod"]).message


def test_wrong_signature_is_named(notebook):
    assert "`(z)`" in check(notebook("def sigmoid(z, k): return z")["sigmoid"]).cause


def test_use_says_which_version_it_chose(notebook, capsys):
    assert use(notebook("def sigmoid(z): return z")["sigmoid"]) is linear.sigmoid
    assert "package's" in capsys.readouterr().out
    mine = use(notebook("def descent_step(a, b, c): return list(a - c * b)")["descent_step"])
    assert "your descent_step" in capsys.readouterr().out
    assert mine(np.ones(2), np.ones(2), lr=0.5).tolist() == [0.5, 0.5]


def test_hints_come_one_at_time():
    first, second = hint("softmax").message, hint(linear.softmax).message
    assert "Hint 2" not in first
    assert "Hint 2 of 2" in second


def test_solution_shows_live_source_that_needs_no_helper_of_learners():
    shown = solution("cross_entropy_gradient").message
    assert "def cross_entropy_gradient(theta, X, y):" in shown
    assert "linear.sigmoid(X @ theta)" in shown


def test_judge_needs_only_plain_data_from_driver():
    exercise = bank.find_exercise("precision_recall")
    for case in exercise.draw(3):
        sent = json.dumps([v.tolist() for v in run_case(exercise, exercise.solution, case).values])
        assert judge_outcome(exercise, case, Outcome(tuple(map(np.array, json.loads(sent))))).passed


def test_no_cause_is_claimed_without_evidence(notebook):
    variables = notebook(
        "def cross_stage_forward(x, k, f): return np.hstack([x[:, :1], f(x[:, 1:])])"
    )
    result = check(variables["cross_stage_forward"])
    assert result.cause is None
    assert "The smallest case that fails" in result.message
