"""Exercises whose groups are not kinds of input: a derivation's steps, and a project's levels."""

import contextlib
import functools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any
lazy from unittest import mock

import numpy as np

from coursepkg import metrics, nn, optim
from coursepkg.arrays import Array
from coursepkg.exercises.exercise import Answer, Case, Draw, Exercise
from coursepkg.exercises.monitoring import watch_calls
from coursepkg.training.loop import train_epoch


class MissingStepError(LookupError):
    """The dictionary that a derivation returned lacks a step."""


class ProjectRuleError(Exception):
    """A project's answer exceeded its budget, or returned something that cannot be scored."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Derivation(Exercise):
    """A function that returns a dictionary of results, each of which is checked separately.

    `inputs` draws the arguments, and `steps` lists the keys in the order of the derivation. Each
    step earns credit by itself, and the feedback is about the first that is wrong or missing.
    """

    inputs: Draw
    steps: Sequence[str]
    cases: Mapping[str, Draw] = field(default_factory=dict)

    def __post_init__(self) -> None:
        vars(self)["cases"] = dict.fromkeys(self.steps, self.inputs)

    def call_answer(self, answer: Answer, arguments: Mapping[str, Any], group: str) -> Any:
        results = super().call_answer(answer, arguments, group)
        if not isinstance(results, Mapping):
            raise MissingStepError(f"It must return a dictionary with the keys {list(self.steps)}.")
        if results.get(group) is None or results[group] is ...:
            raise MissingStepError(f"The dictionary has no value for `{group}` yet.")
        return results[group]

    def get_result_names(self, group: str) -> Sequence[str]:
        return [f"`{group}`"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Project(Exercise):
    """A function of training data (X, y) that returns a model, which is scored on held-out data.

    Parameters
    ----------
    load_data : returns X and y for training, then X and y for the test. The answer gets no test y.
    score : a function of `metrics`.
    thresholds : the score that each level needs, from easiest to hardest. Each earns credit.
    max_steps : optimizer steps, counted over every `fit` and every optimizer of `optim`.
    max_multiply_adds : of the returned `nn.Sequential`, for one example.
    """

    load_data: Callable[[], tuple[Array, Any, Array, Any]]
    score: Callable[..., float]
    thresholds: Mapping[str, float]
    max_steps: int | None = None
    max_multiply_adds: int | None = None
    cases: Mapping[str, Draw] = field(default_factory=dict)
    timeout: float = 600.0

    def __post_init__(self) -> None:
        vars(self)["cases"] = dict.fromkeys(self.thresholds)

    @functools.cached_property
    def data(self) -> tuple[Array, Any, Array, Any]:
        return self.load_data()

    @functools.cached_property
    def fixed_cases(self) -> list[Case]:
        """One case per level. They share their inputs, so the answer runs only once."""
        inputs = dict(zip(["X", "y", "X_test"], self.data, strict=False))
        return [Case(level, inputs) for level in self.thresholds]

    def draw(self, seed: int | None) -> list[Case]:
        return []

    def call_answer(self, answer: Answer, arguments: Mapping[str, Any], group: str) -> Any:
        X, y, X_test = arguments.values()
        with _seed_randomness():
            model = self._train_within_budget(answer, X, y)
        if model is None:
            return None
        if self.max_multiply_adds is not None:
            if not isinstance(model, nn.Sequential):
                raise ProjectRuleError(
                    "Return an `nn.Sequential`, whose operations can be counted."
                )
            if (count := model.summary(X.shape[1:]).multiply_adds) > self.max_multiply_adds:
                raise ProjectRuleError(
                    f"The model takes {count:,} multiply-adds per example, and the budget is "
                    f"{self.max_multiply_adds:,}."
                )
        if not callable(predict := getattr(model, "predict", model)):
            raise ProjectRuleError("Return a model with `predict`, or a function of `X`.")
        outputs = np.asarray(predict(X_test))
        if metrics.TRAITS[self.score].takes != "labels" or outputs.ndim != 2:
            return outputs
        if outputs.shape[1] > 1:
            return outputs.argmax(axis=1)
        return outputs > 0 if isinstance(model, nn.Sequential) else outputs

    def _train_within_budget(self, answer: Answer, X: Array, y: Any) -> Any:
        if (max_steps := self.max_steps) is None:
            return answer(X, y)
        step_count, step_code = 0, optim.Optimizer.step.__code__
        excess = ProjectRuleError(f"It takes more than the budget of {max_steps:,} steps.")

        def count_step(frame: FrameType) -> None:
            nonlocal step_count
            is_in_fit = frame.f_back is not None and frame.f_back.f_code is train_epoch.__code__
            step_count += is_in_fit != (frame.f_code is step_code)  # `fit` counts any optimizer
            if step_count > max_steps:
                raise excess

        with watch_calls([step_code, nn.Parameters.gather_gradients.__code__], count_step):
            model = answer(X, y)
        if step_count > max_steps:
            raise excess
        if model is not None and step_count == 0:
            raise ProjectRuleError(
                "Train with `training.fit` or an optimizer of `optim`, whose steps can be counted."
            )
        return model

    def judge_predictions(self, predictions: Array, level: str) -> tuple[bool, str]:
        """Return whether the predictions reach a level, and a sentence with their score."""
        try:
            score = self.score(self.data[3], predictions)
        except ValueError as error:
            return False, f"Its predictions cannot be scored: {error}"
        threshold, is_max = self.thresholds[level], metrics.TRAITS[self.score].mode == "max"
        return score >= threshold if is_max else score <= threshold, (
            f"Its {self.score.__name__} on held-out data is {score:.4g}, and the level *{level}* "
            f"needs {'at least' if is_max else 'at most'} {threshold:g}."
        )


@contextlib.contextmanager
def _seed_randomness() -> Iterator[None]:
    """Seed every generator that is given no seed, so that `check` and the grader get one score."""
    seeds, make_generator = np.random.SeedSequence(0), np.random.default_rng

    def make_seeded_generator(seed: Any = None) -> np.random.Generator:
        return make_generator(seeds.spawn(1)[0] if seed is None else seed)

    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    with mock.patch.object(np.random, "default_rng", make_seeded_generator):
        yield
