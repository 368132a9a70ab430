"""Random state that depends on a task's name, so that adding a task disturbs no other."""

import hashlib

import numpy as np


def derive_seed(seed: int, *task: str | int) -> int:
    """A 32-bit seed for one named task under the study's seed."""
    name = "/".join(str(part) for part in (seed, *task))
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4], "big")


def generator(seed: int, *task: str | int) -> np.random.Generator:
    """A generator for one named task under the study's seed."""
    return np.random.default_rng(derive_seed(seed, *task))
