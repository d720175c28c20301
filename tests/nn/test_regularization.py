import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nn.test_fit import LABELS, X, fit, make_network
from scipy import ndimage, stats
from sklearn import linear_model, model_selection

from coursepkg import datasets, linear, metrics, nn, optim, training
from coursepkg import regularization as reg

PENALTIES = {
    "L1": lambda: reg.L1(2),
    "L2": lambda: reg.L2(2),
    "prior": lambda: reg.GaussianPrior([1, 2, 3], [0.1, 0.2, 0.3]),
    "sharing": lambda: reg.SoftWeightSharing(2, components=3, spread=1),
    "tangent": lambda: reg.TangentPropagation(2, lambda X: np.stack([np.sin(X), X[:, ::-1]])),
}


@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize("activation", [nn.Tanh, nn.Sigmoid, nn.ReLU, nn.LeakyReLU])
def test_every_penalty_passes_a_gradient_check(name, activation):
    layers = [
        nn.Dense(2, 4),
        activation(),
        nn.Dropout(0.3),
        nn.Dense(4, 3),
        activation(),
        nn.Dense(3, 2),
    ]
    report = nn.check_gradients(nn.Sequential(*layers, seed=0), X, penalties=[PENALTIES[name]()])
    assert report, report


@pytest.mark.parametrize("batch_size", [6, 90])
@pytest.mark.parametrize("settings", [{"l2": 40}, {"l1": 40}], ids=str)
def test_linear_network_meets_the_estimator_at_any_batch_size(batch_size, settings):
    model, y = nn.Sequential(nn.Dense(2, 1), seed=0), X @ [2, -1] + 3
    penalty = reg.L2(40) if "l2" in settings else reg.L1(40)
    options = {"batch_size": batch_size, "penalties": penalty, "callbacks": optim.CosineDecay()}
    fit(model, y=y, loss=nn.SquaredError(), optimizer=optim.SGD(0.1), epochs=200, **options)
    expected = linear.LinearRegression(**settings).fit(X, y)
    np.testing.assert_allclose(
        [*model[0].W.flat, *model[0].b], [*expected.coef_, expected.intercept_], atol=0.01
    )


@pytest.mark.parametrize("name", PENALTIES)
def test_no_penalty_depends_on_the_batch_size(name):
    values = []
    for batch_size in (9, 90):
        model = nn.Sequential(nn.Dense(2, 3), nn.Tanh(), nn.Dense(3, 3), nn.Dense(3, 3), seed=0)
        options = {"batch_size": batch_size, "penalties": PENALTIES[name](), "epochs": 1}
        values += fit(model, optimizer=optim.SGD(1e-12), **options)["penalty"]
    assert values[0] == pytest.approx(values[1], rel=1e-5)


def test_penalty_values_match_their_definitions():
    model, sharing = make_network().astype("float64"), PENALTIES["sharing"]()
    batch = nn.Batch(model, nn.Parameters([*model.walk(), sharing], "float64"), X, 90)
    density = (
        stats.norm.pdf(batch.parameters.weights[:, None], sharing.mu, sharing.sigma) @ sharing.pi
    )
    assert sharing.add_gradient(batch) == pytest.approx(-2 / 90 * np.log(density).sum())
    derivatives = (model.predict(X + 1e-6 * np.sin(X)) - model.predict(X - 1e-6 * np.sin(X))) / 2e-6
    tangent = reg.TangentPropagation(2, lambda X: np.sin(X)[None])
    assert tangent.add_gradient(batch) == pytest.approx(np.sum(derivatives**2) / 90)


def test_input_noise_on_a_linear_model_is_ridge():
    model, y = nn.Sequential(nn.Dense(2, 1), seed=0), X @ [2, -1]
    options = {"epochs": 500, "augment": reg.Noise(0.7), "callbacks": optim.CosineDecay()}
    fit(model, y=y, loss=nn.SquaredError(), optimizer=optim.SGD(0.02), **options)
    expected = linear.LinearRegression(l2=90 * 0.7**2).fit(X, y).coef_
    np.testing.assert_allclose(model[0].W.ravel(), expected, atol=0.03)


def test_early_stopping_waits_and_restores_the_best():
    model, stopper, held_out = make_network(), training.EarlyStopping(4), (X[20:], LABELS[20:])
    history = fit(model, X[:20], LABELS[:20], epochs=500, validation=held_out, callbacks=stopper)
    assert stopper.best_epoch == np.argmin(history["val_loss"]) + 1 == history.epochs - 4
    assert training.evaluate(model, *held_out, loss=nn.SoftmaxCrossEntropy())["loss"] == min(
        history["val_loss"]
    )


