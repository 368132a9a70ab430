"""The clinical variables that the groups were made from. A test on one of those is circular."""

import numpy as np
import pandas as pd

from subtype_assets.methods.survival.terms import is_factor
from subtype_assets.steps import tables
from subtype_assets.steps.loading import load_columns, load_view
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import TEXT, Table

CLUSTERED_VARIABLES = Table(
    "clustered_variables",
    "A clinical variable that is a clustered feature, by its name or by its values. Tests on it "
    "only describe the groups.",
    {"variable": TEXT, "feature": TEXT},
)

_ASSAYS = ("counts", "tpm", "log2")
_MOST_FEATURES = 500
_ALIKE = 0.8  # rank correlation


def build(inputs: Inputs) -> Result:
    found: dict[str, str] = {}
    for view in inputs.under("harmonised"):
        described = inputs.frame(f"harmonised/{view}", tables.HARMONISED_FEATURES)
        if described["scale"][0] in _ASSAYS or len(described) > _MOST_FEATURES:
            continue
        patients, values, _ = load_view(inputs, view)
        features = pd.DataFrame(values, columns=described["feature"].tolist())
        found = clustered(load_columns(inputs, "variables", patients), features) | found
    return Result(
        {CLUSTERED_VARIABLES: pd.DataFrame(found.items(), columns=["variable", "feature"])},
        {"variables": len(found)},
    )


def clustered(variables: pd.DataFrame, features: pd.DataFrame) -> dict[str, str]:
    """The feature that each variable is, renamed, rescaled or cut into levels."""
    named = {name.partition("=")[0].lower(): name for name in features}
    ranks, found = features.rank(pct=True).fillna(0.5), {}
    for name, values in variables.items():
        known = values.notna()
        own = values[known]
        if is_factor(own):
            alike = _explained(ranks[known], own.astype(str))
        else:
            with np.errstate(invalid="ignore", divide="ignore"):
                alike = ranks[known].corrwith(own.rank()).abs()
        if name.lower() in named or alike.max() >= _ALIKE:
            found[name] = named.get(name.lower()) or alike.idxmax()
    return found


def _explained(ranks: pd.DataFrame, levels: pd.Series) -> pd.Series:
    """Each feature's correlation ratio with the levels; 1 if they are ranges of it."""
    if not 2 <= levels.nunique() <= len(levels) / 5:
        return pd.Series(0.0, ranks.columns)
    grouped = ranks.groupby(levels)
    lowest, highest = (np.sort(ends, axis=0) for ends in (grouped.min(), grouped.max()))
    is_cut = (lowest[1:] > highest[:-1]).all(axis=0) & (grouped.size().min() >= 5)
    return np.sqrt(grouped.transform("mean").var() / ranks.var()).mask(is_cut, 1.0)
