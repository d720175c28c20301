"""Metrics and class weights in `fit`, `evaluate` and `cross_validate`."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nn.test_fit import LABELS, X, fit, make_network
from scipy.special import expit, softmax
from sklearn import linear_model, model_selection
from sklearn import metrics as oracle

from coursepkg import datasets, linear, metrics, nn, optim, probabilistic, training, viz
from coursepkg import regularization as reg

ALL_METRICS = {name: getattr(metrics, name) for name in metrics.__all__}
NOISY_LABELS = np.where(np.arange(90) % 7, LABELS, LABELS[::-1])


@pytest.mark.parametrize("target_form", ["labels", "column", "one-hot"])
@pytest.mark.parametrize(("outputs", "K"), [(1, 2), (2, 2), (3, 3)])
def test_every_metric_works_in_fit(outputs, K, target_form):
    labels, model = NOISY_LABELS % K, make_network(outputs=outputs)
    Y = np.eye(K)[labels][:, -outputs:]
    y = {"labels": labels, "column": labels[:, None], "one-hot": Y}[target_form]
    binary_only = {"precision_recall", "roc_curve"} if K > 2 else set()
    chosen = {name: f for name, f in ALL_METRICS.items() if name not in binary_only}
    loss = nn.BinaryCrossEntropy() if outputs == 1 else nn.SoftmaxCrossEntropy()
    history = fit(model, y=y, loss=loss, metrics=chosen, validation=(X, y), progress=True)

    z = model.predict(X).astype(float)
    p = expit(z) if outputs == 1 else softmax(z, axis=1)
    predicted = p[:, 0] > 0.5 if outputs == 1 else p.argmax(axis=1)
    expected = {
        "accuracy": oracle.accuracy_score(labels, predicted),
        "confusion_matrix": oracle.confusion_matrix(labels, predicted),
        "f1_score": oracle.f1_score(labels, predicted, average="binary" if K == 2 else "macro"),
        "r_squared": oracle.r2_score(Y, p),
        "rmse": oracle.root_mean_squared_error(Y, p),
        "roc_auc": oracle.roc_auc_score(labels, p[:, -1] if K == 2 else p, multi_class="ovr"),
    }
    if K == 2:
        scores = oracle.precision_recall_fscore_support(labels, predicted, average="binary")
        expected["precision_recall"] = scores[:2]
        expected["roc_curve"] = oracle.roc_curve(labels, p[:, -1], drop_intermediate=False)[:2]
    assert expected.keys() == chosen.keys()
    for name, value in expected.items():
        np.testing.assert_allclose(history[f"val_{name}"][-1], value, atol=1e-6, err_msg=name)
    assert viz.history(history).png()


def test_regression_metric_gets_the_mean_of_a_mixture():
    model, loss = make_network(outputs=6), probabilistic.MixtureLoss(2)
    fit(model, y=X[:, 0], loss=loss)
    assert (
        training.evaluate(model, X, X[:, 0], loss=loss, metrics={"r2": metrics.r_squared})["r2"]
        > 0.8
    )


@pytest.mark.parametrize("as_column", [False, True])
@pytest.mark.parametrize(
    "metric",
    [
        lambda y, z: np.abs(y - z).mean(),
        lambda y, z: np.abs(y.ravel() - z[:, 0]).mean(),
        lambda y, z: np.abs(y - z.ravel()).mean(),
    ],
)
def test_custom_metric_does_not_broadcast(metric, as_column):
    model = make_network(outputs=1)
    y = model.predict(X) + 1 if as_column else model.predict(X)[:, 0] + 1
    scores = training.evaluate(model, X, y, loss=nn.SquaredError(), metrics={"mae": metric})
    assert scores["mae"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("metric", "mode", "select_best"),
    [
        (metrics.r_squared, None, np.argmax),
        (metrics.roc_auc, None, np.argmax),
        (metrics.rmse, None, np.argmin),
        (functools.partial(metrics.f1_score, average="macro"), None, np.argmax),
        (lambda y, z: z.std(), "max", np.argmax),
        (lambda y, z: z.std(), "min", np.argmin),
    ],
)
def test_early_stopping_follows_the_metrics_direction(metric, mode, select_best):
    stopping = training.EarlyStopping(5, monitor="val_score", mode=mode)
    options = {"metrics": {"score": metric}, "validation": (X[45:], NOISY_LABELS[45:])}
    history = fit(make_network(), X[:45], LABELS[:45], callbacks=stopping, **options)
    assert stopping.best_epoch == select_best(history["val_score"]) + 1


@pytest.mark.parametrize("callback_class", [training.EarlyStopping, optim.ReduceOnPlateau])
def test_unknown_direction_is_refused(callback_class):
    with pytest.raises(ValueError, match='mode="min" or mode="max"'):
        fit(make_network(), metrics={"mine": min}, callbacks=callback_class(monitor="mine"))


@pytest.mark.parametrize("load_data", [datasets.breast_cancer, datasets.penguins])
def test_cross_validation_gives_each_metric_what_it_takes(load_data):
    data = load_data()
    inputs, y = data.X[:, :2], np.array(data.classes)[data.y]
    folds = reg.stratified_k_folds(y, 5, np.random.default_rng(0))
    peer = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-10)
    for score, scoring in [(metrics.roc_auc, "roc_auc_ovr"), (metrics.accuracy, "accuracy")]:
        actual = reg.cross_validate(
            linear.LogisticRegression(), inputs, y, score=score, stratify=True
        )
        expected = model_selection.cross_val_score(peer, inputs, y, cv=folds, scoring=scoring)
        np.testing.assert_allclose(actual, expected)


def test_cross_validation_interprets_a_networks_logits():
    def train_model(inputs, y):
        fit(model := make_network(outputs=1), inputs, y, loss=nn.BinaryCrossEntropy())
        return model

    y = X[:, 0] > 0
    expected = reg.cross_validate(train_model, X, y, score=lambda y, z: np.mean(y == (z > 0)))
    assert np.array_equal(reg.cross_validate(train_model, X, y, score=metrics.accuracy), expected)
    with pytest.raises(ValueError, match="newly trained"):
        reg.cross_validate(make_network(), X, y, score=metrics.accuracy)


@given(st.lists(st.sampled_from("aaab c"), min_size=6, max_size=60), st.integers(2, 6))
def test_stratified_folds_partition_every_class_evenly(labels, k):
    y, folds = np.array(labels), reg.stratified_k_folds(labels, k, np.random.default_rng(0))
    assert sorted(np.concatenate([validation for _, validation in folds])) == list(range(len(y)))
    assert all(sorted([*train, *validation]) == list(range(len(y))) for train, validation in folds)
    for label in set(labels):
        assert np.ptp([np.sum(y[validation] == label) for _, validation in folds]) <= 1


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3.0}])
@pytest.mark.parametrize("K", [2, 3])
def test_class_weights_reach_scikit_learns_optimum(K, class_weight):
    y = NOISY_LABELS % 3 if K == 3 else (NOISY_LABELS > 0).astype(int)
    options = {"class_weight": class_weight, "solver": "newton-cholesky", "tol": 1e-12}
    expected = linear_model.LogisticRegression(**options).fit(X, y).predict_proba(X)
    estimator = linear.LogisticRegression(class_weight=class_weight).fit(X, y)
    np.testing.assert_allclose(estimator.predict_proba(X), expected, atol=1e-7)

    loss = (nn.BinaryCrossEntropy if K == 2 else nn.SoftmaxCrossEntropy)(class_weight=class_weight)
    model = nn.Sequential(nn.Dense(2, 1 if K == 2 else 3), seed=0)
    assert nn.check_gradients(model, X, y, loss=loss)
    options = {"epochs": 300, "batch_size": 10, "callbacks": optim.CosineDecay()}
    fit(model, y=y, loss=loss, optimizer=optim.SGD(0.2), penalties=reg.L2(1), **options)
    assert loss.predict(model.predict(X))[:, -1] == pytest.approx(expected[:, -1], abs=0.01)


@pytest.mark.parametrize("class_weight", ["auto", [1, 2], {5: 1}, {0: -1}])
def test_invalid_class_weights_are_named(class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        fit(make_network(), loss=nn.SoftmaxCrossEntropy(class_weight=class_weight))
    with pytest.raises(ValueError, match="class_weight"):
        linear.LogisticRegression(class_weight=class_weight).fit(X, LABELS)
