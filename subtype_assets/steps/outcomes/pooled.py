"""Survival in all validation cohorts together, stratified by cohort, and how far they differ."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from subtype_assets.methods.follow_up import Responses
from subtype_assets.methods.survival.pooling import pool_hazard_ratios
from subtype_assets.methods.survival.terms import is_factor
from subtype_assets.steps import tables
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import KEY, load_endpoint, load_responses, stack
from subtype_assets.steps.outcomes.response_tables import ODDS_RATIOS
from subtype_assets.steps.outcomes.survival_tables import HAZARD_RATIOS, SurvivalTables
from subtype_assets.steps.outcomes.validation import COMPARED, UNADJUSTED_TESTS
from subtype_assets.steps.transfer.model import load_model
from subtype_assets.store.step import Inputs, Result

POOLED = "pooled"


def build(inputs: Inputs, endpoints: list[str], seed: int) -> Result:
    """The first endpoint that any cohort has is primary. All other tests are adjusted here."""
    found = SurvivalTables(seed, screen=False, order=load_model(inputs).names)
    kinds = stack(inputs, "endpoints", tables.ENDPOINTS), load_responses(inputs)
    followed = pd.concat([rows[[*KEY, "endpoint"]] for rows in kinds])
    frames = [inputs.frame(f"validation/{c}", COMPARED) for c in inputs.under("validation")]
    is_primary = True
    for endpoint in endpoints:
        known = followed.loc[followed["endpoint"] == endpoint, KEY]
        parts = [part for frame in frames if len(part := frame.merge(known))]
        if not parts:
            continue
        # A person who is in several cohorts counts in the first of them.
        patients = pd.concat(parts).drop_duplicates(["_id_space", "patient"], ignore_index=True)
        groups = Groups.of(patients[KEY].assign(subtype=patients["_subtype"]))
        follow_up = load_endpoint(inputs, patients, endpoint, patients["cohort"])
        covariates = patients[_shared_covariates(parts)]
        found.add(POOLED, endpoint, "independent", follow_up, groups, covariates, is_primary)
        table = ODDS_RATIOS if isinstance(follow_up, Responses) else HAZARD_RATIOS
        ratios = stack(inputs, "validation", table)
        own = ratios[(ratios["endpoint"] == endpoint) & (ratios["model"] == "unadjusted")]
        _add_heterogeneity(found, own.dropna(subset="lower"), endpoint)
        is_primary = False
    found.add_tests(stack(inputs, "validation", UNADJUSTED_TESTS))
    return Result(found.tables(), found.summary())


def _shared_covariates(parts: list[pd.DataFrame]) -> list[str]:
    """Those that every cohort has, as numbers in all or as levels in all."""
    names = [name for name in parts[0] if name not in COMPARED.columns]
    names = [name for name in names if all(name in part and part[name].count() for part in parts)]
    return [name for name in names if len({is_factor(part[name]) for part in parts}) == 1]


def _add_heterogeneity(found: SurvivalTables, ratios: pd.DataFrame, endpoint: str) -> None:
    """Cochran's Q and the random-effects ratio of each contrast that several cohorts estimate."""
    analysis = {"cohort": POOLED, "endpoint": endpoint, "evidence": "independent"}
    is_odds = "odds_ratio" in ratios
    ratios = ratios.rename(columns={"odds_ratio": "hr", "responders": "events"})
    for (level, reference), own in ratios.groupby(["level", "reference"]):
        if len(own) < 2:
            continue
        errors = np.log(own["upper"] / own["hr"]) / NormalDist().inv_cdf(0.975)
        random = pool_hazard_ratios(np.log(own["hr"]), errors).query("method == 'random'")
        counts = analysis | {name: own[name].sum() for name in ("patients", "events")}
        test = random.assign(statistic=random["q"], p_value=random["heterogeneity_p"])
        found.add_tests(
            test[["statistic", "p_value"]],
            test="heterogeneity",
            term=f"{level} vs {reference}",
            df=len(own) - 1,
            **counts,
        )
        contrast = random.assign(term="subtype", level=level, reference=reference)
        if is_odds:
            contrast = contrast.assign(odds_ratio=contrast["hr"], responders=counts["events"])
        found.add_ratios(contrast, model="random_effects", **counts)
