"""Taking an erased patient out of the frames, AnnData and MuData that `Lake.add` saved."""

from pathlib import Path
from typing import Any

import pandas as pd

from subtype_assets.audit.contents import may_hold
from subtype_assets.audit.people.person import Person
from subtype_assets.store.files import file_checksum

SAVED = (".parquet", ".h5ad", ".h5mu")


def redact_saved(path: Path, person: Person, staging: Path) -> Path | None:
    """A copy without the patient's rows and columns; None if others' data might go with them.

    The file may be the only copy of its data, so one that cannot be redacted is never deleted.
    """
    if not person.is_searchable:
        return None
    copy = staging / f"{file_checksum(path)}{path.suffix}"
    redact = _redact_frame if path.suffix == ".parquet" else _redact_annotated
    redact(path, person, copy)
    return copy if copy.exists() and not may_hold(copy, person) else None


def _redact_frame(path: Path, person: Person, copy: Path) -> None:
    if not may_hold(path, person):
        return
    frame = pd.read_parquet(path)
    frame = frame[[name for name in frame if not person.is_in(str(name))]]
    if (is_own := _own_rows(frame, person)) is not None:
        frame[~is_own].to_parquet(copy, index=False)


def _redact_annotated(path: Path, person: Person, copy: Path) -> None:
    """Slicing takes the patient from every layer, embedding and graph too."""
    import anndata
    import mudata

    data: Any = mudata.read_h5mu(path) if path.suffix == ".h5mu" else anndata.read_h5ad(path)
    gone: set[str] = set()
    for part in [data, *getattr(data, "mod", {}).values()]:
        obs = part.obs.set_axis(range(part.obs.shape[1]), axis=1).reset_index(names="id")
        if (is_own := _own_rows(obs, person)) is None:
            return
        gone.update(part.obs_names[is_own.to_numpy()])
    if gone:
        data[~data.obs_names.isin(gone)].copy().write(copy)


def _own_rows(frame: pd.DataFrame, person: Person) -> "pd.Series | None":
    """None if one of them names another patient too."""
    texts = frame[[name for name, kind in frame.dtypes.items() if kind.kind == "O"]]
    texts = texts.astype("string").fillna("")
    is_own = texts.map(person.is_in).any(axis=1)
    cells = texts[is_own].to_numpy().ravel()
    is_shared = any(person.is_an_id(cell) and not person.is_in(cell) for cell in cells)
    return None if is_shared else is_own
