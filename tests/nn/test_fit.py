import copy
import pickle
import tracemalloc

import numpy as np
import pytest

from coursepkg import linear, nn, optim, training, viz

X = np.random.default_rng(0).normal(size=(90, 2))
LABELS = (X[:, 0] > 0).astype(int) + (X[:, 1] > 0)


def make_network(seed=0, outputs=3):
    return nn.Sequential(nn.Dense(2, 8), nn.Tanh(), nn.Dense(8, outputs), seed=seed)


def fit(model, inputs=X, y=LABELS, **options):
    defaults = {"loss": nn.SoftmaxCrossEntropy(), "optimizer": optim.Adam(0.05), "epochs": 15}
    return training.fit(
        model, inputs, y, **defaults | {"batch_size": 16, "progress": False} | options
    )


def test_linear_network_finds_the_least_squares_solution():
    model, y = nn.Sequential(nn.Dense(2, 1), seed=0), X @ [2, -1] + np.sin(5 * X[:, 0])
    fit(model, y=y, loss=nn.SquaredError(), optimizer=optim.SGD(0.5), epochs=100, batch_size=90)
    np.testing.assert_allclose(model[0].W.ravel(), linear.LinearRegression().fit(X, y).coef_, 1e-4)


def test_seeds_decide_everything():
    def train_and_predict(model_seed, fit_seed):
        model = nn.Sequential(
            nn.Sequential(nn.Dense(2, 8), nn.Dropout()), nn.Dense(8, 3), seed=model_seed
        )
        fit(model, seed=fit_seed, epochs=2)
        return model.predict(X).tobytes()

    assert train_and_predict(0, 0) == train_and_predict(0, 0)
    assert len({train_and_predict(0, 0), train_and_predict(0, 1), train_and_predict(1, 0)}) == 3


def test_each_epoch_sees_every_example_once_with_its_own_target():
    recorded = []

    class RecordBatches(nn.SquaredError):
        def gradient(self, z, y):
            recorded.append(np.hstack([z, y]))
            return np.zeros_like(z)

    model = nn.Sequential(nn.Dense(3000, 1))  # wide enough to be dealt in several chunks
    model[0].W, ids = np.eye(3000, 1), np.arange(100.0)
    fit(model, ids[:, None] * np.ones(3000), ids, loss=RecordBatches(), epochs=1, batch_size=8)
    assert [len(batch) for batch in recorded[-13:]] == [8] * 12 + [4]
    outputs, targets = np.vstack(recorded[-13:]).T
    assert np.array_equal(outputs, targets)
    assert sorted(targets) == list(ids) != list(targets)


def test_history_holds_validation_and_metrics_and_can_be_plotted(capsys):
    model, top = make_network(), {"top": lambda y, z: y.max()}
    history = fit(model, validation=(X[:30], LABELS[:30]), metrics=top, progress=True)
    assert history.epochs == 15
    assert history["top"][0] == 2
    assert history["val_accuracy"][-1] == np.mean(model.predict(X[:30]).argmax(1) == LABELS[:30])
    scores = training.evaluate(model, X[:30], LABELS[:30], loss=nn.SoftmaxCrossEntropy())
    assert history["val_loss"][-1] == scores["loss"]
    assert "epoch 15/15" in capsys.readouterr().err
    assert len(viz.history(history).axes) == 3


def reload_model(model, tmp_path):
    model.save(tmp_path / "model.npz")
    return nn.load(tmp_path / "model.npz")


def reassign_weights(model, _):
    model[0].W = model[0].W.astype(float).tolist()
    return model


@pytest.mark.parametrize(
    "derive",
    [
        lambda model, _: copy.deepcopy(model),
        lambda model, _: pickle.loads(pickle.dumps(model)),
        lambda model, _: nn.Sequential(*model.layers, seed=5),
        reload_model,
        reassign_weights,
    ],
)
def test_derived_model_trains_exactly_as_the_original(derive, tmp_path):
    original, other = make_network(), make_network()
    for model in (original, other):
        fit(model, epochs=1)
    derived = derive(other, tmp_path)
    assert fit(derived, seed=1) == fit(original, seed=1)
    assert np.array_equal(derived.predict(X), original.predict(X))


def test_optimizer_remembers_its_model_and_only_that():
    whole, halves, shared = make_network(), make_network(), optim.Adam(0.05)
    fit(make_network(1), optimizer=shared)
    fit(whole, epochs=10, batch_size=90)
    for _ in range(2):
        fit(halves, optimizer=shared, epochs=5, batch_size=90)
    assert np.array_equal(whole.predict(X), halves.predict(X))


