"""Repeated calls, divergence, interrupts, DataFrames and callbacks, under default settings."""

import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nn.test_fit import LABELS, Scale, X, fit, make_network

from coursepkg import metrics, nn, optim, regularization, training

Y = X @ [3.0, -4.0]


def make_regressor(*layers):
    return nn.Sequential(*layers, nn.Dense(2, 16), nn.ReLU(), nn.Dense(16, 1), seed=0)


def fit_regressor(model, optimizer, inputs=X, **options):
    return fit(model, inputs, Y, loss=nn.SquaredError(), optimizer=optimizer, **options)


@pytest.mark.parametrize("reloads", [False, True])
def test_repeated_calls_continue_the_random_stream(reloads, tmp_path):
    whole, split = (make_regressor(nn.Dropout(0.2), Scale(2)) for _ in range(2))
    options = {"optimizer": optim.SGD(0.01), "augment": regularization.Noise(0.1)}
    expected = fit_regressor(whole, epochs=4, **options)["loss"]
    actual = []
    for _ in range(4):
        actual += fit_regressor(split, epochs=1, **options)["loss"]
        if reloads:
            split.save(tmp_path / "model.npz")
            split = nn.load(tmp_path / "model.npz", classes=[Scale])
    assert actual == expected


class PlainMomentum:
    lr, v = 1.0, 0

    def step(self, theta, grad):
        self.v = 0.5 * self.v + grad
        return theta - self.lr * self.v


@pytest.mark.parametrize("epochs_per_call", [1, 100])
@pytest.mark.parametrize("batch_size", [16, 90])
@pytest.mark.parametrize("make_optimizer", [lambda: optim.SGD(1, momentum=0.5), PlainMomentum])
def test_lowering_the_learning_rate_recovers_from_divergence(
    make_optimizer, batch_size, epochs_per_call
):
    model, optimizer = make_regressor(), make_optimizer()
    options = {"batch_size": batch_size, "validation": (X, Y)}
    with pytest.raises(training.DivergenceError, match="Lower the learning rate"):
        for _ in range(100):
            stopping = training.EarlyStopping(100)
            fit_regressor(model, optimizer, epochs=epochs_per_call, callbacks=stopping, **options)
    optimizer.lr = 0.01
    assert fit_regressor(model, optimizer, epochs=100, **options)["loss"][-1] < 0.02 * Y.var()


@pytest.mark.parametrize("diverges_in_second_call", [False, True])
def test_late_divergence_keeps_the_earlier_training(diverges_in_second_call):
    def raise_rate(run):
        if run.history.epochs == 30 and not diverges_in_second_call:
            run.optimizer.lr = 50

    model = make_regressor()
    with pytest.raises(training.DivergenceError):
        fit_regressor(model, optim.SGD(0.01), epochs=60, callbacks=raise_rate)
        fit_regressor(model, optim.SGD(50))
    assert metrics.r_squared(Y, model.predict(X)) > 0.95


def test_interrupt_stops_cross_validation():
    def raise_interrupt(run):
        raise KeyboardInterrupt

    def train_model(inputs, y):
        fit(model := make_network(), inputs, y, callbacks=raise_interrupt)
        return model

    with pytest.raises(KeyboardInterrupt):
        regularization.cross_validate(train_model, X, LABELS, score=metrics.accuracy)


def test_dataframe_columns_are_matched_by_name(tmp_path):
    frame, model = pd.DataFrame(X, columns=["a", "b"]), nn.Sequential(nn.Dense(2, 2), seed=0)
    targets = pd.DataFrame(X * [2, -1], columns=["u", "v"])
    validation = frame[["b", "a"]], targets[["v", "u"]]
    history = fit(model, frame, targets, loss=nn.SquaredError(), validation=validation, epochs=40)
    assert history["val_loss"][-1] < 1e-4
    model.save(tmp_path / "model.npz")
    for other in (model, copy.deepcopy(model), model[:1], nn.load(tmp_path / "model.npz")):
        assert np.array_equal(other.predict(frame[["b", "a"]]), model.predict(X))
    assert fit(model, frame[["b", "a"]], targets, loss=nn.SquaredError())["loss"][0] < 0.1
    with pytest.raises(ValueError, match=r"training column.*\['b'\]"):
        model.predict(frame.rename(columns={"b": "c"}))


@pytest.mark.parametrize("schedule_first", [False, True])
def test_schedule_keeps_a_callbacks_learning_rate(schedule_first):
    def halve_rate(run):
        run.optimizer.lr /= 2

    optimizer, callbacks = optim.SGD(0.08), [optim.StepDecay(2), halve_rate]
    callbacks = callbacks if schedule_first else callbacks[::-1]
    history = fit(make_network(), optimizer=optimizer, epochs=3, callbacks=callbacks)
    assert [*history["lr"], optimizer.lr] == pytest.approx([0.08, 0.04, 0.002, 0.01])


@given(st.integers(2, 40), st.integers(2, 12), st.sampled_from([2, 20_000]))
def test_batch_norm_never_gets_a_batch_of_one(m, batch_size, width):
    class RecordBatches(nn.SquaredError):
        def gradient(self, z, y):
            batches.append(y[:, 0])
            return super().gradient(z, y)

    batches, model = [], nn.Sequential(nn.Dense(width, 1), nn.BatchNorm(1), seed=0)
    inputs, steps = np.random.default_rng(m).normal(size=(m, width)), []
    options = {"batch_size": batch_size, "callbacks": lambda run: steps.append(run.steps_per_epoch)}
    fit(model, inputs, np.arange(m), loss=RecordBatches(), epochs=1, **options)
    epoch = batches[1:]  # the first is the check of the custom loss
    assert sorted(np.concatenate(epoch)) == list(range(m))
    assert [len(epoch)] == steps and all(2 <= len(batch) <= batch_size + 1 for batch in epoch)


def test_batch_norm_refuses_a_batch_size_of_one():
    with pytest.raises(ValueError, match="batch_size of 2"):
        fit_regressor(make_regressor(nn.BatchNorm(2)), optim.Adam(), batch_size=1)


@pytest.mark.parametrize(
    "options",
    [
        {"penalties": 0.1},
        {"penalties": regularization.L2},
        {"penalties": [nn.Dropout()]},
        {"metrics": [metrics.accuracy]},
        {"metrics": metrics.accuracy},
        {"metrics": {"accuracy": "accuracy"}},
        {"metrics": {"loss": metrics.rmse}},
        {"callbacks": training.EarlyStopping},
        {"callbacks": [regularization.L2(1)]},
        {"callbacks": "early stopping"},
        {"augment": regularization.Flip},
        {"validation": 0.2},
    ],
    ids=lambda options: next(iter(options)),
)
def test_argument_of_the_wrong_type_is_named_before_training(options):
    model = make_network()
    initial = model.predict(X)
    with pytest.raises(ValueError, match=f"^{next(iter(options))} "):
        fit(model, **options)
    assert np.array_equal(model.predict(X), initial)
