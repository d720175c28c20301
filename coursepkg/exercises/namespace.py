"""The learner's notebook as an answer sees it, and how a check leaves it untouched."""

import contextlib
import copy
import dis
import functools
import inspect
import random
from collections.abc import Container, Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from coursepkg.exercises.driver import Answer


def get_functions(answer: object, depth: int = 3) -> list[FunctionType]:
    """Return the function itself, the methods of a class, or what a wrapper or partial holds."""
    if isinstance(answer, type):
        members = list(vars(answer).values())
    elif isinstance(answer, functools.partial):
        members = [answer.func, *answer.args]
    elif callable(answer) and isinstance(function := inspect.unwrap(answer), FunctionType):
        wrapped = []
        for cell in function.__closure__ or ():  # a decorator may omit functools.wraps
            with contextlib.suppress(ValueError):
                wrapped += [cell.cell_contents] if inspect.isfunction(cell.cell_contents) else []
        inner = [f for member in wrapped if depth for f in get_functions(member, depth - 1)]
        return list(dict.fromkeys([function, *inner]))
    else:
        return []
    return [f for member in members if depth for f in get_functions(member, depth - 1)]


def get_namespace(answer: Answer) -> dict[str, Any]:
    """Return the notebook's variables. The package's own functions have no notebook."""
    for function in get_functions(answer):
        if not str(function.__globals__.get("__name__")).startswith("coursepkg."):
            return function.__globals__
    return {}


def list_reachable_functions(answer: Answer, excluded: Container[str] = ()) -> list[FunctionType]:
    """Return the answer's functions, and the notebook's helpers that it calls."""
    namespace = get_namespace(answer)
    functions = [f for f in get_functions(answer) if f.__globals__ is namespace]
    for function in functions:  # which grows during the loop
        for name in _list_global_names(function.__code__):
            helpers = [] if name in excluded else get_functions(namespace.get(name))
            functions += [f for f in helpers if f.__globals__ is namespace and f not in functions]
    return functions


def get_globals_read(answer: Answer) -> dict[str, Any]:
    """Return the notebook's variables that the answer reads, directly or through its helpers."""
    namespace = get_namespace(answer)
    names = (n for f in list_reachable_functions(answer) for n in _list_global_names(f.__code__))
    return {name: namespace[name] for name in names if name in namespace}


def walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from walk_code(constant)


@functools.lru_cache(maxsize=256)
def _list_global_names(code: CodeType) -> list[str]:
    steps = (step for part in walk_code(code) for step in dis.get_instructions(part))
    return [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]


def is_data(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic | int | float | list | dict | set)


@contextlib.contextmanager
def isolate_globals(answer: Answer, replacements: Mapping[str, Answer]) -> Iterator[None]:
    """Let the answer work on copies of the variables that it reads, then restore the originals."""
    namespace = get_namespace(answer)
    original = dict(namespace)
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        for name, value in get_globals_read(answer).items():
            is_code = inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)
            if not is_code:
                with contextlib.suppress(Exception):  # an open file, for example, has no copy
                    namespace[name] = copy.deepcopy(value)
        namespace.update(replacements)
        yield
    finally:
        for name in namespace.keys() - original.keys():
            del namespace[name]
        namespace.update(original)
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
