"""Testing backward passes against finite differences (lesson 05)."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from coursepkg._backend.origin import is_builtin
from coursepkg.arrays import Array, Integers, require_same_length
from coursepkg.nn._layer_base import find_sublayers
from coursepkg.nn.hooks import trace
from coursepkg.nn.layer import Layer
from coursepkg.nn.losses import Loss
from coursepkg.nn.parameters import Parameters
from coursepkg.nn.penalty import Batch, Penalty
from coursepkg.nn.sequential import Sequential
from coursepkg.nn.summary import describe_layer

MAX_EXAMPLES, MAX_ENTRIES = 6, 12  # rows of X, and entries of each array, that are tested


def numerical_gradient(f: Callable[[Array], float], theta: Array, eps: float) -> Array:
    """Estimate the gradient of f at the vector theta, by central differences (lesson 05)."""
    grad = np.zeros(len(theta))
    for j in range(len(theta)):
        perturbation = np.zeros(len(theta))
        perturbation[j] = eps
        grad[j] = (f(theta + perturbation) - f(theta - perturbation)) / (2 * eps)
    return grad


@dataclass(frozen=True, repr=False)
class GradientReport:
    """The faults found, in the order of the forward pass. It is true if there are none."""

    faults: list[str]

    @property
    def passed(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n".join(self.faults) or "All gradients agree with finite differences."


def check_gradients(
    model: Sequential,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    loss: Loss | None = None,
    penalties: Penalty | Sequence[Penalty] = (),
    seed: int = 0,
) -> GradientReport:
    """Test each layer, the loss and each penalty separately, so that a fault can be located.

    The test runs in float64 and in training mode, on an unfrozen copy of the model.
    """
    model, rng = model.astype("float64"), np.random.default_rng(seed)
    X = model.convert_inputs("X", X)
    model.frozen = False
    for layer in model.walk():
        for name in layer.trainable:
            setattr(layer, name, _add_jitter(getattr(layer, name), rng))
    model.set_training(rng)
    activations = trace(model, X[:MAX_EXAMPLES])
    faults = list(
        _find_layer_faults(model, "", {layer: a for layer, (a, _) in activations.items()}, rng)
    )
    if loss is not None:
        if y is None:
            raise ValueError("To check a loss, give the targets y as well.")
        z = activations[model][1].copy()
        targets = loss.targets("y", y, z)
        require_same_length(X=X, y=targets)
        loss, targets = loss._bind_targets(targets), targets[:MAX_EXAMPLES]
        if fault := _compare_gradients(
            lambda: loss.value(z, targets), z, loss.gradient(z, targets), rng
        ):
            faults.append(f"The loss, {type(loss).__name__}: its gradient {fault}")
    for penalty in copy.deepcopy([penalties] if isinstance(penalties, Penalty) else penalties):
        faults += _find_penalty_faults(penalty, model, X, rng)
    return GradientReport(faults)


def _add_jitter(array: Array, rng: np.random.Generator) -> Array:
    """Perturb exact zeros and ties, where ReLU and max-pooling have no derivative."""
    return array + rng.uniform(0.001, 0.01, array.shape)


def _find_layer_faults(
    container: Layer, path: str, inputs: dict[Layer, Array], rng: np.random.Generator
) -> Iterator[str]:
    for index, layer in enumerate(find_sublayers(container)):
        location = f"Layer {path}{index}, {describe_layer(layer)}"
        if layer not in inputs:
            yield f"{location}: the forward pass never calls it."
        elif inner_faults := list(_find_layer_faults(layer, f"{path}{index}.", inputs, rng)):
            yield from inner_faults
        else:  # a container is at fault only if its sublayers are not
            for variable, fault in _find_own_faults(layer, _add_jitter(inputs[layer], rng), rng):
                yield f"{location}: the gradient for {variable} {fault}"


def _find_own_faults(layer: Layer, a: Array, rng: np.random.Generator) -> Iterator[tuple[str, str]]:
    def forward() -> Array:
        layer.set_training(np.random.default_rng(0))  # the same dropout mask every time
        return layer.forward(a)

    # A custom container is also responsible for the gradients that reach its sublayers.
    owners = [layer] if is_builtin(layer) else layer.walk()
    parameters = [(owner, name) for owner in owners for name in owner.trainable]
    for owner, name in parameters:
        vars(owner).pop(f"grad_{name}", None)
    upstream = rng.normal(size=forward().shape)
    gradients: list[tuple[str, Array, Array | None]]
    gradients = [("its input", a, layer.backward(upstream.copy()))]
    for owner, name in parameters:
        variable = name if owner is layer else f"{name} of {describe_layer(owner)}"
        gradients.append((variable, getattr(owner, name), getattr(owner, f"grad_{name}", None)))
    for variable, array, analytic in gradients:
        if fault := _compare_gradients(
            lambda: float(np.sum(forward() * upstream)), array, analytic, rng
        ):
            yield variable, fault


def _find_penalty_faults(
    penalty: Penalty, model: Sequential, X: Array, rng: np.random.Generator
) -> Iterator[str]:
    parameters = Parameters([*model.walk(), penalty], "float64")

    def compute_value() -> float:
        model.set_training(np.random.default_rng(0))
        return penalty.add_gradient(Batch(model, parameters, X[:MAX_EXAMPLES], len(X)))

    compute_value()
    gradients = [slot.grad.copy() for slot in parameters.slots]
    for slot, analytic in zip(parameters.slots, gradients, strict=True):
        if fault := _compare_gradients(compute_value, slot.value, analytic, rng):
            variable = f"{slot.name} of {type(slot.owner).__name__}"
            yield f"The penalty {type(penalty).__name__}: the gradient for {variable} {fault}"


def _compare_gradients(
    cost: Callable[[], float], array: Array, analytic: Array | None, rng: np.random.Generator
) -> str | None:
    """Compare `analytic` with finite differences of `cost` in some entries of `array`."""
    if analytic is None:
        return "is missing."
    if np.shape(analytic) != array.shape:
        return f"has shape {np.shape(analytic)}; expected {array.shape}."
    entries = rng.permutation(array.size)[:MAX_ENTRIES]
    original, analytic = array.flat[entries], np.asarray(analytic).flat[entries]
    for eps in (1e-5, 1e-7):  # the smaller step is for when the larger one crosses a kink
        numerical = numerical_gradient(
            partial(_compute_cost_at, cost, array, entries), original, eps
        )
        array.flat[entries] = original
        tolerance = 1e-5 * np.abs(numerical).max() + 1e-14 * (1 + abs(cost())) / eps
        if np.abs(numerical - analytic).max() <= tolerance:
            return None
    worst = np.argmax(np.abs(numerical - analytic))
    index = [int(i) for i in np.unravel_index(entries[worst], array.shape)]
    return (
        f"is {analytic[worst]:.4g} at {index}, but finite differences give {numerical[worst]:.4g}."
    )


def _compute_cost_at(
    cost: Callable[[], float], array: Array, entries: Integers, values: Array
) -> float:
    array.flat[entries] = values
    return cost()
