"""Limiting the threads that BLAS and OpenMP start of their own accord."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_native_thread() -> Iterator[None]:
    import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must be loaded to be limited.

    with _pools("sklearn" in sys.modules).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _pools(has_scikit_learn: bool) -> ThreadpoolController:
    """Finding the libraries takes milliseconds. Only scikit-learn adds one later: OpenMP."""
    return ThreadpoolController()
