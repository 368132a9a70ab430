"""Numbers that are estimated for each patient, compared between the groups."""

import numpy as np
import pandas as pd

from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.methods.signatures.correlation import spearman
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import KEY, aligned
from subtype_assets.steps.tables import RISK_SCORES
from subtype_assets.store.step import Inputs
from subtype_assets.store.tables import COUNT, GROUP, NUMBER, SHARE

COMPARISON = {
    "subtype": GROUP,
    "patients": COUNT,
    "lower_quartile": NUMBER,
    "median": NUMBER,
    "upper_quartile": NUMBER,
    "z": NUMBER.optional,
    "p_value": SHARE.optional,
    "fdr": SHARE.optional,
    "score_spearman": NUMBER.optional,
}


def in_long_form(
    patients: pd.DataFrame, values: pd.DataFrame, name: str, value: str
) -> pd.DataFrame:
    """A row for each patient and column of `values`."""
    rows = patients[KEY].iloc[np.repeat(np.arange(len(patients)), values.shape[1])]
    long = {name: np.tile(values.columns, len(patients)), value: values.to_numpy().ravel()}
    return rows.assign(**long)


def in_wide_form(patients: pd.DataFrame, rows: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    """The reverse of `in_long_form`, with a row for each of `patients`."""
    wide = rows.pivot(index=KEY, columns=name, values=value)
    return wide.reindex(pd.MultiIndex.from_frame(patients[KEY])).reset_index(drop=True)


def compare(inputs: Inputs, groups: Groups, measures: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each column in each group against the rest; and against the risk score, if there is one."""
    found = clinical_associations(measures, groups.labels).quartiles
    correlation = pd.Series(np.nan, measures.columns)
    if inputs.has("labels", RISK_SCORES) and len(found):
        scores = aligned(groups.patients, inputs.frame("labels", RISK_SCORES)).to_numpy()
        correlation[:] = spearman(measures.to_numpy(float), scores)
    found = found.assign(
        subtype=groups.named(found["group"]), score_spearman=found["variable"].map(correlation)
    )
    names = {"variable": name, "lower": "lower_quartile", "upper": "upper_quartile"}
    return found.rename(columns=names)
