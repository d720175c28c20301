"""Cross-validation and learning curves (lesson 06).

A `model` here is an estimator, which is copied and never changed, or a function of (X, y) that
returns something with `predict`, such as a trained network. `score` is a function of
(y, predictions), and by default the estimator's own. A function of `metrics` receives whichever of
values, labels and scores it takes.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coursepkg.arrays import Array, Integers, Seed, as_labels, require_count, require_same_length
from coursepkg.metrics import get_traits
from coursepkg.nn import Sequential
from coursepkg.training.scoring import apply_metric, bind_class_count

Score = Callable[[Any, Any], float]
Folds = list[tuple[Integers, Integers]]


def k_folds(m: int, k: int, rng: np.random.Generator) -> Folds:
    """Return k pairs of training and validation indices. Each is held out once (lesson 06)."""
    folds = np.array_split(rng.permutation(m), k)
    return [(np.setdiff1d(np.arange(m), fold), fold) for fold in folds]


def stratified_k_folds(y: ArrayLike, k: int, rng: np.random.Generator) -> Folds:
    """Return folds like `k_folds`, in which each class has the same count, to within one."""
    labels = as_labels("y", y)
    _check_fold_count("k", k, len(labels))
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    folds = [by_class[start::k] for start in range(k)]
    return [(np.setdiff1d(shuffled, fold), fold) for fold in folds]


def cross_validate(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    folds: int = 5,
    score: Score | None = None,
    stratify: bool = False,
    seed: Seed = 0,
) -> Array:
    """Return the validation score of each fold. `stratify` keeps the class proportions in each."""
    X, y = np.asarray(X), np.asarray(y)
    return np.array(
        [
            _score_model(_fit_model(model, X[train], y[train]), X[validation], y[validation], score)
            for train, validation in _make_folds(X, y, folds, stratify, np.random.default_rng(seed))
        ]
    )


def learning_curve(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    sizes: Sequence[int],
    *,
    folds: int = 5,
    score: Score | None = None,
    stratify: bool = False,
    seed: Seed = 0,
) -> tuple[Array, Array]:
    """Train on samples of each size. Return training and validation scores, (folds, sizes) each."""
    X, y, rng = np.asarray(X), np.asarray(y), np.random.default_rng(seed)
    splits = _make_folds(X, y, folds, stratify, rng)
    for size in sizes:
        require_count("Each size", size)
        if size > len(splits[0][0]):
            raise ValueError(f"Each size must be at most {len(splits[0][0])}, got {size}.")
    train_scores, validation_scores = [], []
    for train, validation in splits:
        shuffled = rng.permutation(train)
        for sample in (shuffled[:size] for size in sizes):
            fitted = _fit_model(model, X[sample], y[sample])
            train_scores.append(_score_model(fitted, X[sample], y[sample], score))
            validation_scores.append(_score_model(fitted, X[validation], y[validation], score))
    shape = folds, len(sizes)
    return np.reshape(train_scores, shape), np.reshape(validation_scores, shape)


def _check_fold_count(name: str, fold_count: int, m: int) -> None:
    require_count(name, fold_count, minimum=2)
    if fold_count > m:
        raise ValueError(f"{m} examples cannot fill {fold_count} folds.")


def _make_folds(X: Array, y: Array, k: int, stratify: bool, rng: np.random.Generator) -> Folds:
    require_same_length(X=X, y=y)
    _check_fold_count("folds", k, len(X))
    return stratified_k_folds(y, k, rng) if stratify else k_folds(len(X), k, rng)


def _fit_model(model: Any, X: Array, y: Array) -> Any:
    if isinstance(model, type | Sequential) or not (
        callable(model) or hasattr(model, "get_params")
    ):
        raise ValueError(
            "model must be an estimator, or a function of (X, y) that returns a newly trained "
            f"model, got {model!r}."
        )
    return model(X, y) if callable(model) else copy.deepcopy(model).fit(X, y)


def _score_model(model: Any, X: Array, y: Array, score: Score | None) -> Any:
    if score is None:
        if not hasattr(model, "score"):
            raise ValueError("The model has no score method. Pass one, such as score=metrics.rmse.")
        return model.score(X, y)
    if not callable(score):
        raise ValueError(f"score must be a function such as metrics.rmse, got {score!r}.")
    if isinstance(model, Sequential):
        return apply_metric(score, y, model.predict(X), getattr(model.history, "_loss", None))
    traits, classes = get_traits(score), getattr(model, "classes_", None)
    if traits is None or classes is None:
        return apply_metric(score, y, np.asarray(model.predict(X)), None)
    if traits.takes != "scores":
        return bind_class_count(score, len(classes))(y, model.predict(X))
    if not np.isin(y, classes).all():
        raise ValueError("A class is missing from a training fold. Pass stratify=True.")
    has_logit = len(classes) == 2 and hasattr(model, "decision_function")  # it does not saturate
    scores = model.decision_function(X) if has_logit else model.predict_proba(X)
    return score(np.searchsorted(classes, y), scores[:, 1] if scores.shape[1:] == (2,) else scores)
