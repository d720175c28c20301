import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nn.cases import build_model, small
from nn.test_fit import fit
from scipy import signal

from coursepkg import datasets, nn, optim, training
from coursepkg.datasets import fashion_mnist


@given(small, small, st.integers(1, 4), st.integers(1, 3), st.integers(0, 2))
def test_fast_convolution_equals_the_plain_one(C, C_out, k, stride, padding):
    model, x, rng = build_model(
        (nn.Conv2D(C, C_out, k, stride=stride, padding=padding), (2, C, 5, 7))
    )
    np.testing.assert_allclose(
        model.forward(x), nn.conv2d(x, model[0].W, model[0].b, stride, padding), atol=1e-12
    )
    model, x, rng = build_model((nn.Conv2D(C, C_out, k), (2, C, 5, 7)))
    layer, z = model[0], model.forward(x)
    by_scipy = signal.correlate(x[1], layer.W[0], "valid")[0] + layer.b[0]
    np.testing.assert_allclose(z[1, 0], by_scipy, atol=1e-12)
    fast = model.backward(grad := rng.normal(size=z.shape)), layer.grad_W, layer.grad_b
    for ours, plain in zip(fast, nn.conv2d_backward(grad, x, layer.W), strict=True):
        np.testing.assert_allclose(ours, plain, atol=1e-12)


@given(small, st.integers(1, 4))
def test_fast_pooling_and_normalization_equal_the_plain_ones(C, size):
    model, x, rng = build_model((nn.BatchNorm(C), (3, C, 7, 9)))
    norm = model[0]
    model.set_training(rng)
    np.testing.assert_allclose(
        model.forward(x), nn.batch_norm(x, norm.gamma, norm.beta, 1e-5), atol=1e-12
    )
    assert np.array_equal(nn.MaxPool2D(size).forward(x), nn.max_pool(x, size))


def test_published_networks_have_their_published_sizes():
    model = nn.densenet(in_channels=3, classes=10, growth=12, blocks=(16, 16, 16), stem_channels=24)
    assert model.n_parameters == 769_162
    layers = [nn.Conv2D(3, 64, 7, stride=2, padding=3, bias=False), nn.BatchNorm(64), nn.ReLU()]
    layers.append(nn.MaxPool2D(3, stride=2, padding=1))
    for channels, depth in [(64, 6), (128, 12), (256, 24)]:
        layers.append(nn.dense_block(channels, 32, depth))
        layers.append(nn.transition(channels + 32 * depth, (channels + 32 * depth) // 2))
    layers += [nn.dense_block(512, 32, 16), nn.BatchNorm(1024), nn.ReLU(), nn.GlobalAvgPool2D()]
    summary = nn.Sequential(*layers, nn.Dense(1024, 1000)).summary((3, 224, 224))
    assert summary.parameters == 7_978_856
    assert summary.rows[0].multiply_adds == 112 * 112 * 64 * 3 * 7 * 7


@pytest.mark.parametrize("fusion", [None, "both", "first", "last"])
def test_densenet_learns_and_survives_saving(fusion, tmp_path):
    X, y = (array[:65] for array in datasets.fashion().train)  # the last batch has one image
    model = nn.densenet(
        1, growth=4, blocks=(2, 2), stem_channels=8, stem_stride=2, fusion=fusion, seed=0
    )
    model = nn.Sequential(model[0], nn.residual_block(8), *model.layers[1:], seed=0)
    history = fit(model, X, y, epochs=8, optimizer=optim.Adam(0.01), batch_size=16)
    assert history["loss"][-1] < 0.8 * history["loss"][0]
    model.save(tmp_path / "net.npz")
    assert np.array_equal(nn.load(tmp_path / "net.npz").predict(X), model.predict(X))
    np.testing.assert_allclose(model.predict(X[:1]), model.predict(X)[:1], atol=1e-4)


def test_early_stopping_restores_the_running_statistics():
    X, y = (array[:96] for array in datasets.fashion(flat=True).train)
    model = nn.Sequential(nn.Dense(784, 20), nn.BatchNorm(20), nn.ReLU(), nn.Dense(20, 10), seed=0)
    options = {"validation": (X[33:], y[33:]), "callbacks": training.EarlyStopping(3), "epochs": 99}
    history = fit(model, X[:33], y[:33], **options)
    restored = training.evaluate(model, X[33:], y[33:], loss=nn.SoftmaxCrossEntropy())
    assert restored["loss"] == min(history["val_loss"]) < history["val_loss"][-1]


@pytest.mark.parametrize(
    ("X", "words"),
    [
        (np.zeros((2, 8, 8, 3)), "channels seem to come last"),
        (np.zeros((2, 8, 8)), "channel axis"),
        (np.zeros((2, 192)), "Reshape flat images"),
        (np.full((2, 3, 8, 8), 200, np.uint8), "/ 255"),
        (np.full((2, 3, 8, 8), 200.0), "/ 255"),
        (np.zeros((2, 3, 4, 8)), "5 x 5 window is larger than the 4 x 8 image"),
        (np.zeros((2, 3, 5, 5)), r"Layer 1, MaxPool2D\(2\).*larger"),
    ],
)
def test_misshapen_images_are_named(X, words):
    with pytest.raises(ValueError, match=words):
        nn.Sequential(nn.Conv2D(3, 2, 5), nn.MaxPool2D(2)).predict(X)


def test_full_data_set_is_verified(tmp_path):
    for content in (gzip.compress(b"other data"), b"not packed"):
        (tmp_path / next(iter(fashion_mnist.SHA256))).write_bytes(content)
        with pytest.raises(ValueError, match="not from Fashion-MNIST"):
            datasets.fashion_full(tmp_path)


def test_batch_norm_keeps_its_digits_far_from_zero():
    layer, x = nn.BatchNorm(2), np.random.default_rng(0).normal([0, 1e4], 1, (500, 2))
    layer.set_training(np.random.default_rng(0))
    np.testing.assert_allclose(layer.forward(x.astype(np.float32)).std(axis=0), 1, atol=1e-3)
