"""How well the subtypes, and each method's clusters, rank outcomes."""

from typing import Any

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Ints
from subtype_assets.methods.follow_up import FollowUp, Responses
from subtype_assets.methods.profiles.prognosis import group_concordance
from subtype_assets.methods.survival.comparison import GroupTest
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.steps.loading import load_follow_up
from subtype_assets.steps.outcomes.performance import PERFORMANCE
from subtype_assets.steps.outcomes.survival import load_judged
from subtype_assets.store.step import Inputs, Result


def build(inputs: Inputs, endpoints: list[str], seed: int) -> Result:
    """With an outcome upstream of the labels, only held-out patients give an honest figure."""
    fixed = {"cohort": "discovery", "model": "subtype", "metric": "c_index", "horizon": None}
    rows = []
    for evidence, groups in load_judged(inputs).items():
        for endpoint in endpoints:
            follow_up = load_follow_up(inputs, groups.patients, endpoint)
            found = _concordance(*_followed(follow_up, groups.labels), seed)
            rows.append(found | fixed | {"endpoint": endpoint, "evidence": evidence})
    return Result({PERFORMANCE: rows}, {"c_index": rows[0]["estimate"]})


def by_survival(follow_up: FollowUp, labels: Ints, seed: int) -> dict[str, Any]:
    """The figures of `method_survival` for one partition."""
    outcome, labels = _followed(follow_up, labels)
    found = _concordance(outcome, labels, seed)
    test = GroupTest.suiting(outcome, is_response := isinstance(follow_up, Responses))
    p_value = test.p_value(outcome, labels, seed) if outcome.events else None
    return found | {"exploratory_p": p_value, "c_index": None if is_response else found["estimate"]}


def _followed(follow_up: FollowUp, labels: Ints) -> tuple[Outcome, Ints]:
    used = follow_up.known & (labels != NO_LABEL)
    return follow_up.take(used).outcome, labels[used]


def _concordance(outcome: Outcome, labels: Ints, seed: int) -> dict[str, Any]:
    figures = dict.fromkeys(("estimate", "lower", "upper"))
    if outcome.events and len(np.unique(labels)) > 1:
        found = group_concordance(outcome, labels, seed)
        figures = {name: getattr(found, name) for name in figures if found.pairs} or figures
    return figures | {"patients": len(outcome), "events": outcome.events}
