"""The threads of BLAS, the library that multiplies matrices for NumPy and SciPy."""

import functools
import importlib
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController


@functools.cache
def _find_libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


def get_thread_limit() -> int:
    """Return the thread count of BLAS, as set by OMP_NUM_THREADS for example, or 1 if unknown."""
    return int(min((library["num_threads"] for library in _find_libraries().info()), default=1))


def limit_to_one_thread() -> AbstractContextManager[object]:
    """Limit BLAS at once. Under OpenMP OpenBLAS and MKL, this affects only the calling thread."""
    limit: AbstractContextManager[object] = _find_libraries().limit(limits=1)
    return limit


@functools.cache
def _find_scipy_libraries() -> Any:
    importlib.import_module("scipy.linalg")  # loads its BLAS
    loaded = ThreadpoolController().select(user_api="blas")
    paths = [library["filepath"] for library in loaded.info()]
    own = [path for path in paths if {"scipy", "scipy.libs"} & {*Path(path).parts[-3:]}]
    return loaded.select(filepath=own)


def limit_scipy_to_one_thread() -> AbstractContextManager[object]:
    """Limit SciPy's own BLAS, for loops that alternate between NumPy and SciPy.

    Each wheel bundles a BLAS whose idle threads busy-wait. Alternating, the two compete for the
    cores and run three times slower than on one.
    """
    limit: AbstractContextManager[object] = _find_scipy_libraries().limit(limits=1)
    return limit
