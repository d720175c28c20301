"""Random small instances of every layer, with an input that fits."""

import numpy as np
from hypothesis import strategies as st

from coursepkg import nn

small = st.integers(1, 5)
LOSSES = [nn.SquaredError(), nn.BinaryCrossEntropy(), nn.SoftmaxCrossEntropy()]


@st.composite
def dense_case(draw):
    n = draw(small)
    return nn.Dense(n, draw(small)), (draw(small), n)


def any_shape(make):
    return st.tuples(st.builds(make), st.lists(small, min_size=2, max_size=4).map(tuple))


sizes = st.integers(1, 4) | st.tuples(st.integers(1, 4), st.integers(1, 4))


def draw_image_shape(draw, channels, min_size=(1, 1)):
    return draw(st.integers(1, 3)), channels, *(side + draw(st.integers(0, 5)) for side in min_size)


@st.composite
def conv_case(draw):
    kernel, channels = draw(sizes), draw(small)
    padding = draw(st.integers(0, 4) | st.tuples(st.integers(0, 2), st.integers(0, 2)))
    options = {"stride": draw(st.just(1) | sizes), "padding": padding, "bias": draw(st.booleans())}
    min_size = np.maximum(1, np.multiply(kernel, [1, 1]) - np.multiply(padding, 2)).tolist()
    return nn.Conv2D(channels, draw(small), kernel, **options), draw_image_shape(
        draw, channels, min_size
    )


@st.composite
def pool_case(draw, kind):
    size = draw(sizes)
    layer = kind(
        size, stride=draw(st.none() | sizes), padding=draw(st.integers(0, np.min(size) // 2))
    )
    return layer, draw_image_shape(draw, draw(small), np.multiply(size, [1, 1]).tolist())


@st.composite
def image_case(draw, make, min_size=(1, 1)):
    channels = draw(st.integers(2, 5))
    return make(channels), draw_image_shape(draw, channels, min_size)


def projecting_block(c):
    return nn.Residual(nn.Conv2D(c, 3, 3, stride=2, padding=1), nn.Conv2D(c, 3, 1, stride=2))


LAYERS = {
    "Conv2D": conv_case(),
    "MaxPool2D": pool_case(nn.MaxPool2D),
    "AvgPool2D": pool_case(nn.AvgPool2D),
    "GlobalAvgPool2D": image_case(lambda c: nn.GlobalAvgPool2D()),
    "GlobalMaxPool2D": image_case(lambda c: nn.GlobalMaxPool2D()),
    "BatchNorm": image_case(nn.BatchNorm, (2, 2)),
    "BatchNorm on a table": st.builds(lambda m, n: (nn.BatchNorm(n), (m + 2, n)), small, small),
    "Residual": image_case(nn.residual_block, (3, 3)) | image_case(projecting_block),
    **{
        f"stage, fusion {fusion}": image_case(
            lambda c, f=fusion: nn.dense_stage(c, 1, 2, fusion=f)[0], (3, 3)
        )
        for fusion in (None, "both", "first", "last")
    },
    "Dense": dense_case(),
    **{kind.__name__: any_shape(kind) for kind in (nn.Sigmoid, nn.Tanh, nn.ReLU, nn.Flatten)},
    "LeakyReLU": any_shape(lambda: nn.LeakyReLU(0.2)),
}


def build_model(case):
    layer, shape = case
    model, rng = nn.Sequential(layer, seed=0).astype("float64"), np.random.default_rng(shape)
    for part in model.walk():
        for name in part.trainable:
            setattr(part, name, rng.normal(size=getattr(part, name).shape))
    return model, rng.normal(size=shape), rng


def targets_for(loss, rng, m, K):
    if isinstance(loss, nn.SoftmaxCrossEntropy):
        return np.eye(K)[rng.integers(0, K, m)]
    return rng.uniform(size=(m, K))
