import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as oracle
from sklearn import preprocessing
lazy from sklearn.datasets import load_breast_cancer

from coursepkg import datasets, features, metrics, tables

FORMS = {
    "array": np.asarray,
    "list": lambda values: np.asarray(values).tolist(),
    "column": lambda values: np.asarray(values)[:, None],
    "Series": lambda values: pd.Series(values, index=np.arange(len(values))[::-1]),
    "DataFrame": lambda values: pd.DataFrame({"y": values}),
    "objects": lambda values: np.asarray(values).astype(object),
}
forms = st.sampled_from(list(FORMS.values()))
matrix_forms = st.sampled_from([np.asarray, np.ndarray.tolist, pd.DataFrame])
dtypes = st.sampled_from([bool, np.uint8, np.int8, np.int64, np.float32, np.float64])
seeds = st.integers(0, 999)


@settings(max_examples=100)
@given(st.integers(2, 9), st.integers(1, 4), st.integers(1, 7), dtypes, matrix_forms, forms)
def test_features_match_scikit_learn(m, n, degree, dtype, as_matrix, as_vector):
    X, X_train = np.random.default_rng([m, n]).uniform(0, 127, (2, m, n)).astype(dtype)
    exact, exact_train = X.astype(float), X_train.astype(float)
    expand = preprocessing.PolynomialFeatures(degree, include_bias=False).fit_transform
    np.testing.assert_allclose(features.polynomial(as_matrix(X), degree), expand(exact))
    np.testing.assert_allclose(features.powers(as_vector(X[:, 0]), degree), expand(exact[:, :1]))
    expected = preprocessing.add_dummy_feature(exact)
    np.testing.assert_array_equal(features.add_intercept(as_matrix(X)), expected)
    expected = preprocessing.StandardScaler().fit(exact_train).transform(exact)
    np.testing.assert_allclose(features.standardize(as_matrix(X), as_matrix(X_train)), expected)


@given(st.floats(1e-9, 1e9), st.integers(0, 3))
def test_column_that_is_constant_up_to_rounding_is_not_scaled(value, ulps):
    X_train = value + np.spacing(value) * ulps * (np.arange(200)[:, None] % 2)
    X = np.array([[1.5 * value]])
    expected = preprocessing.StandardScaler().fit(X_train).transform(X)
    np.testing.assert_allclose(features.standardize(X, X_train), expected)
    frame = pd.DataFrame({"a": X_train[:, 0], "b": np.sin(np.arange(200))})
    encoded = tables.Encoder().fit(frame).transform(frame.assign(a=1.5 * value))
    assert np.abs(encoded).max() <= max(2, value)


def test_standardize_matches_columns_by_name():
    frame = pd.DataFrame({"a": [1, 3], "b": [10, 50]})
    assert features.standardize(frame[["b", "a"]], frame).tolist() == [[-1, -1], [1, 1]]


@settings(max_examples=100)
@given(st.integers(2, 40), seeds, dtypes, dtypes, forms, forms)
def test_binary_metrics_match_scikit_learn(m, seed, y_dtype, dtype, y_form, form):
    rng = np.random.default_rng(seed)
    y, predicted = np.append([0, 1], rng.integers(0, 2, m - 2)), rng.integers(0, 2, m)
    scores = rng.integers(0, 5, m).astype(dtype)  # with ties
    labels, exact = (y_form(y.astype(y_dtype)), form(predicted.astype(dtype))), scores.astype(float)
    for ours, theirs in [
        (metrics.roc_auc, oracle.roc_auc_score),
        (metrics.r_squared, oracle.r2_score),
        (metrics.rmse, oracle.root_mean_squared_error),
    ]:
        assert ours(labels[0], form(scores)) == pytest.approx(theirs(y, exact))
    expected = oracle.roc_curve(y, exact, drop_intermediate=False)[:2]
    np.testing.assert_allclose(metrics.roc_curve(labels[0], form(scores)), expected)
    assert metrics.accuracy(*labels) == oracle.accuracy_score(y, predicted)
    assert np.array_equal(
        metrics.confusion_matrix(*labels, 2), oracle.confusion_matrix(y, predicted)
    )
    expected = oracle.precision_recall_fscore_support(
        y, predicted, average="binary", zero_division=0
    )
    assert (*metrics.precision_recall(*labels), metrics.f1_score(*labels)) == pytest.approx(
        expected[:3]
    )
    assert np.array_equal(features.one_hot(labels[0], 2), np.eye(2)[y])


@given(
    st.sampled_from([[0, 1, 2], [1, 2], [-1, 1], ["no", "yes"], ["0", "1"]]), seeds, forms, forms
)
def test_other_labels_are_scored_correctly_or_refused(classes, seed, y_form, form):
    rng = np.random.default_rng(seed)
    y, predicted = np.append(classes, rng.choice(classes, 9)), rng.choice(classes, 9 + len(classes))
    labels = y_form(y), form(predicted)
    assert metrics.accuracy(*labels) == oracle.accuracy_score(y, predicted)
    expected = oracle.f1_score(y, predicted, average="macro")
    assert metrics.f1_score(*labels, average="macro") == pytest.approx(expected)
    for function in (metrics.precision_recall, metrics.f1_score, metrics.roc_auc):
        with pytest.raises(ValueError, match=r"labels must be|scores must be"):
            function(*labels)
    with pytest.raises(ValueError, match="labels must be"):
        metrics.confusion_matrix(*labels, 2)
    with pytest.raises(ValueError, match="labels must be"):
        features.one_hot(labels[0], 2)


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (metrics.accuracy, (["0", "1"], [0, 1]), "never equals"),
        (metrics.precision_recall, ([0, 1], [0.2, 0.9]), "Threshold"),
        (metrics.rmse, ([1, 2], np.eye(2)), "same shape"),
        (metrics.roc_auc, ([0, 1], [[3, -1], [0, 2]]), "not logits"),
        (metrics.roc_auc, ([1, 1], [0.2, 0.9]), "both 0 and 1"),
        (features.standardize, (np.ones((3, 1)), np.eye(3)), "columns of X_train"),
        (features.powers, (np.eye(2), 2), "one value per example"),
        (features.split_rows, (10, 8, 8, 0), "at most m=10"),
        (features.split_rows, (10, 0.2, 0.2, 0), "m_val must be an integer"),
        (features.add_intercept, ([["a"]],), "real numbers"),
    ],
)
def test_invalid_arguments_are_named(function, arguments, words):
    with pytest.raises(ValueError, match=words):
        function(*arguments)


def test_biopsies_are_scikit_learns_with_malignant_as_1():
    X, y = load_breast_cancer(return_X_y=True)
    data = datasets.breast_cancer()
    assert np.array_equal(data.X, X)
    assert np.array_equal(data.y, 1 - y)


def test_every_data_file_is_credited_and_the_whole_stays_small():
    directory = datasets.tabular.DATA
    credits = (directory / "README.md").read_text()
    files = [path for path in directory.iterdir() if path.name != "README.md"]
    assert [path.name for path in files if f"`{path.name}`" not in credits] == []
    assert sum(path.stat().st_size for path in files) < 10e6


def test_unknown_column_lists_the_known_ones():
    with pytest.raises(ValueError, match="weight_tonnes"):
        datasets.auto_mpg()["weight"]
