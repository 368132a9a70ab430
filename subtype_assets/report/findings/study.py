"""All of a study's findings, from its named tables."""

import pandas as pd

from subtype_assets.report.findings import (
    change,
    classes,
    elsewhere,
    outcome,
    plan,
    profiles,
    samples,
    signature,
    structure,
    treatment,
)
from subtype_assets.report.findings.record import as_table
from subtype_assets.report.results import Results

_SOURCES = (
    plan,
    structure,
    profiles,
    outcome,
    treatment,
    elsewhere,
    classes,
    signature,
    samples,
    change,
)


def findings_of(results: Results) -> pd.DataFrame:
    return as_table((f for source in _SOURCES for f in source.findings(results)), results.groups)
