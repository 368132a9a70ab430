"""A release's primary treatment effects and interaction, computed again by our own kernels."""

import pandas as pd

from subtype_assets.audit.bundles.recomputation import ReportedNumber
from subtype_assets.audit.lineage import Lineage
from subtype_assets.methods.survival.benefit import counted_interaction
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.treatment import overall_effects, treatment_effects
from subtype_assets.store.objects import Objects

_ANALYSIS = ["cohort", "endpoint", "evidence"]
_KEY = ["cohort", "patient"]
_RATIOS = {"hr": "Hazard ratio", "lower": "Lower 95% limit", "upper": "Upper 95% limit"}


def recompute_trials(lineage: Lineage, objects: Objects) -> list[ReportedNumber]:
    """The primary interaction's p-value and, for a time to an event, its unadjusted ratios."""
    # A verdict of 0.1.0 lacks the last column. It tested the interaction in another model.
    columns = [*_ANALYSIS, "p_value", "is_from_landmark"]
    verdicts = lineage.frame(objects, "treatment_verdict", columns).dropna()
    if verdicts.empty:
        return []
    cohort, endpoint, evidence, p_value = verdicts.iloc[0, :-1]
    everyone, control = _patients(lineage, objects, cohort, endpoint)
    column = "held_out_subtype" if evidence == "cross_validated" else "subtype"
    labelled = _compared(everyone.dropna(subset=column), control)
    arms, subtypes, trials = labelled[["arm", column, "cohort"]].to_numpy(object).T
    if "is_responder" in labelled:
        responded = labelled["is_responder"].to_numpy(bool)
        again = counted_interaction(responded, arms, subtypes, trials, labelled["stratum"])[2]
        return [ReportedNumber(cohort, endpoint, "Interaction p", p_value, again)]
    effects = treatment_effects(_outcome(labelled), arms, subtypes, control, trials, fit=fit_newton)
    everyone = _compared(everyone, control)
    overall = overall_effects(_outcome(everyone), everyone["arm"], control, fit=fit_newton)
    ratios = lineage.frame(objects, "hazard_ratios", [*_ANALYSIS, "model", "term", *_RATIOS])
    ratios = ratios[(ratios["cohort"] == cohort) & (ratios["endpoint"] == endpoint)]
    is_within = (ratios["model"] == "treatment_in_subtype") & (ratios["evidence"] == evidence)
    reported = ratios[is_within | (ratios["model"] == "treatment")].dropna()
    found = pd.concat([overall, effects.within_subtypes], ignore_index=True)
    terms = found["level"] + " vs " + found["reference"] + (" in " + found["subtype"]).fillna("")
    found = found.set_axis(terms).reindex(reported["term"])
    return [ReportedNumber(cohort, endpoint, "Interaction p", p_value, effects.interaction_p)] + [
        ReportedNumber(cohort, endpoint, f"{label}, {term}", row[name], found[name][term])
        for term, row in reported.set_index("term").iterrows()
        for name, label in _RATIOS.items()
    ]


def _patients(
    lineage: Lineage, objects: Objects, analysis: str, endpoint: str
) -> tuple[pd.DataFrame, str]:
    """The randomised trials' patients who have the endpoint, each once; and their control."""
    members = lineage.artefacts[f"{lineage.study.scope}/trials/{analysis}"].summary["trials"]
    trials = lineage.frame(objects, "trials", ["cohort", "design", "id_space", "control"])
    trials = trials[trials["cohort"].isin(members)]
    columns = [*_KEY, "arm", "stratum", "subtype", "held_out_subtype"]
    rows = lineage.frame(objects, "trial_patients", columns).dropna(subset="arm").merge(trials)
    rows = rows.sort_values("cohort", kind="stable").drop_duplicates(["id_space", "patient"])
    rows = rows[rows["design"] == "randomised"]
    control = rows["control"].iloc[0] if rows["control"].nunique() == 1 else "control"
    rows = rows.assign(
        arm=rows["arm"].mask(rows["arm"] == rows["control"], control),
        stratum=rows.groupby(["cohort", "stratum"]).ngroup(),
    )
    outcomes = [
        objects.frame(piece.hash).assign(cohort=cohort)
        for cohort, version in lineage.cohorts.items()
        for table in ("endpoints", "responses")
        for piece in version.tables.get(table, [])
    ]
    own = [frame[frame["endpoint"] == endpoint] for frame in outcomes]
    return rows.merge(pd.concat(frame for frame in own if len(frame)), on=_KEY), control


def _compared(patients: pd.DataFrame, control: str) -> pd.DataFrame:
    """Those of trials that still have a control and another arm."""
    kinds = patients["arm"].eq(control).groupby(patients["cohort"]).transform("nunique")
    return patients[kinds == 2]


def _outcome(patients: pd.DataFrame) -> Outcome:
    """A cohort's version from 0.1.0 has no entries."""
    entry = patients.reindex(columns=["entry_days"])["entry_days"].fillna(0)
    return Outcome(patients["time_days"], patients["is_event"], patients["stratum"], entry)
