"""Every exercise of the course. Each `lessonNN` module lists its own in `EXERCISES`."""

import difflib
import functools
import importlib
import pkgutil

from coursepkg.exercises.exercise import Answer, Exercise


@functools.cache
def group_by_lesson() -> dict[str, list[Exercise]]:
    """Return the exercises under their lesson's two-digit number."""
    modules = [m.name for m in pkgutil.iter_modules(__path__) if m.name.startswith("lesson")]
    return {
        module.removeprefix("lesson"): importlib.import_module(f"{__name__}.{module}").EXERCISES
        for module in sorted(modules)
    }


@functools.cache
def get_exercises() -> dict[str, Exercise]:
    """Return the exercises by name."""
    return {exercise.name: exercise for lesson in group_by_lesson().values() for exercise in lesson}


def find_exercise(answer: Answer | str) -> Exercise:
    """Return the exercise that has this name, or this function's."""
    name = answer if isinstance(answer, str) else getattr(answer, "__name__", type(answer).__name__)
    if name not in get_exercises():
        nearest = difflib.get_close_matches(name, get_exercises(), n=1)
        advice = (
            f"Did you mean `{nearest[0]}`?" if nearest else "Keep the name that the lesson gives."
        )
        raise LookupError(f"There is no exercise called `{name}`. {advice}")
    return get_exercises()[name]
