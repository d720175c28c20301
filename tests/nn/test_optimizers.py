import numpy as np
import pytest
from nn.test_fit import LABELS, X, fit, make_network
lazy import torch

from coursepkg import nn, optim

PAIRS = [  # ours, and PyTorch's name and settings
    (optim.SGD(0.05), "SGD", {}),
    (optim.SGD(0.05, momentum=0.9), "SGD", {"momentum": 0.9}),
    (optim.SGD(0.05, momentum=0.9, nesterov=True), "SGD", {"momentum": 0.9, "nesterov": True}),
    (optim.AdaGrad(0.1), "Adagrad", {}),
    (optim.RMSProp(0.01), "RMSprop", {}),
    (optim.AdaDelta(), "Adadelta", {}),
    (optim.Adam(0.05), "Adam", {}),
    (optim.Adam(0.05, beta1=0.5, beta2=0.9, eps=0.1), "Adam", {"betas": (0.5, 0.9), "eps": 0.1}),
    (optim.AdamW(0.05, weight_decay=0.3), "AdamW", {"weight_decay": 0.3}),
]
START = np.array([1.5, -2.0, 0.3])


def compute_gradient(theta):
    return theta**3 + np.sin(theta.sum()) + np.array([0.1, 1, 3]) * theta


@pytest.mark.slow
@pytest.mark.parametrize(("ours", "name", "settings"), PAIRS, ids=str)
def test_hundred_steps_follow_pytorch(ours, name, settings):
    theta = torch.tensor(START, requires_grad=True)
    theirs = getattr(torch.optim, name)([theta], lr=ours.lr, **settings)
    for point in ours.path(compute_gradient, START, 100):
        np.testing.assert_allclose(point, theta.detach(), rtol=0, atol=1e-10)
        theta.grad = torch.tensor(compute_gradient(theta.detach().numpy()))
        theirs.step()


@pytest.mark.parametrize(
    ("fast", "plain"),
    [
        (PAIRS[1][0], lambda t, g, v, s, k: (*optim.momentum_step(t, g, v, 0.05, 0.9), s)),
        (PAIRS[2][0], lambda t, g, v, s, k: (*optim.nesterov_step(t, g, v, 0.05, 0.9), s)),
        (PAIRS[7][0], lambda t, g, v, s, k: optim.adam_step(t, g, v, s, k, 0.05, 0.5, 0.9, 0.1)),
    ],
)
def test_fast_forms_equal_the_formulas(fast, plain):
    theta, v, s = START, 0, 0
    for k, point in enumerate(fast.path(compute_gradient, START, 100)[1:], 1):
        theta, v, s = plain(theta, compute_gradient(theta), v, s, k)
        np.testing.assert_allclose(point, theta, atol=1e-12)
    np.testing.assert_allclose([fast.v, getattr(fast, "s", 0 * v)], [v, s + 0 * v], atol=1e-12)


def test_adamw_spares_the_biases():
    class Flat(nn.SquaredError):
        def gradient(self, z, y):
            return 0 * z

    model = nn.Sequential(nn.Dense(2, 1))
    model[0].W, model[0].b = np.ones((2, 1)), np.ones(1)
    fit(model, loss=Flat(), optimizer=optim.AdamW(0.1, weight_decay=1), epochs=3, batch_size=90)
    np.testing.assert_allclose([*model[0].W.flat, *model[0].b], [0.9**3, 0.9**3, 1], rtol=1e-6)


def test_memory_never_rests_on_subnormal_numbers():
    optimizer, theta = optim.Adam(), np.ones(1, np.float32)
    for step in range(1500):
        optimizer.step(theta, np.float32([step == 0]))
        assert not 0 < optimizer.v[0] < np.finfo(np.float32).tiny


@pytest.mark.parametrize(
    ("schedules", "factors"),
    [
        ([optim.StepDecay(2, gamma=0.5)], [1, 1, 0.5, 0.5]),
        ([optim.CosineDecay()], [1, 0.853553, 0.5, 0.146447]),
        ([optim.WarmUp(2), optim.CosineDecay()], [0.5, 0.853553, 0.5, 0.146447]),
        ([optim.ReduceOnPlateau(2, monitor="stuck", mode="min")], [1, 1, 1, 0.1]),
    ],
)
def test_schedules_scale_the_rate_and_give_it_back(schedules, factors):
    optimizer, stuck = optim.SGD(0.5), {"stuck": lambda y, z: 1}
    for _ in range(2):
        options = {"epochs": 4, "batch_size": 90, "callbacks": schedules, "metrics": stuck}
        assert fit(make_network(), optimizer=optimizer, **options)["lr"] == pytest.approx(
            0.5 * np.array(factors), 1e-5
        )
        assert optimizer.lr == 0.5


def test_clipping_limits_the_length_of_a_step():
    model = nn.Sequential(nn.Dense(2, 1), seed=0)
    before = np.append(model[0].W, model[0].b)
    options = {"epochs": 1, "batch_size": 90, "callbacks": optim.ClipGradient(0.5)}
    fit(model, X, 100 * LABELS, loss=nn.SquaredError(), optimizer=optim.SGD(1), **options)
    assert np.linalg.norm(np.append(model[0].W, model[0].b) - before) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: optim.SGD(-0.1), "learning rate"),
        (lambda: optim.SGD(momentum=1), "momentum"),
        (lambda: optim.SGD(nesterov=True), "momentum"),
        (lambda: optim.Adam(beta2=1), "beta2"),
        (lambda: optim.ClipGradient(0), "max_norm"),
        (lambda: fit(make_network(), callbacks=optim.ReduceOnPlateau()), "validation"),
    ],
)
def test_impossible_settings_are_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
