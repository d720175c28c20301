import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nn.cases import LAYERS, LOSSES, any_shape, build_model, small, targets_for

from coursepkg import nn

WITH_DROPOUT = LAYERS | {"Dropout": any_shape(nn.Dropout)}


@pytest.mark.parametrize("name", WITH_DROPOUT)
@given(data=st.data())
def test_every_layer_passes_and_stays_float32(name, data):
    model, X, rng = build_model(data.draw(WITH_DROPOUT[name]))
    report = nn.check_gradients(model, X)
    assert report, report
    model, X = model.astype("float32"), X.astype(np.float32)
    model.set_training(rng)
    before = X.copy()
    z = model.forward(X)
    grad = np.ones_like(z)
    assert z.dtype == model.backward(grad).dtype == np.float32
    assert np.array_equal(X, before)
    assert (grad == 1).all()


@pytest.mark.parametrize("loss", LOSSES)
@given(m=small, K=st.integers(2, 5))
def test_every_loss_passes(loss, m, K):
    rng = np.random.default_rng([m, K])
    model = nn.Sequential(nn.Dense(2, K), seed=0)
    report = nn.check_gradients(
        model, rng.normal(size=(m, 2)), targets_for(loss, rng, m, K), loss=loss
    )
    assert report, report


@pytest.mark.parametrize("loss", LOSSES)
def test_extreme_logits_stay_finite(loss):
    z, y = np.float32([[1e4, -1e4], [-1e4, 1e4]]), np.float32([[0, 1], [0, 1]])
    assert np.isfinite(loss.value(z, y))
    assert np.isfinite(loss.gradient(z, y)).all()


def test_checker_names_the_faulty_layer_and_parameter():
    class SlightlyOff(nn.Dense):
        def backward(self, grad):
            grad_a = super().backward(grad)
            self.grad_b = 1.001 * self.grad_b
            return grad_a

    class Halved(nn.SquaredError):
        def gradient(self, z, y):
            return super().gradient(z, y) / 2

    model = nn.Sequential(nn.Dense(2, 3), nn.Sequential(nn.Tanh(), SlightlyOff(3, 1)), seed=0)
    layer_fault, loss_fault = nn.check_gradients(model, np.eye(2), [1, 2], loss=Halved()).faults
    assert layer_fault.startswith("Layer 1.1, SlightlyOff(3, 1): the gradient for b")
    assert "Halved" in loss_fault


@given(small, small, small)
def test_dense_and_relu_layers_equal_the_lessons_functions(m, n_in, n_out):
    model, a, rng = build_model((nn.Dense(n_in, n_out), (m, n_in)))
    layer, grad = model[0], rng.normal(size=(m, n_out))
    np.testing.assert_allclose(layer(a), nn.dense_forward(a, layer.W, layer.b))
    actual = layer.backward(grad), layer.grad_W, layer.grad_b
    for fast, reference in zip(actual, nn.dense_backward(grad, a, layer.W), strict=True):
        np.testing.assert_allclose(fast, reference)
    assert np.array_equal(nn.ReLU()(a), nn.relu(a))
