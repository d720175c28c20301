import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn import linear_model, multiclass

from coursepkg import datasets, features, linear
from coursepkg._backend.logistic_objective import CrossEntropy


def make_oracle(l2):
    return linear_model.LogisticRegression(
        solver="newton-cholesky", tol=1e-12, alpha=l2, max_iter=500
    )


@pytest.mark.parametrize("load", [datasets.breast_cancer, datasets.penguins])
@pytest.mark.parametrize("l2", [0.1, 1.0, 100.0])
def test_defaults_reach_the_optimum_on_unscaled_data(load, l2):
    data = load()
    ours, theirs = linear.LogisticRegression(l2=l2).fit(data.X, data.y), make_oracle(l2)
    theirs.fit(data.X, data.y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-6)
    np.testing.assert_allclose(ours.predict_proba(data.X), theirs.predict_proba(data.X), atol=1e-6)


@pytest.mark.parametrize("solver", ["newton", "lbfgs", "descent"])
@pytest.mark.parametrize("kind", ["softmax", "one-vs-all"])
@pytest.mark.parametrize("l2", [0, 1.0])
def test_every_solver_and_scheme(solver, kind, l2):
    data = datasets.penguins()
    X = data["bill_length_mm", "bill_depth_mm"]
    ours = linear.LogisticRegression(l2=l2, multiclass=kind, solver=solver).fit(X, data.y)
    theirs = (
        make_oracle(l2) if kind == "softmax" else multiclass.OneVsRestClassifier(make_oracle(l2))
    )
    expected = theirs.fit(X, data.y).predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-5)


@given(st.integers(4, 15), st.integers(1, 25), st.integers(2, 4))
def test_any_shape_matches_scikit_learn(m, n, K):
    X, y = np.random.default_rng([m, n]).normal(size=(m, n)), np.arange(m) % K
    ours = linear.LogisticRegression().fit(X, y)
    np.testing.assert_allclose(ours.coef_, make_oracle(1).fit(X, y).coef_, atol=1e-6)


@pytest.mark.parametrize("solver", ["auto", "newton", "lbfgs", "descent"])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([0, 1, 2, 3], [0, 0, 1, 1]),
        ([0, 1, 1, 2], [0, 0, 1, 1]),  # separable but for a tie
        ([0, 1, 2, 3, 8, 9], [0, 1, 0, 1, 2, 2]),  # only the last class is
    ],
)
def test_separable_classes_have_no_unpenalized_optimum(x, y, solver):
    with pytest.raises(ValueError, match="separable"):
        linear.LogisticRegression(l2=0, solver=solver).fit(np.c_[x], y)


def test_collinear_and_constant_columns_change_no_prediction():
    data = datasets.breast_cancer()
    X = data.X[:, :3]
    padded = np.column_stack([X, 2 * X[:, 0] + 1, np.full(569, 0.1)])
    ours = linear.LogisticRegression(l2=0).fit(padded, data.y).predict_proba(padded)
    np.testing.assert_allclose(ours, make_oracle(0).fit(X, data.y).predict_proba(X), atol=1e-7)


def test_text_labels_come_back_as_text():
    data = datasets.penguins()
    names = np.array(data.classes)[data.y]
    by_name = linear.LogisticRegression().fit(data.X, names.tolist())
    by_number = linear.LogisticRegression().fit(data.X, data.y)
    assert by_name.classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
    assert np.array_equal(by_name.predict(data.X), by_name.classes_[by_number.predict(data.X)])


@given(st.integers(1, 8), st.integers(1, 4), st.integers(1, 4))
def test_derivatives_match_finite_differences(m, n, K):
    rng = np.random.default_rng([m, n, K])
    X = features.add_intercept(rng.normal(size=(m, n)))
    if K == 1:
        shape, y = (n + 1,), rng.integers(0, 2, m)
        cost, gradient, hessian = (
            linear.logistic_cost,
            linear.logistic_gradient,
            linear.logistic_hessian,
        )
    else:
        shape, y = (n + 1, K), features.one_hot(rng.integers(0, K, m), K)
        cost, gradient, hessian = (
            linear.softmax_cost,
            linear.softmax_gradient,
            linear.softmax_hessian,
        )
    theta = rng.normal(size=shape)
    derivatives = approx_fprime(theta.ravel(), lambda t: cost(t.reshape(shape), X, y, 0.7))
    second_derivatives = approx_fprime(
        theta.ravel(), lambda t: gradient(t.reshape(shape), X, y, 0.7).ravel()
    )
    np.testing.assert_allclose(gradient(theta, X, y, 0.7).ravel(), derivatives, atol=1e-5)
    np.testing.assert_allclose(hessian(theta, X, 0.7), second_derivatives, atol=1e-5)


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize(
    "variant", ["none", "rare column", "rare class", "sorted", "far from zero"]
)
def test_many_rows_reach_the_same_optimum(K, variant):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 4)) * [1, 10, 0.1, 1]
    y = (X @ rng.normal(size=(4, K)) / 3 + rng.gumbel(size=(12_000, K))).argmax(axis=1)
    if variant == "rare column":
        X[:, 3] = np.isin(np.arange(12_000), [1, 7, 13, 19])
    elif variant == "rare class":
        y[20:][y[20:] == 1] = 0
        y[1] = 1
    elif variant == "sorted":
        X, y = X[np.argsort(y)], np.sort(y)
    elif variant == "far from zero":
        X += 100
    ours, theirs = linear.LogisticRegression().fit(X, y), make_oracle(1).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


@given(st.integers(2, 8), st.integers(1, 4), st.integers(1, 4))
def test_solvers_objective_equals_the_lessons_formulas(m, n, K):
    rng = np.random.default_rng([m, n, K])
    X, theta = features.add_intercept(rng.normal(size=(m, n))), rng.normal(size=(n + 1, K))
    Y = np.eye(K + (K == 1))[rng.integers(0, max(K, 2), m)][:, :K]
    prefix, t, y = ("logistic", theta[:, 0], Y[:, 0]) if K == 1 else ("softmax", theta, Y)
    objective = CrossEntropy(
        X, Y, np.ones((m, 1)), 0.7, linear.sigmoid if K == 1 else linear.softmax
    )
    for name, arguments in {"cost": (X, y), "gradient": (X, y), "hessian": (X,)}.items():
        expected = getattr(linear, f"{prefix}_{name}")(t, *arguments, 0.7)
        actual = getattr(objective, f"compute_{name}")(theta)
        np.testing.assert_allclose(np.ravel(actual), np.ravel(expected), atol=1e-12)


@pytest.mark.parametrize(("m", "l1"), [(200, 2.0), (12_000, 0)])
def test_class_weight_equals_repeating_the_class(m, l1):
    rng = np.random.default_rng(m)
    X = rng.normal(size=(m, 3))
    y = np.where(X[:, 0] + rng.logistic(size=m) > 1, "rare", "common")
    repeated = np.append(np.arange(m), np.flatnonzero(y == "rare"))
    weighted = linear.LogisticRegression(l1=l1, class_weight={"rare": 2}).fit(X, y)
    expected = linear.LogisticRegression(l1=l1).fit(X[repeated], y[repeated])
    np.testing.assert_allclose(weighted.coef_, expected.coef_, atol=1e-6)
