from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model

from coursepkg import datasets, features, linear
from coursepkg.estimator import ConvergenceWarning


def exact_least_squares(X, y):
    """Solve the normal equation in rational arithmetic, which has no rounding at all."""
    A = np.array([[Fraction(v) for v in row] for row in features.add_intercept(X)])
    system = A.T @ np.column_stack([A, [Fraction(v) for v in y]])
    for k in range(len(system)):
        system[k] /= system[k, k]
        for j in set(range(len(system))) - {k}:
            system[j] -= system[j, k] * system[k]
    return system[:, -1].astype(float)


@pytest.mark.parametrize("solver", ["auto", "qr", "normal", "descent"])
@pytest.mark.parametrize("l2", [0, 30.0])
def test_every_solver_matches_scikit_learn_on_unscaled_houses(solver, l2):
    data = datasets.ames_housing()
    ours = linear.LinearRegression(l2=l2, solver=solver).fit(data.X, data.y)
    theirs = linear_model.Ridge(alpha=l2, solver="svd").fit(data.X, data.y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-5)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)
    assert ours.score(data.X, data.y) == pytest.approx(theirs.score(data.X, data.y))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("degree", [1, 3, 5, 8, 10])
def test_ill_conditioned_polynomials_lose_only_what_their_condition_number_forces(degree, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-9, -3, 80)
    X, y = features.powers(x, degree), np.tanh(x + 6) + 0.01 * rng.normal(size=80)
    model, exact = linear.LinearRegression().fit(X, y), exact_least_squares(X, y)
    # Rounding X alone moves the exact solution by about eps * condition number, in the norm that
    # gives each column unit length. The normal equation's error is the square of that factor.
    A = features.add_intercept(X)
    column_norms = np.linalg.norm(A, axis=0)
    error = np.linalg.norm((np.append(model.intercept_, model.coef_) - exact) * column_norms)
    bound = 10 * np.finfo(float).eps * np.linalg.cond(A / column_norms)
    assert error <= bound * np.linalg.norm(exact * column_norms)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 12), st.sampled_from([0, 0.5]))
def test_any_shape_and_rank_gives_the_shortest_best_fit(m, n, rank, l2):
    rng = np.random.default_rng([m, n, rank])
    X, y = rng.normal(size=(m, rank)) @ rng.normal(size=(rank, n)) + 5, rng.normal(size=m)
    A = np.vstack([X - X.mean(axis=0), np.sqrt(l2) * np.eye(n)])
    minimum_norm = np.linalg.pinv(A, rcond=1e-10) @ np.append(y - y.mean(), np.zeros(n))
    np.testing.assert_allclose(
        linear.LinearRegression(l2=l2).fit(X, y).coef_, minimum_norm, atol=1e-7
    )


def test_constant_and_shifted_columns_change_no_prediction():
    cars = datasets.auto_mpg()
    padded = np.column_stack([cars.X, np.full(392, 0.1), np.zeros(392), cars.X[:, 3] + 1e4])
    plain = linear.LinearRegression().fit(cars.X, cars.y)
    model = linear.LinearRegression().fit(padded, cars.y)
    np.testing.assert_allclose(model.predict(padded), plain.predict(cars.X), rtol=1e-8)
    np.testing.assert_allclose(model.coef_[[6, 7, 8]], [0, 0, plain.coef_[3] / 2], atol=1e-7)
    with pytest.raises(ValueError, match="collinear"):
        linear.LinearRegression(solver="normal").fit(padded, cars.y)


def test_descent_says_when_it_did_not_arrive():
    x = np.linspace(1, 2, 20)
    with pytest.warns(ConvergenceWarning, match="did not reach"):
        linear.LinearRegression(solver="descent").fit(features.powers(x, 6), np.sin(9 * x))
