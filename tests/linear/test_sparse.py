import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model

from coursepkg import datasets, features, linear


@pytest.mark.parametrize(("l1", "l2"), [(10, 0), (5e3, 0), (1e5, 0), (5e3, 500)])
def test_lasso_matches_scikit_learn_on_unscaled_houses(l1, l2):
    data = datasets.ames_housing()
    ours = linear.LinearRegression(l1=l1, l2=l2).fit(data.X, data.y)
    settings = {"alpha": (l1 + l2) / 2930, "l1_ratio": l1 / (l1 + l2), "tol": 1e-14}
    theirs = linear_model.ElasticNet(**settings, max_iter=100_000).fit(data.X, data.y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)
    assert np.array_equal(ours.coef_ == 0, theirs.coef_ == 0)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)


@given(st.integers(2, 30), st.integers(1, 60), st.integers(1, 60), st.sampled_from([1e-3, 0.1, 3]))
def test_lasso_meets_the_optimality_conditions_at_any_shape_and_rank(m, n, rank, l1):
    rng = np.random.default_rng([m, n, rank])
    X, y = rng.normal(size=(m, rank)) @ rng.normal(size=(rank, n)), rng.normal(size=m)
    X = np.column_stack([X, X[:, 0], np.full(m, 0.1)])
    model = linear.LinearRegression(l1=l1).fit(X, y)
    negative_gradient, active = X.T @ (y - model.predict(X)), model.coef_ != 0
    np.testing.assert_allclose(
        negative_gradient[active], l1 * np.sign(model.coef_[active]), atol=1e-7
    )
    assert np.abs(negative_gradient).max() <= l1 + 1e-7


def test_path_matches_scikit_learns():
    data = datasets.auto_mpg()
    X, y = features.standardize(data.X, data.X), data.y - data.y.mean()
    strengths, weights = linear.lasso_path(X, y, steps=20)
    expected = linear_model.lasso_path(X, y, alphas=strengths / 392, tol=1e-14, max_iter=100_000)[1]
    np.testing.assert_allclose(weights, expected.T, atol=1e-8)
    assert not weights[0].any()


@pytest.mark.parametrize("load", [datasets.breast_cancer, datasets.penguins])
@pytest.mark.parametrize("l2", [0, 1.0])
def test_sparse_classifiers_meet_the_optimality_conditions(load, l2):
    data = load()
    model = linear.LogisticRegression(l1=3, l2=l2).fit(data.X, data.y)
    residuals = (np.eye(len(data.classes))[data.y] - model.predict_proba(data.X))[
        :, -len(model.coef_) :
    ]
    negative_gradient, active = residuals.T @ data.X - l2 * model.coef_, model.coef_ != 0
    np.testing.assert_allclose(
        negative_gradient[active], 3 * np.sign(model.coef_[active]), atol=1e-4
    )
    np.testing.assert_allclose(residuals.sum(axis=0), 0, atol=1e-7)
    assert np.abs(negative_gradient).max() <= 3 + 1e-4
    assert not active.all()
