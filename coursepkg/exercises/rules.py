"""What an answer may not do, however right its results: call the solution, or ignore the method."""

import contextlib
from collections.abc import Iterator
from types import FrameType

from coursepkg.exercises import bank, namespace
from coursepkg.exercises.exercise import Answer, Exercise
from coursepkg.exercises.monitoring import is_learners_frame, list_answer_frames, watch_calls


@contextlib.contextmanager
def record_solution_calls(exercise: Exercise, answer: Answer) -> Iterator[list[str]]:
    """Yield a list that gains an entry if the solution runs for the answer, under any name."""
    calls = ["subclass"] if exercise.solution in getattr(answer, "__mro__", ()) else []
    # A function in place of a class may only be handing over one of the package's objects.
    is_same_kind = isinstance(answer, type) == isinstance(exercise.solution, type)
    is_own_code = is_same_kind and bool(namespace.get_namespace(answer))

    def record_call(frame: FrameType) -> None:
        frames = list_answer_frames(frame)  # the exercise's own `call` may use its solution
        if frames and not calls and (not is_own_code or any(map(is_learners_frame, frames))):
            calls.append(frame.f_code.co_name)

    solution_functions = namespace.get_functions(exercise.solution)
    with watch_calls((function.__code__ for function in solution_functions), record_call):
        yield calls


def find_method_violation(exercise: Exercise, answer: Answer) -> str:
    """Return the exercise's message if the answer does not use the demanded method."""
    if exercise.method is None or not namespace.get_namespace(answer):
        return ""
    functions = namespace.list_reachable_functions(answer, excluded=bank.get_exercises())
    codes = [code for function in functions for code in namespace.walk_code(function.__code__)]
    names = {name for code in codes for name in code.co_names}
    # An import can rename a function, as in `from numpy.linalg import lstsq as fit`.
    names |= {getattr(namespace.get_namespace(answer).get(name), "__name__", "") for name in names}
    return "" if exercise.method.is_followed(names) else exercise.method.message
