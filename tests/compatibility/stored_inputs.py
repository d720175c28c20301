"""The inputs of the stored models. They use no random generator, whose stream could change."""

import numpy as np
import pandas as pd

from coursepkg import nn

X = np.sin(np.arange(72.0) ** 2).reshape(24, 3)
y = X @ [1.0, -2.0, 0.5] + np.cos(np.arange(24.0) ** 2) / 4
LABELS = X.argmax(axis=1)
IMAGES = np.sin(np.arange(24 * 64.0) ** 2).reshape(24, 1, 8, 8)
TABLE = pd.DataFrame(
    {
        "a": X[:, 0],
        "b": np.where(LABELS == 1, np.nan, X[:, 1]),
        "colour": np.array(["red", "green", "blue"])[LABELS],
        "sold": pd.date_range("2020-01-01", periods=24, freq="37D"),
        "large": y > 0,
    }
)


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


def predict_all(models):
    """Return every kind of output of every stored model, by name."""
    image_models = ("convolutional", "global_max", "densenet", "resnet")
    inputs = dict.fromkeys(image_models, IMAGES) | {"lasso": TABLE[["a", "b"]].fillna(0)}
    outputs = {"encoder": models["encoder"].transform(TABLE)}
    for name in models.keys() - outputs.keys():
        outputs[name] = np.asarray(models[name].predict(inputs.get(name, X)))
    for name in ("logistic", "softmax", "one_vs_all", "laplace_classifier"):
        outputs[f"{name}.predict_proba"] = models[name].predict_proba(X)
    for name in ("mixture", "laplace_regressor"):
        outputs[f"{name}.log_density"] = models[name].log_density(X, y)
    return outputs
