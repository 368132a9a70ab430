"""What describes the subtypes within a trial: baseline variables, response, and AUC."""

from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.methods.survival.benefit import benefit_tests
from subtype_assets.methods.survival.group_auc import group_auc
from subtype_assets.methods.survival.response import response_rates
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.outcomes.performance import PERFORMANCE
from subtype_assets.steps.outcomes.survival_tables import load_risks
from subtype_assets.steps.trials import tables as declared
from subtype_assets.steps.trials.data import TableRows, TrialData
from subtype_assets.store.step import Inputs, Result
from subtype_assets.units import DAYS


def baseline(data: TrialData, seed: int) -> TableRows:
    if not len(data):
        return
    groups = Groups.of(data.patients)
    found = clinical_associations(data.variables, groups.labels, seed)
    tests = found.variables[["variable", "p_value", "fdr"]]
    for part in (found.cells, found.quartiles):
        rows = part.drop(columns=["p_value", "fdr"]).assign(subtype=groups.named(part["group"]))
        yield declared.BASELINE_TABLE, rows if len(data.trials) > 1 else rows.merge(tests)


def benefit(data: TrialData) -> TableRows:
    for measure in declared.MEASURES:
        known = data.where(data.patients[measure].notna())
        if not len(known):
            continue
        compared = known.compared
        for key, part in known.described.subtypes():
            rates = response_rates(part.column(measure).astype(bool), part.column("arm"))
            rates = rates.rename(columns={"group": "arm", "responders": "successes"})
            yield declared.BENEFIT_RATES, rates.assign(measure=measure, **key)
        for part, names in ((known, ["subtype"]), (compared, ["interaction", "treatment"])):
            if len(part):
                factors = map(part.column, ("subtype", "arm", "cohort"))
                tests = benefit_tests(part.column(measure).astype(bool), *factors)
                tests = tests[tests["test"].isin(names)]
                yield declared.RESPONSE_TESTS, tests.assign(measure=measure, patients=len(part))


def auc(
    inputs: Inputs, data: TrialData, endpoint: str, evidence: str, months: list[float], seed: int
) -> TableRows:
    """By discovery's order of risk where there is one; otherwise by that of the other half."""
    if data.patients["subtype"].nunique() < 2 or data.has_competing:
        return
    ranks = None
    if inputs.has("risk_order"):
        order = inputs.frame("risk_order", declared.RISK_ORDER)
        ranks = dict(order.loc[order["endpoint"] == endpoint, ["subtype", "rank"]].to_numpy())
    if not ranks and evidence != "apparent":
        evidence = "cross_validated"
    outcome, days = data.outcome(), [month * DAYS["months"] for month in months]
    areas = group_auc(outcome, data.column("subtype"), days, ranks or None, seed)
    counted = {"patients": len(outcome), "events": outcome.events, "evidence": evidence}
    yield (
        PERFORMANCE,
        areas.assign(model="trial_groups", metric="auc", estimate=areas["auc"], **counted),
    )


def build_risk_order(inputs: Inputs) -> Result:
    """Only the order is passed on, so that new follow-up in discovery seldom redoes a trial."""
    groups = load_risks(inputs, "survival")
    groups = groups[groups["evidence"] != "cross_validated"]
    ranked = groups.assign(rank=groups["risk"].groupby(groups["endpoint"]).rank())
    return Result({declared.RISK_ORDER: ranked.dropna(subset="rank")})
