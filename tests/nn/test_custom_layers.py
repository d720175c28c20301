"""A user's own layers are trained, penalized, checked, frozen and saved like the package's."""

import tracemalloc

import numpy as np
import pytest
from nn.test_fit import LABELS, Scale, X, fit

import coursepkg
from coursepkg import nn, optim, regularization


class Block(nn.Layer):
    """Holds sublayers as an attribute, in a list and in a dictionary, and stores no argument."""

    def __init__(self, width, depth=1):
        self.norm = nn.BatchNorm(width)
        self.hidden = [nn.Dense(width, width) for _ in range(depth)]
        self.named = {"activation": nn.Tanh(), "scale": Scale(width)}

    def list_steps(self):
        return [*self.hidden, self.named["activation"], self.norm, self.named["scale"]]

    def forward(self, a):
        for layer in self.list_steps():
            a = layer.forward(a)
        return a

    def backward(self, grad):
        for layer in reversed(self.list_steps()):
            grad = layer.backward(grad)
        return grad


class RandomProjection(nn.Layer):
    def __init__(self, n, rng=None):
        rng = rng or np.random.default_rng()
        self.P, self.gain, self.cache = rng.normal(size=(n, n)), rng.uniform(1, 2), {}

    def forward(self, a):
        self.cache["input"] = self.last_input = a
        return self.gain * a @ self.P

    def backward(self, grad):
        return self.gain * grad @ self.P.T


class Wrapper(nn.Layer):
    def __init__(self, factor, *bodies, **options):
        self.factor, self.body = factor * options["boost"], nn.Sequential(*bodies, nn.Dense(4, 4))

    def forward(self, a):
        return self.factor * self.body(a)

    def backward(self, grad):
        return self.body.backward(self.factor * grad)


class Perceptron(nn.Sequential):
    def __init__(self, width):
        super().__init__(nn.Dense(width, width), nn.ReLU())


CLASSES = [Block, Scale, RandomProjection, Wrapper, Perceptron]
MAKERS = {
    "sublayers": lambda: Block(4, depth=2),
    "constant arrays": lambda: RandomProjection(4),
    "generator argument": lambda: RandomProjection(4, np.random.default_rng(1)),
    "layer arguments": lambda: Wrapper(0.5, Block(4), nn.Tanh(), boost=3),
    "Sequential subclass": lambda: Perceptron(4),
}


def make_model(*layers):
    return nn.Sequential(nn.Dense(2, 4), *layers, nn.Dense(4, 3), seed=0)


def copy_parameters(model):
    return [np.array(getattr(layer, name)) for layer in model.walk() for name in layer.trainable]


@pytest.mark.parametrize("name", MAKERS)
def test_everything_is_checked_trained_and_reloaded(name, tmp_path):
    model = make_model(MAKERS[name]())
    assert nn.check_gradients(model, X), nn.check_gradients(model, X)
    initial = copy_parameters(model)
    fit(model, epochs=2)
    assert not any(map(np.array_equal, initial, copy_parameters(model), strict=True))
    model.save(path := tmp_path / "model.npz")
    for reloaded in (coursepkg.load(path, classes=CLASSES), make_model(MAKERS[name]()).load(path)):
        assert np.array_equal(reloaded.predict(X), model.predict(X))


def test_cached_inputs_stay_out_of_the_file(tmp_path):
    model = nn.Sequential(RandomProjection(2))
    model.predict(X)
    model.save(tmp_path / "model.npz")
    assert X[0].astype(np.float32).tobytes() not in (tmp_path / "model.npz").read_bytes()


class LazyProjection(nn.Layer):
    P = None

    def forward(self, a):
        if self.P is None:
            self.P = np.random.default_rng().normal(size=(a.shape[1], a.shape[1]))
        return a @ self.P


class Elementwise(nn.Layer):
    def __init__(self, function=np.tanh):
        self.function = function

    def forward(self, a):
        return self.function(a)


def make_modified_layer():
    layer = Elementwise()
    layer.function = np.sin
    return layer


@pytest.mark.parametrize("make", [LazyProjection, lambda: Elementwise(np.sin), make_modified_layer])
def test_save_refuses_what_would_not_reload_and_keeps_the_old_file(make, tmp_path):
    make_model(Elementwise()).save(path := tmp_path / "model.npz")
    previous, model = path.read_bytes(), make_model(make())
    model.predict(X)
    with pytest.raises(ValueError, match="Cannot save"):
        model.save(path)
    assert path.read_bytes() == previous


