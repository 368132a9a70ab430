"""Each arm described, in a population or within a subtype: curves, medians, rates and baseline."""

import numpy as np
import pandas as pd

from subtype_assets.methods.profiles.association import MIN_DESCRIBED, clinical_associations
from subtype_assets.methods.profiles.characteristics import characteristics
from subtype_assets.methods.survival.incidence import incidence_curves
from subtype_assets.methods.survival.kaplan_meier import (
    numbers_at_risk,
    survival_curves,
    survival_summary,
)
from subtype_assets.methods.survival.landmarks import landmark_rates
from subtype_assets.methods.survival.standardised import standardised_curves
from subtype_assets.steps.trials import tables as declared
from subtype_assets.steps.trials.data import TableRows, TrialData
from subtype_assets.units import DAYS

_NAMES = {"group": "arm", "time": "time_days"}
_MEDIANS = {"median": "median_days", "lower": "lower_days", "upper": "upper_days"}
_MEDIANS |= {"median_follow_up": "follow_up_days"}


def follow_up_by_arm(data: TrialData, months: list[float]) -> TableRows:
    """An arm of under five patients is only counted: its curve would be their own times.

    Under competing events the curves and rates are cumulative incidences, and there is no median.
    """
    counts = data.patients.groupby("arm")["event"].agg(patients="size", events="sum")
    counts = counts.assign(is_control=counts.index == data.control)
    if data.has_competing:
        counts["competing_events"] = data.patients.groupby("arm")["competing"].sum()
    data = data.where(data.patients["arm"].map(counts["patients"]) >= MIN_DESCRIBED)
    if len(data):
        outcome, arms = data.outcome(), data.column("arm")
        if data.has_competing:
            table, measure, start = declared.TREATMENT_INCIDENCE, "cumulative_incidence", 0
            curves = incidence_curves(outcome, arms)
        else:
            table, measure, start = declared.TREATMENT_CURVES, "event_free", 1
            curves = survival_curves(outcome, arms, standardised_curves)
            curves["estimate"] = curves["survival"]
            medians = survival_summary(outcome, arms, standardised_curves).set_index("group")
            counts = counts.join(medians[list(_MEDIANS)].rename(columns=_MEDIANS))
        yield table, curves.rename(columns=_NAMES)
        days = np.unique(months) * DAYS["months"]
        if len(rates := landmark_rates(curves, days, data.control, start)):
            rates = rates.merge(numbers_at_risk(outcome, arms, days)).rename(columns=_NAMES)
            yield declared.LANDMARK_RATES, rates.assign(measure=measure)
    yield declared.ARM_SUMMARY, counts.reset_index()


def baseline_by_arm(data: TrialData, seed: int) -> TableRows:
    """Arms are not tested: randomisation made their differences. Who is evaluable is."""
    varied = data.variables.loc[:, data.variables.nunique() > 1]
    is_evaluable = data.patients["subtype"].notna().to_numpy(np.int64)
    p_values = pd.Series(dtype=float)
    if 0 < is_evaluable.sum() < len(data):
        tests = clinical_associations(varied, is_evaluable, seed).variables
        p_values = tests.set_index("variable")["p_value"]
    for where, part in (*data.populations(), *data.subtypes()):
        rows = characteristics(part.variables[varied.columns], part.column("arm"))
        if where["population"] == "not_evaluable":
            rows["p_value"] = rows["variable"].map(p_values)
        yield declared.ARM_CHARACTERISTICS, rows.rename(columns=_NAMES).assign(**where)
