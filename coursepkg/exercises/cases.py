"""The inputs on which an answer is tested, and the generator that they are drawn from."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from coursepkg.arrays import Array

# "readable" values suit a calculation by hand, "continuous" ones leave no coincidences, "boundary"
# ones have zeros and ties, and in "integer" cases theta has an integer dtype.
Style = Literal["readable", "continuous", "boundary", "integer"]

# (examples, features). Tiny ones make readable feedback; the square one exposes silent
# broadcasting; the rest keep m and n apart, so that neither can pass for the other.
SIZES = ((1, 1), (2, 1), (2, 2), (3, 2), (3, 3), (5, 3), (4, 6), (11, 4))
CONTINUOUS_SIZES = ((1, 3), (2, 5), (4, 4), (6, 2), (7, 1), (9, 7), (12, 3), (14, 5))
BOUNDARY_SIZES = ((1, 2), (3, 1), (6, 3), (8, 4))
INTEGER_SIZES = ((3, 2), (5, 3))


@dataclass(frozen=True, eq=False)
class Case:
    """One set of arguments, as plain data, and the group in which it earns credit."""

    group: str
    inputs: dict[str, Any]
    style: Style = "readable"

    @property
    def size(self) -> int:
        return sum(np.size(value) for value in self.inputs.values())

    def copy_arguments(self) -> dict[str, Any]:
        """Return a copy of the inputs, with the seed `rng` turned into a generator."""
        arguments = {name: copy.copy(value) for name, value in self.inputs.items()}
        if "rng" in arguments:
            arguments["rng"] = np.random.default_rng(arguments["rng"])
        return arguments


class CaseGenerator(np.random.Generator):
    """A random generator whose `style` decides the values that `bank.draws` produces."""

    style: Style = "readable"

    def draw_numbers(self, shape: tuple[int, ...]) -> Array:
        if self.style == "boundary":
            return self.integers(-2, 3, shape).astype(float)
        return self.uniform(-3, 3, shape) * self.choice([0.2, 1, 1])

    def draw_setting(self, choices: Sequence[float]) -> float:
        is_discrete = self.style == "boundary"
        return float(
            self.choice(choices) if is_discrete else self.uniform(min(choices), max(choices))
        )
