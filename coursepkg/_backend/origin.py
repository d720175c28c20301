"""Distinguishing the library's classes from a user's, which no optimization may bypass."""

import functools


def is_builtin(value: object) -> bool:
    """Return whether a class, an instance or a bound method is the library's own, unmodified."""
    if isinstance(value, type):
        return _is_library_module(value.__module__)
    value = getattr(value, "__self__", value)
    attributes = getattr(value, "__dict__", ())
    return is_builtin(type(value)) and "forward" not in attributes and "backward" not in attributes


@functools.cache
def _is_library_module(name: str) -> bool:
    return name.startswith("coursepkg.") and not name.startswith("coursepkg.exercises")