@given(st.integers(1, 3), st.integers(3, 7), st.integers(3, 7), st.integers(0, 2))
def test_shift_is_one_of_the_allowed_translations(C, H, W, pixels):
    images = np.random.default_rng([C, H, W]).uniform(1, 2, (300, C, H, W))
    moved, steps = reg.Shift(pixels)(images, np.random.default_rng(0)), range(-pixels, pixels + 1)
    options = [
        ndimage.shift(images, (0, 0, down, right), order=0) for down in steps for right in steps
    ]
    matches = np.array([(option == moved).all(axis=(1, 2, 3)) for option in options])
    assert matches.any(axis=0).all()
    assert matches.any(axis=1).all()


def test_flips_rotations_and_tangents_go_the_stated_way():
    images = ndimage.gaussian_filter(datasets.digits().train.X[:200], (0, 0, 1.5, 1.5))
    flipped = reg.Flip()(images, np.random.default_rng(0))
    mirrored = (flipped == images[..., ::-1]).all(axis=(1, 2, 3))
    assert 70 < mirrored.sum() < 130
    assert np.array_equal(flipped[~mirrored], images[~mirrored])
    np.testing.assert_allclose(reg.rotate(images, 90), np.rot90(images, axes=(2, 3)), atol=1e-6)
    changes = [
        *((ndimage.shift(images, s) - ndimage.shift(images, -s)) / 2 for s in np.eye(4)[[3, 2]]),
        (reg.rotate(images, 1) - reg.rotate(images, -1)) * 5,
    ]
    for tangent, change in zip(reg.image_tangents(images, blur=0), changes, strict=True):
        assert np.linalg.norm(tangent - change) < 0.1 * np.linalg.norm(change)


def test_elastic_warp_moves_pixels_by_the_stated_amount():
    ramp = np.broadcast_to(np.arange(40.0), (300, 1, 40, 40))
    moves = (reg.Elastic(1.5)(ramp, np.random.default_rng(0)) - ramp)[..., 10:30, 10:30]
    assert moves.std() == pytest.approx(1.5, rel=0.1)
    assert np.diff(moves).std() < 0.3 * moves.std()


def test_everything_combines_and_only_training_data_is_distorted():
    data = datasets.digits(flat=True)
    inputs, held_out = data.train.X[:300].copy(), (data.val.X[:200], data.val.y[:200])
    model = nn.Sequential(nn.Dense(784, 32), nn.ReLU(), nn.Dropout(0.1), nn.Dense(32, 10), seed=0)
    history = fit(
        model,
        inputs,
        data.train.y[:300],
        epochs=8,
        optimizer=optim.AdamW(0.01),
        validation=held_out,
        penalties=[
            reg.L1(0.01),
            reg.L2(0.1),
            reg.TangentPropagation(0.01),
            reg.SoftWeightSharing(1e-3),
        ],
        augment=[reg.Shift(1), reg.Rotate(5), reg.Elastic(0.5), reg.Noise(0.05)],
        callbacks=[
            optim.WarmUp(),
            optim.CosineDecay(),
            optim.ClipGradient(5),
            training.EarlyStopping(),
        ],
    )
    assert np.array_equal(inputs, data.train.X[:300])
    scores = training.evaluate(model, *held_out, loss=nn.SoftmaxCrossEntropy())
    assert scores["loss"] == min(history["val_loss"])
    assert scores["accuracy"] > 0.7


def test_cross_validation_matches_scikit_learn_on_the_same_folds():
    data, folds = datasets.auto_mpg(), reg.k_folds(392, 5, np.random.default_rng(0))
    ours = reg.cross_validate(model := linear.LinearRegression(l2=3), data.X, data.y)
    np.testing.assert_allclose(
        ours, model_selection.cross_val_score(linear_model.Ridge(3), data.X, data.y, cv=folds)
    )
    assert not hasattr(model, "coef_")
    recorded, unseen = reg.learning_curve(
        linear.LinearRegression(), data.X, data.y, [7, 313], score=metrics.rmse
    )
    assert recorded[:, 0].max() < 1e-6  # seven cars, and seven parameters
    assert unseen[:, 1].mean() < unseen[:, 0].mean()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: nn.Dropout(1), "less than 1"),
        (lambda: reg.L2(-1), "l2"),
        (lambda: fit(make_network(), callbacks=training.EarlyStopping()), "validation"),
        (lambda: fit(make_network(), augment=reg.Shift()), "images"),
        (lambda: fit(make_network(), penalties=reg.GaussianPrior([1])), "2 layers with weights"),
        (lambda: reg.cross_validate(linear.LinearRegression(), X[:3], LABELS[:3]), "folds"),
    ],
)
def test_impossible_settings_are_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
