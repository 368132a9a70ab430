"""A features table as a locked model holds it, and new values put in its columns."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from subtype_assets.ingest.cells import to_number
from subtype_assets.ingest.genes import OTHER_NAMES, align_values
from subtype_assets.ingest.nomenclature import are_genes, keys_of, other_names
from subtype_assets.methods.arrays import Floats, Texts

_KINDS = ("feature", "symbol", "ensembl", "entrez", "biotype")
_NONE = np.array(None)


def ids_of(features: pd.DataFrame) -> dict[str, Texts]:
    """Each kind of id as plain text, empty where it is unknown.

    The genes' other names are locked too, so that no later nomenclature can change a call. They
    are one text of a line each, since an array is as wide as its longest.
    """
    ids = {kind: features[kind].fillna("").to_numpy(np.str_) for kind in _KINDS}
    if are_genes(keys := keys_of(features)):
        ids[OTHER_NAMES] = np.array(["\n".join(other_names(keys))])
    return ids


def features_of(ids: Mapping[str, Texts]) -> pd.DataFrame:
    """A model that was locked with no other names matches none."""
    table = {kind: np.where(ids[kind] == "", _NONE, ids[kind]) for kind in _KINDS}
    names = ids[OTHER_NAMES].item().split("\n") if OTHER_NAMES in ids else ""
    return pd.DataFrame(table | {OTHER_NAMES: names}, dtype=object, copy=False)


def in_columns(wanted: pd.DataFrame, offered: pd.DataFrame, values: Floats, scale: str) -> Floats:
    """`align_values`, with each categorical variable read the same for one patient as for many.

    A level such as 1 makes a column of numbers unless another patient's, such as 2+, is text. A
    level that discovery never saw is unmeasured, not a no to every level.
    """
    aligned = align_values(wanted, offered, values)
    if scale != "mixed":
        return aligned
    columns = {name.lower(): at for at, name in enumerate(offered["feature"])}
    indicators = defaultdict(list)
    for at, name in enumerate(wanted["feature"]):
        variable, equals, level = name.lower().partition("=")
        if equals:
            indicators[variable].append(at)
            if variable in columns:
                aligned[:, at] = values[:, columns[variable]] == np.float32(to_number(level, "."))
    for own in indicators.values():
        aligned[np.ix_(~(aligned[:, own] == 1).any(axis=1), own)] = np.nan
    return aligned
