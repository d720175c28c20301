import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nn.cases import LAYERS, LOSSES, build_model, targets_for
lazy import torch

from coursepkg import nn, optim, training
lazy from benchmarks.twins import twin, twin_loss

pytestmark = pytest.mark.slow  # PyTorch is imported inside the tests, as `make test` has none


@pytest.mark.parametrize("name", LAYERS)
@given(data=st.data(), ties=st.booleans())
def test_values_and_gradients(name, data, ties):
    model, X, rng = build_model(data.draw(LAYERS[name]))
    X = X.round() if ties else X
    module, inputs = twin(model), torch.tensor(X, requires_grad=True)
    model.set_training(rng)
    z, expected = model.forward(X), module(inputs)
    np.testing.assert_allclose(z, expected.detach(), atol=1e-9)
    upstream = rng.normal(size=z.shape)
    expected.backward(torch.tensor(upstream))
    np.testing.assert_allclose(model.backward(upstream), inputs.grad, atol=1e-8)
    np.testing.assert_allclose(model.predict(X), module.eval()(inputs).detach(), atol=1e-9)

    for layer in model.walk():  # a twin made of our gradients has them in PyTorch's layout
        for array in layer.trainable:
            setattr(layer, array, getattr(layer, f"grad_{array}"))
    for ours, theirs in zip(twin(model).parameters(), module.parameters(), strict=True):
        np.testing.assert_allclose(ours.detach(), theirs.grad, atol=1e-8)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("activation", [nn.Sigmoid, nn.Tanh, nn.ReLU, nn.LeakyReLU])
def test_fifty_steps(loss, activation):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 4)), targets_for(loss, rng, 20, 3)
    model = nn.Sequential(nn.Dense(4, 6), activation(), nn.Dense(6, 3), seed=0).astype("float64")
    module, losses = twin(model), []
    optimizer = torch.optim.Adam(module.parameters(), lr=0.01)
    for _ in range(50):
        optimizer.zero_grad()
        (value := twin_loss(loss, module(torch.tensor(X)), torch.tensor(y))).backward()
        optimizer.step()
        losses.append(value.item())
    history = training.fit(
        model, X, y, loss=loss, optimizer=optim.Adam(0.01), epochs=50, progress=False
    )
    np.testing.assert_allclose(history["loss"], losses, atol=1e-10)
    np.testing.assert_allclose(model.predict(X), module(torch.tensor(X)).detach(), atol=1e-10)
