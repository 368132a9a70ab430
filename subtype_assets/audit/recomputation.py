"""A release's headline survival figures, computed again from its stored patients by lifelines."""

from dataclasses import dataclass
from math import isclose, isnan

import pandas as pd

from subtype_assets.audit.lineage import Lineage
from subtype_assets.store.objects import Objects

TOLERANCE = 1e-4

_ANALYSIS = ["cohort", "endpoint", "evidence"]
_KEY = ["cohort", "patient"]
_RATIOS = {"hr": "Hazard ratio", "lower": "Lower 95% limit", "upper": "Upper 95% limit"}


@dataclass(frozen=True)
class Figure:
    """One reported number. `recomputed` is missing if lifelines gives none."""

    cohort: str
    endpoint: str
    name: str
    reported: float
    recomputed: float

    @property
    def is_missing(self) -> bool:
        return isnan(self.recomputed)

    @property
    def agrees(self) -> bool:
        return isclose(self.reported, self.recomputed, rel_tol=TOLERANCE)


def recompute(lineage: Lineage, objects: Objects) -> list[Figure]:
    """Each primary log-rank p-value, and the hazard ratios of its model with subtype alone."""
    columns = [*_ANALYSIS, "test", "is_primary", "p_value"]
    tests = lineage.frame(objects, "survival_tests", columns).dropna()
    tests = tests[tests["is_primary"].eq(True) & (tests["test"] == "logrank")]
    if tests.empty:
        return []
    from subtype_assets.methods.survival.second_opinion import group_ratios, logrank_p

    columns = [*_ANALYSIS, "model", "level", "reference", *_RATIOS]
    ratios = lineage.frame(objects, "hazard_ratios", columns).dropna()
    figures = []
    for cohort, endpoint, evidence, p_value in tests[[*_ANALYSIS, "p_value"]].to_numpy():
        patients = _patients(lineage, objects, endpoint, evidence)
        figures.append(
            Figure(cohort, endpoint, "Log-rank p, by chi-square", p_value, logrank_p(patients))
        )
        is_own = ratios[[*_ANALYSIS, "model"]] == [cohort, endpoint, evidence, "unadjusted"]
        for reference, reported in ratios[is_own.all(axis=1)].groupby("reference"):
            again = group_ratios(patients, str(reference)).reindex(reported["level"])
            for level, row in reported.set_index("level").iterrows():
                for column, label in _RATIOS.items():
                    values = row[column], again[column][level]
                    name = f"{label}, {level} vs {reference}, unadjusted"
                    figures.append(Figure(cohort, endpoint, name, *values))
    return figures


def _patients(lineage: Lineage, objects: Objects, endpoint: str, evidence: str) -> pd.DataFrame:
    """Those with a subtype and follow-up: in discovery, or in the validation cohorts pooled."""
    followed = pd.concat(
        objects.frame(piece.hash).assign(cohort=cohort)
        for cohort, version in lineage.cohorts.items()
        for piece in version.tables.get("endpoints", [])
        if piece.rows
    )
    followed = followed[followed["endpoint"] == endpoint]
    if evidence == "independent":
        rows = lineage.frame(objects, "compared", [*_KEY, "_id_space", "_subtype"])
        rows = rows.merge(followed, on=_KEY).sort_values("cohort", kind="stable")
        rows = rows.drop_duplicates(["_id_space", "patient"])
        rows = rows.assign(subtype=rows["_subtype"], stratum=rows["cohort"])
    else:
        name = "held_out_labels" if evidence == "cross_validated" else "labels"
        strata = lineage.frame(objects, "patients", [*_KEY, "role", "stratum"])
        rows = lineage.frame(objects, name, [*_KEY, "subtype"]).merge(followed, on=_KEY)
        rows = rows.merge(strata[strata["role"] == "discovery"], on=_KEY)
    names = {"time_days": "time", "is_event": "event", "subtype": "group", "stratum": "stratum"}
    return rows[list(names)].rename(columns=names).dropna()
