"""A features table as a locked model holds it, and back."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Texts

_KINDS = ("feature", "symbol", "ensembl", "entrez", "biotype")


def ids_of(features: pd.DataFrame) -> dict[str, Texts]:
    """Each kind of id as plain text, empty where it is unknown."""
    return {kind: features[kind].fillna("").to_numpy(np.str_) for kind in _KINDS}


def features_of(ids: Mapping[str, Texts]) -> pd.DataFrame:
    columns = {kind: np.where(texts == "", None, texts) for kind, texts in ids.items()}  # type: ignore[call-overload]
    return pd.DataFrame(columns, dtype="string")
