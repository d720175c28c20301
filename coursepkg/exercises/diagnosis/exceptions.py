"""Explaining an exception. Each explanation restates the error, and guesses at no cause."""

import inspect
import re

from coursepkg.exercises.exercise import Exercise
from coursepkg.exercises.judge import Trial
from coursepkg.exercises.kinds import MissingStepError, ProjectRuleError

# What an error means, by a pattern in "Kind: text". The first match counts.
MEANINGS = {
    r"NoneType|None": "",
    r"bitwise_xor|for \^": "In Python a power is written `**`, and `^` is the exclusive or.",
    r"be broadcast together": "Broadcasting aligns shapes from the right, and each pair of "
    "lengths must be equal or include a 1.",
    r"matmul: Input operand 1 has a mismatch|not aligned": "In a matrix product, the last axis on "
    "the left must be as long as the first on the right.",
    r"truth value of an array": "`if`, `and`, `or`, `max` and `min` take single values. Their "
    "elementwise forms are `np.where`, `&`, `|`, `np.maximum` and `np.minimum`.",
    r"arrays can be converted to Python scalars": "That line needs a single number, as `float` "
    "and the `math` functions do, and gets an array.",
    r"'(numpy\.)?float\d*' object cannot be interpreted as an integer|indices must be integers": (
        "An index or a size must be an integer, and this one is not."
    ),
    r"same number of dimensions|concatenation axis": "Concatenated arrays need the same number of "
    "axes, and equal lengths along all the other axes.",
    r"UnboundLocalError": "That variable has not been assigned when the line runs.",
    r"^NameError": "That name is not defined in the function or in any cell that has run.",
    r"(ndarray|float\d*|int\d*|tuple)' object is not callable": "Parentheses call a function, and "
    "this value is not one. Indexing takes `[...]`, and a product takes `*`.",
    r"unsupported operand.*'list'|multiply sequence": "Python lists do no arithmetic. Convert with "
    "`np.array` first.",
    r"OverflowError": "A number exceeded the range of floating point.",
    r"Singular matrix|must be square": "Only a square matrix of full rank has an inverse.",
    r"NotImplementedError": "That part is not written yet.",
}


def is_not_implemented(trial: Trial) -> bool:
    return trial.actual.failure is not None and trial.actual.failure.kind == "NotImplementedError"


def explain_rule_error(trial: Trial) -> str | None:
    """Return the message of an error that the exercise raised, and not the answer."""
    failure, kinds = trial.actual.failure, (MissingStepError.__name__, ProjectRuleError.__name__)
    return failure.text if failure and failure.kind in kinds else None


def explain_exception(exercise: Exercise, trial: Trial, cause: str | None = None) -> str | None:
    if (failure := trial.actual.failure) is None:
        return None
    error = f"{failure.kind}: {failure.text}".replace("`", "'").replace("\n", " ").rstrip(": ")
    if not failure.location and re.search(r"positional argument", error):
        parameters = ", ".join(inspect.signature(exercise.solution).parameters)
        if not isinstance(exercise.solution, type):
            return f"It must take the arguments `({parameters})`, but that call gave `{error}`."
    if not failure.location and exercise.call:
        return f"Its result could not be used: `{error}`. Compare it with the docstring."
    is_same_line = cause and failure.location.partition(",")[0] + "," in cause
    location = f" at {failure.location}" if failure.location and not is_same_line else ""
    evidence = f"There, {failure.evidence}." if failure.evidence and location else ""
    meaning = next((text for pattern, text in MEANINGS.items() if re.search(pattern, error)), "")
    return " ".join(filter(None, [f"It raised `{error}`{location}.", evidence, cause or meaning]))
