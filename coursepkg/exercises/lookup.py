"""Finding the exercise that an answer belongs to."""

from types import FrameType

from coursepkg.exercises import bank
from coursepkg.exercises.exercise import Answer, Exercise


def list_variable_names(answer: object, caller: FrameType) -> list[str]:
    """Return the exercises' names that the caller has bound to the answer, those in use first."""
    variables = {**caller.f_globals, **caller.f_locals}
    names = [name for name in bank.get_exercises() if variables.get(name, bank) is answer]
    return sorted(names, key=lambda name: name not in caller.f_code.co_names)


def find_exercise(answer: Answer | str, caller: FrameType) -> Exercise:
    """Go by the variable's name, since a lambda, partial or decorated function has none to use."""
    return bank.find_exercise(next(iter(list_variable_names(answer, caller)), answer))
