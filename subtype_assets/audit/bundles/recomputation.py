"""A release's headline figures, computed again from its stored patients by other code."""

from dataclasses import dataclass
from math import isclose, isnan

import pandas as pd

from subtype_assets.audit.lineage import Lineage
from subtype_assets.store.objects import Objects

TOLERANCE = 1e-4

_ANALYSIS = ["cohort", "endpoint", "evidence"]
_KEY = ["cohort", "patient"]
_LIMITS = {"lower": "Lower 95% limit", "upper": "Upper 95% limit"}
_TESTS = {"logrank": "Log-rank p", "gray": "Gray's p", "cmh": "Cochran-Mantel-Haenszel p"}


@dataclass(frozen=True)
class ReportedNumber:
    """One reported number. `recomputed` is missing if `by` gives none."""

    cohort: str
    endpoint: str
    name: str
    reported: float
    recomputed: float
    by: str = "our kernel"

    @property
    def is_missing(self) -> bool:
        return isnan(self.recomputed)

    @property
    def agrees(self) -> bool:
        return isclose(self.reported, self.recomputed, rel_tol=TOLERANCE)


def recompute(lineage: Lineage, objects: Objects) -> list[ReportedNumber]:
    """Each primary test by chi-square, and the ratios of its model with subtype alone."""
    columns = [*_ANALYSIS, "test", "is_primary", "p_value"]
    tests = lineage.frame(objects, "survival_tests", columns).dropna()
    figures = []
    for test in tests[tests["is_primary"].eq(True) & tests["test"].isin(_TESTS)].itertuples():
        analysis = [test.cohort, test.endpoint, test.evidence]
        patients = _patients(lineage, objects, test.endpoint, test.evidence, test.test == "cmh")
        name = f"{_TESTS[test.test]}, by chi-square"
        again = _p_value(test.test, patients)
        figures.append(ReportedNumber(test.cohort, test.endpoint, name, test.p_value, *again))
        figures += _ratios(lineage, objects, analysis, patients, test.test == "cmh")
    return figures


def _p_value(test: str, patients: pd.DataFrame) -> tuple[float, str]:
    """No library here has Gray's test, so that only the stored patients are checked."""
    from subtype_assets.methods.survival.gray import gray_test
    from subtype_assets.methods.survival.outcome import Outcome
    from subtype_assets.methods.survival.second_opinion import logrank_p

    if test != "gray":
        return logrank_p(patients), "lifelines"
    columns = (patients[name] for name in ("time", "event", "stratum", "entry", "competing"))
    return gray_test(Outcome(*columns), patients["group"]).p_value, "the same code"


def _ratios(
    lineage: Lineage, objects: Objects, analysis: list[str], patients: pd.DataFrame, is_odds: bool
) -> list[ReportedNumber]:
    from subtype_assets.methods.survival.second_opinion import group_odds_ratios, group_ratios

    table, ratio = ("odds_ratios", "odds_ratio") if is_odds else ("hazard_ratios", "hr")
    columns = [*_ANALYSIS, "model", "level", "reference", ratio, *_LIMITS]
    ratios = lineage.frame(objects, table, columns).dropna().rename(columns={ratio: "hr"})
    is_own = ratios[[*_ANALYSIS, "model"]] == [*analysis, "unadjusted"]
    labels = {"hr": "Odds ratio" if is_odds else "Hazard ratio"} | _LIMITS
    figures = []
    for reference, reported in ratios[is_own.all(axis=1)].groupby("reference"):
        again = (group_odds_ratios if is_odds else group_ratios)(patients, str(reference))
        again = again.reindex(reported["level"])
        for level, row in reported.set_index("level").iterrows():
            for column, label in labels.items():
                name = f"{label}, {level} vs {reference}, unadjusted"
                figures.append(
                    ReportedNumber(
                        analysis[0], analysis[1], name, row[column], again[column][level]
                    )
                )
    return figures


def _patients(
    lineage: Lineage, objects: Objects, endpoint: str, evidence: str, is_response: bool
) -> pd.DataFrame:
    """Those with a subtype and follow-up: in discovery, or in the validation cohorts pooled."""
    followed = pd.concat(
        objects.frame(piece.hash).assign(cohort=cohort)
        for cohort, version in lineage.cohorts.items()
        for piece in version.tables.get("responses" if is_response else "endpoints", [])
        if piece.rows
    )
    followed = followed[followed["endpoint"] == endpoint]
    if is_response:
        followed = followed.assign(time_days=1.0, is_event=followed["is_responder"])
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
    rows = rows.dropna(subset=list(names))
    # Responses have neither of these, and nor have the times of a release that 0.1.0 made.
    more = rows.reindex(columns=["entry_days", "is_competing"]).astype(float).fillna(0)
    rows = rows[list(names)].rename(columns=names)
    return rows.assign(entry=more["entry_days"], competing=more["is_competing"] == 1)