class Scale(nn.Layer):
    trainable = ("s",)

    def __init__(self, n):
        self.n, self.s = n, np.ones(n)

    def forward(self, a):
        self.saved = a
        return a * self.s

    def backward(self, grad):
        self.grad_s = (grad * self.saved).sum(axis=0)
        return grad * self.s


def test_learners_layer_loss_and_optimizer_train_together(tmp_path):
    class Absolute(nn.Loss):
        def value(self, z, y):
            return np.abs(z - y).sum() / len(z)

        def gradient(self, z, y):
            return np.sign(z - y) / len(z)

    class Signs:
        def step(self, theta, grad):
            return theta - 0.02 * np.sign(grad)

    model = nn.Sequential(Scale(2))
    fit(model, y=X * [2, -1], loss=Absolute(), optimizer=Signs(), epochs=30)
    np.testing.assert_allclose(model[0].s, [2, -1], atol=0.05)
    model.save(tmp_path / "mine")
    assert np.array_equal(nn.load(tmp_path / "mine", classes=[Scale])[0].s, model[0].s)
    with pytest.raises(ValueError, match=r"classes=\[Scale\]"):
        nn.load(tmp_path / "mine")


def test_gradient_of_the_wrong_shape_is_named():
    class WrongShape(Scale):
        def backward(self, grad):
            self.grad_s = (grad * self.saved).sum()
            return grad * self.s

    with pytest.raises(
        ValueError, match=r"WrongShape\(2\).grad_s must give an array of shape \(2,\)"
    ):
        fit(nn.Sequential(WrongShape(2), nn.Dense(2, 3)))


def test_interrupt_leaves_the_model_and_its_history():
    class InterruptAtStep(training.Callback):
        def before_step(self, run):
            if run.steps == 20:
                raise KeyboardInterrupt

    model = make_network()
    with pytest.raises(KeyboardInterrupt, match="stopped after 3 epochs"):
        fit(model, callbacks=[InterruptAtStep()])
    history = model.history
    assert history.interrupted and history.epochs == 3
    assert not model.training
    assert fit(model)["loss"][0] < history["loss"][0]


def test_divergence_names_the_epoch_and_keeps_finite_weights():
    model = nn.Sequential(nn.Dense(2, 1), seed=0)
    with pytest.raises(training.DivergenceError, match=r"epoch \d+.*learning rate") as caught:
        fit(model, loss=nn.SquaredError(), optimizer=optim.SGD(5), epochs=100)
    assert np.isfinite(caught.value.history["loss"]).all()
    assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"inputs": X[:, :1]}, r"Layer 0, Dense\(2, 8\).*n_in=2"),
        ({"inputs": X[:, None]}, "Flatten"),
        ({"inputs": X[:, 0]}, "row per example"),
        ({"inputs": np.where(X > 2, np.nan, X)}, "X has .* missing"),
        ({"y": LABELS + 1}, "label 3.*start at 1"),
        ({"y": LABELS[:5]}, "X has 90 and y has 5"),
        ({"y": np.ones((90, 3))}, "sum to 1"),
        ({"loss": nn.SquaredError()}, "one unit for each target"),
        ({"loss": nn.SquaredError}, "such as nn.SquaredError"),
        ({"optimizer": optim.Adam}, "such as optim.Adam"),
        ({"validation": (X, LABELS[:5])}, "y_val has 5"),
        ({"batch_size": 0}, "batch_size"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        fit(make_network(), **options)


def test_faulty_models_are_named():
    with pytest.raises(ValueError, match="takes logits"):
        fit(nn.Sequential(nn.Dense(2, 3), nn.Sigmoid()), loss=nn.BinaryCrossEntropy())
    with pytest.raises(ValueError, match="BinaryCrossEntropy"):
        fit(make_network(outputs=1))
    with pytest.raises(ValueError, match="appears twice"):
        nn.Sequential(relu := nn.ReLU(), relu)
    with pytest.raises(ValueError, match="parentheses"):
        nn.Sequential(nn.ReLU)
    model = make_network()
    model[0].b = np.zeros((8, 1))
    with pytest.raises(ValueError, match=r"\.b has shape"):
        model.predict(X)


def test_prediction_memory_does_not_grow_with_the_data():
    model, peaks = nn.Sequential(nn.Dense(50, 500), nn.ReLU(), nn.Dense(500, 1)), []
    for rows in (5_000, 50_000):
        inputs = np.ones((rows, 50))
        tracemalloc.start()
        model.predict(inputs)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]