def test_sublayer_without_a_backward_call_is_reported():
    class Forgetful(Block):
        def backward(self, grad):
            return grad

    with pytest.raises(ValueError, match="call its backward"):
        fit(make_model(Forgetful(4)))
    assert "is missing" in repr(nn.check_gradients(make_model(Forgetful(4)), X))


def test_sublayer_applied_twice_fails_the_gradient_check():
    class Recurrent(nn.Layer):
        def __init__(self):
            self.dense = nn.Dense(4, 4)

        def forward(self, a):
            return self.dense(self.dense(a))

        def backward(self, grad):
            return self.dense.backward(self.dense.backward(grad))

    assert "W of Dense(4, 4)" in repr(nn.check_gradients(make_model(Recurrent()), X))


def test_first_layer_keeps_its_own_backward_pass():
    class Masked(nn.Dense):
        def backward(self, grad):
            grad_a = super().backward(grad)
            self.grad_W[0] = 0
            return grad_a

    model = nn.Sequential(Masked(2, 3), seed=0)
    initial = model[0].W.copy()
    fit(model)
    assert (initial == model[0].W).all(axis=1).tolist() == [True, False]


def test_array_assigned_in_every_step_still_trains():
    class Clipped(nn.Dense):
        def forward(self, a):
            self.W = self.W.clip(-100, 100)
            return super().forward(a)

    clipped, plain = (nn.Sequential(cls(2, 3), seed=0) for cls in (Clipped, nn.Dense))
    assert fit(clipped) == fit(plain)


@pytest.mark.parametrize(
    ("bias_name", "weight_name"), [("b", "W"), ("bias", "s"), ("b_2", "basis")]
)
def test_penalties_act_on_everything_but_biases(bias_name, weight_name):
    class Constant(nn.Layer):
        trainable = (bias_name, weight_name)

        def __init__(self):
            vars(self).update({name: np.ones(2) for name in self.trainable})

        def forward(self, a):
            return a

        def backward(self, grad):
            vars(self).update({f"grad_{name}": np.zeros(2) for name in self.trainable})
            return grad

    layer, options = Constant(), {"epochs": 1, "batch_size": 90, "optimizer": optim.SGD(0.1)}
    fit(nn.Sequential(layer), y=LABELS % 2, penalties=regularization.L2(90), **options)
    np.testing.assert_allclose(copy_parameters(layer), [[1, 1], [0.9, 0.9]], rtol=1e-6)


def test_frozen_layers_keep_weights_and_statistics_through_training_and_saving(tmp_path):
    model = make_model(Block(4), nn.Dense(4, 4), nn.Tanh())
    model.frozen = True
    model[2:].frozen = False
    model[-1].frozen = True
    initial = model.snapshot()
    options = {"optimizer": optim.AdamW(0.05), "validation": (X, LABELS)}
    fit(model, penalties=regularization.GaussianPrior([1] * 5), **options)
    changed = [
        layer
        for layer, arrays in zip(model.walk(), initial, strict=True)
        if not all(np.array_equal(getattr(layer, name), a) for name, a in arrays.items())
    ]
    assert changed == [model[2]]
    model[0].trainable = ()
    model.save(tmp_path / "model.npz")
    reloaded = coursepkg.load(tmp_path / "model.npz", classes=CLASSES)
    assert np.array_equal(reloaded.predict(X), model.predict(X))
    assert [x.frozen for x in reloaded.walk()] == [x.frozen for x in model.walk()]


def test_freezing_everything_or_during_fit_is_refused():
    model = make_model()
    with pytest.raises(ValueError, match="between two calls"):
        fit(model, callbacks=lambda run: setattr(run.model[0], "frozen", True))
    model.frozen = True
    with pytest.raises(ValueError, match="nothing to train"):
        fit(model)


def test_calling_a_model_is_its_forward_pass():
    model = make_model(Wrapper(1, boost=1)).astype("float64")
    assert np.array_equal(model(X.tolist()), model.predict(X))
    assert model(X).dtype == np.float64
    assert model.backward(np.ones((90, 3))).shape == X.shape


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda depth: nn.resnet(blocks=(depth,), seed=0), (8, 3, 32, 32)),
        (lambda depth: nn.Sequential(Block(64, 4 * depth)), (1000, 64)),
    ],
)
def test_prediction_memory_does_not_grow_with_depth(make, shape):
    inputs, peaks = np.full(shape, 0.5, np.float32), []
    for model in (make(1), make(8)):
        tracemalloc.start()
        model.predict(inputs)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]
