"""The patients of one node of another study: those it found there, or those its model calls so."""

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.steps import tables
from subtype_assets.steps.groups import put_names
from subtype_assets.steps.loading import KEY, rows_of
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import Table

MEMBERS = Table(
    "members",
    "A patient of the node that `within` names.",
    tables.PATIENT,
    key=tables.PATIENT_KEY,
    is_view=False,
)

OUTSIDE = "not in the node that `within` names"

_MOST_LISTED = 60


def build(inputs: Inputs, within: str) -> Result:
    """The summary's `subtypes` are those that make up the node; None if it cuts through one."""
    study, _, node = within.partition("/")
    letters = dict(inputs.frame("letters", tables.SUBTYPES)[["placeholder", "subtype"]].to_numpy())

    def lettered(alias: str, table: Table, column: str = "subtype") -> pd.DataFrame:
        rows = inputs.frame(alias, table).dropna(subset=column)
        return rows[KEY].assign(node=put_names(rows[column], letters))

    labels = lettered("labels", tables.LABELS)
    nodes = labels
    if inputs.has("labels", tables.MEMBERSHIPS):
        nodes = pd.concat([labels, lettered("labels", tables.MEMBERSHIPS, "node")])
    members = nodes.loc[nodes["node"].isin(_parts(node, nodes, study)), KEY].drop_duplicates()
    shares = pd.Series(rows_of(labels, members) >= 0).groupby(labels["node"].to_numpy()).mean()
    subtypes = sorted(shares.index[shares > 0]) if shares.isin([0, 1]).all() else None
    if inputs.has("assignments"):
        if not subtypes:
            raise InputError(
                f'The model of "{study}" calls only its subtypes, so it cannot tell who is in '
                f"{node}. Remove `validation`, or give that study a `k` that makes it a subtype."
            )
        calls = lettered("assignments", tables.ASSIGNMENTS)
        members = calls.loc[calls["node"].isin(subtypes), KEY]
    summary = {"patients": len(members), "subtypes": subtypes}
    return Result({MEMBERS: members.sort_values(KEY)}, summary)


def is_outside(inputs: Inputs, patients: pd.DataFrame) -> pd.Series:
    """For rows of cohort and patient, by the input named `within`. Without one, nobody is."""
    if not inputs.has("within"):
        return pd.Series(False, patients.index)
    return pd.Series(rows_of(patients, inputs.frame("within", MEMBERS)) < 0, patients.index)


def _parts(node: str, nodes: pd.DataFrame, study: str) -> list[str]:
    """A node by its name, or any nodes joined by "+"."""
    known = sorted(set(nodes["node"]), key=lambda name: (name.count("."), name))
    parts = [node] if node in known else [part.strip() for part in node.split("+")]
    if unknown := [part for part in parts if part not in known]:
        listed = ", ".join(known[:_MOST_LISTED]) + ", ..." * (len(known) > _MOST_LISTED)
        raise InputError(
            f'`within`: "{study}" has no node "{unknown[0]}". A group that splits or merges gets a '
            f"new letter. Name one of these, or join several with +: {listed}."
        )
    return parts
