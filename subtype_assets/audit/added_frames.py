"""Taking an erased patient out of the frames that `Lake.add` saved."""

from pathlib import Path

import pandas as pd

from subtype_assets.audit.person import Person
from subtype_assets.store.files import file_checksum


def redact_frame(path: Path, person: Person, staging: Path) -> Path | None:
    """A copy without the patient's rows and columns; None if others' data might go with them.

    The file may be the only copy of its data, so one that cannot be redacted is never deleted.
    """
    if not person.is_searchable:
        return None
    frame = pd.read_parquet(path)
    frame = frame[[name for name in frame if not person.is_in(str(name))]]
    texts = frame[[name for name, kind in frame.dtypes.items() if kind.kind == "O"]]
    texts = texts.astype("string").fillna("")
    is_own = texts.map(person.is_in).any(axis=1)
    cells = texts[is_own].to_numpy().ravel()
    if any(person.is_an_id(cell) and not person.is_in(cell) for cell in cells):
        return None
    copy = staging / f"{file_checksum(path)}.parquet"
    frame[~is_own].to_parquet(copy, index=False)
    return copy
