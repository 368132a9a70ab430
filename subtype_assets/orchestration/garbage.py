"""Keeping Python's cycle collector from searching, again and again, what imports have made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 1_000_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """Imports make many objects and no garbage. Arrays are freed at once all the same."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        if usual[0] != _OBJECTS_PER_COLLECTION:  # or else whoever raised it will put it back
            gc.set_threshold(*usual)
