"""Telling the rows of withdrawn patients in tables that were stored before, or list them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.people.identity import id_rows
from subtype_assets.audit.people.removals import removed_from
from subtype_assets.audit.people.tokens import Tokens
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest


def withdrawn_in(ledger: Ledger, version: Manifest, before: float = float("inf")) -> Tokens:
    """Those who have left a cohort's version. `before` is an entry's number."""
    space = version.artefacts[version.head].params["outline"]["id_space"]
    return Tokens(ledger.layout, removed_from(ledger, version.name, space, before).withdrawn)


def withdrawn_of(ledger: Ledger, study: Manifest) -> dict[str, Tokens]:
    """By cohort, those who have left what a study's commit was made from, then or since."""
    cohorts = Lineage.of(ledger, study).cohorts
    return {name: withdrawn_in(ledger, version) for name, version in cohorts.items()}


def withdrawn_ids(ledger: Ledger, study: Manifest) -> list[str]:
    """As COHORT/PATIENT."""
    objects, found = Objects(ledger.layout), set()
    for name, version in Lineage.of(ledger, study).cohorts.items():
        rows = id_rows(version, objects)
        found.update(f"{name}/" + rows["patient"][withdrawn_in(ledger, version).covers(rows)])
    return sorted(found)


def has_withdrawn(rows: pd.DataFrame, tokens: Mapping[str, Tokens]) -> np.ndarray:
    """For each row of a study's table. `tokens` are by cohort."""
    found = np.zeros(len(rows), bool)
    for cohort, own in tokens.items() if {"cohort", "patient"} <= set(rows) else []:
        is_ours = rows["cohort"].eq(cohort).to_numpy(bool, na_value=False)
        found[is_ours] = own.covers_patients(rows["patient"][is_ours].fillna(""))
    return found


def withdrawn_since(ledger: Ledger, commit: Manifest) -> list[str]:
    """COHORT/PATIENT of those who must leave a study's results, and have not by a run yet."""
    is_behind = any(listed.kind == "withdrawal" for listed in ledger.listing[commit.number :])
    if not (is_behind and commit.scope.startswith("studies/")):
        return []
    return withdrawn_ids(ledger, commit)
