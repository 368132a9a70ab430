"""AnnData and MuData files. Only the elements that are needed are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.files import File, parsing
from subtype_assets.ingest.limits import require_memory, require_shape
from subtype_assets.ingest.matrix import FileMatrix


def modalities(file: File) -> list[str]:
    with _opened(file) as root:
        return sorted(root.get("mod", ()))


def layers(file: File, modality: str | None) -> list[str]:
    with _opened(file) as root:
        return list(_layers(_modality(root, modality, file)))


def read_matrix(file: File, modality: str | None, layer: str | None) -> FileMatrix:
    from anndata.io import read_elem

    with _opened(file) as root:
        group = _modality(root, modality, file)
        found, layer = _layers(group), layer or "X"
        if layer not in found:
            raise InputError(f'{file.name} has no layer "{layer}". {suggest(layer, found)}')
        stored = found[layer]
        samples, features = map(int, stored.attrs.get("shape", getattr(stored, "shape", None)))
        require_shape(samples, features, file.name)
        require_memory(5 * samples * features, file.name)
        if hasattr(stored, "dtype") and stored.dtype.kind in "fiu":
            values = stored.astype(np.float32)[...]
        else:
            values = read_elem(stored).astype(np.float32)
            values = values if isinstance(values, np.ndarray) else values.toarray()
        labels = _with_index(read_elem(group["raw/var" if layer == "raw" else "var"]), "feature")
        ids = [str(name) for name in read_elem(group["obs"]).index]
    return FileMatrix(labels, ids, values.T, "features_in_rows", list(range(1, len(ids) + 1)))


def read_observations(file: File) -> tuple[list[str], pd.DataFrame]:
    """The samples' annotation. MuData's shared columns are joined with each modality's own."""
    from anndata.io import read_elem

    with _opened(file) as root:
        table = read_elem(root["obs"]).astype(object)
        own = sorted(root.get("mod", ()))
        table = table[[name for name in table if name.partition(":")[0] not in own]]
        for name in own:
            table = table.combine_first(read_elem(root["mod"][name]["obs"]).astype(object))
    grid = _with_index(table, "sample")
    return [str(name) for name in grid.columns], grid


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    import h5py

    with file.open() as stream, parsing(file, "AnnData"), h5py.File(stream) as root:
        yield root


def _modality(root: Any, modality: str | None, file: File) -> Any:
    if "mod" not in root:
        return root
    names = sorted(root["mod"])
    if modality not in names and (modality or len(names) != 1):
        raise InputError(f"{file.name}: name a `modality`. {suggest(modality or '', names)}")
    return root["mod"][modality or names[0]]


def _layers(group: Any) -> dict[str, Any]:
    found = {"X": group.get("X"), **group.get("layers", {}), "raw": group.get("raw/X")}
    return {name: stored for name, stored in found.items() if stored is not None}


def _with_index(table: pd.DataFrame, name: str) -> pd.DataFrame:
    table = table.reset_index(names="_index").rename(columns={"_index": name})
    return table.loc[:, ~table.columns.duplicated()].set_axis(range(1, len(table) + 1))
