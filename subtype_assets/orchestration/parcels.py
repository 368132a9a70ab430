"""What travels between a run and a Dask worker. Both sides import this, and it needs no Dagster."""

import hashlib
import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from subtype_assets import methods
from subtype_assets.methods.parallel import run_task
from subtype_assets.store.code import code_of
from subtype_assets.store.records import digest

_LARGE_BYTES = 64_000


@dataclass(frozen=True)
class Parcel:
    """A pickle that names its large arrays by content, so that a worker needs each only once."""

    pickled: bytes
    arrays: dict[str, np.ndarray]

    @classmethod
    def of(cls, function: Callable[..., Any], shared: tuple[Any, ...]) -> "Parcel":
        stream = io.BytesIO()
        packer = _Packer(stream)
        packer.dump((function, shared))
        return cls(stream.getvalue(), packer.arrays)


def unpack(pickled: bytes, arrays: dict[str, np.ndarray]) -> Any:
    return _Unpacker(pickled, arrays).load()


def work(task: bytes, unpacked: Any) -> Any:
    """The task comes pickled, since Dask would look inside it for keys and calls of its own."""
    function, shared = unpacked
    return run_task(function, pickle.loads(task), shared)


@cache
def versions() -> dict[str, str]:
    """A hash of the methods' source, and the version of each library that they use."""
    root = Path(methods.__file__).parent
    files = sorted(path.relative_to(root).with_suffix("").parts for path in root.rglob("*.py"))
    found = [code_of(".".join([methods.__name__, *parts])) for parts in files]
    libraries = {name: version for _, used in found for name, version in used.items()}
    return {"subtype-assets": digest([code for code, _ in found])} | libraries


class _Packer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.arrays: dict[str, np.ndarray] = {}

    def persistent_id(self, obj: Any) -> str | None:
        if type(obj) is not np.ndarray or obj.nbytes < _LARGE_BYTES or obj.dtype.hasobject:
            return None
        content = hashlib.sha256(repr((obj.dtype, obj.shape, obj.flags.f_contiguous)).encode())
        content.update(obj.ravel("A").view(np.uint8).data)
        self.arrays[content.hexdigest()] = obj
        return content.hexdigest()


class _Unpacker(pickle.Unpickler):
    def __init__(self, pickled: bytes, arrays: dict[str, np.ndarray]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._arrays = arrays

    def persistent_load(self, pid: str) -> np.ndarray:
        return self._arrays[pid]
