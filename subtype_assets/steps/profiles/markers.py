"""The features of one view that mark each group, and the values that a heat map shows of them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from subtype_assets.ingest.nomenclature import are_genes, keys_of, other_names
from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.blocks import blocks, moments
from subtype_assets.methods.error_rates import FDR
from subtype_assets.methods.profiles.groups import REST
from subtype_assets.steps import tables
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import load_groups, load_view, rows_of
from subtype_assets.steps.profiles.differences import Differences, differences
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import (
    AMOUNT,
    COUNT,
    FLAG,
    GROUP,
    NUMBER,
    SHARE,
    TEXT,
    Table,
    one_of,
)

COMPARISON = {"subtype": GROUP, "other": GROUP.optional}
DIRECTION = one_of("up", "down")

MARKERS = Table(
    "markers",
    "A feature in one subtype against `other`, or against the rest if that is empty. `rank` goes "
    "by effect size within a direction, those with FDR under 0.05 first. Descriptive: such "
    "features made the subtypes, so the p-values are too small.",
    {"view": TEXT}
    | COMPARISON
    | {
        "feature": TEXT,
        "direction": DIRECTION,
        "rank": COUNT,
        "effect": NUMBER,
        "unit": TEXT,
        "statistic": NUMBER.optional,
        "p_value": SHARE,
        "fdr": SHARE,
        "is_marker": FLAG,
        "is_highest": FLAG,
        "test": one_of("moderated_t", "voom", "exact", "fisher"),
    },
)
FEATURE_TESTS = Table(
    "feature_tests",
    "Any feature in one subtype: its mean there, and its test against the rest. One that is "
    "constant, often missing or has too few reads has no test. Descriptive, as the markers are.",
    {
        "view": TEXT,
        "subtype": GROUP,
        "feature": TEXT,
        "effect": NUMBER.optional,
        "unit": TEXT,
        "p_value": SHARE.optional,
        "fdr": SHARE.optional,
        "patients": COUNT,
        "mean": NUMBER.optional,
        "sd": AMOUNT.optional,
    },
)
FEATURE_ALIASES = Table(
    "feature_aliases",
    "A human gene's ids, former symbols and aliases, by which the report's look-up finds it.",
    {"view": TEXT, "feature": TEXT, "aliases": TEXT},
    is_view=False,
)
MARKER_COUNTS = Table(
    "marker_counts",
    "How many of a view's features have a large effect and FDR under 0.05 in one comparison.",
    {"view": TEXT} | COMPARISON | {"tested": COUNT, "up": COUNT, "down": COUNT},
)
HEAT_MAP = Table(
    "heat_map",
    "A leading marker's Z-score in one of the patients that the heat map shows.",
    {"view": TEXT, "feature": TEXT} | tables.PATIENT | {"z": NUMBER.optional},
    is_view=False,
)
PAIRWISE_HEAT_MAP = replace(HEAT_MAP, name="pairwise_heat_map")

_MOST_PAIRED = 6  # groups, which make 15 heat maps
_DRAWN_MARKERS, _DRAWN_PAIRWISE = 6, 12
_DRAWN_PATIENTS = 300
_FEWEST_SUMMARISED = 5  # the mean of fewer says too much about each
_FEWEST_CARRIERS = 3  # as for mutations and for clinical levels


def build(
    inputs: Inputs, view: str, count_test: str | None, pairwise: bool, kept: int | str
) -> Result:
    groups = load_groups(inputs)
    patients, values, features = load_view(inputs, view)
    found = differences(inputs, view, count_test, pairwise)
    is_rare = are_rare(values)
    ranked = _ranked(found.table[_are_shown(found, is_rare)])
    counts = (
        ranked.assign(up=ranked["is_marker"] & ranked["is_up"])
        .assign(down=ranked["is_marker"] & ~ranked["is_up"])
        .groupby(["group", "other"], as_index=False)
        .agg(tested=("up", "size"), up=("up", "sum"), down=("down", "sum"))
    )
    if isinstance(kept, int):
        ranked = ranked[ranked["rank"] <= kept]
    names = features["feature"].to_numpy()
    markers = ranked.assign(
        feature=names[ranked["feature"]],
        direction=np.where(ranked["is_up"], "up", "down"),
        unit=found.unit,
        test=found.test,
    )
    # Two similar groups have the same features raised against the rest. Each goes to one of them.
    leading = ranked[(ranked["other"] == REST) & ranked["is_highest"] & (ranked["fdr"] < FDR)]
    columns = leading[leading["is_up"]].groupby("group")["feature"].head(_DRAWN_MARKERS).to_numpy()
    cells = _cells(groups, patients, values[:, columns], names[columns])
    written = {
        MARKERS: name_groups(markers, groups),
        FEATURE_ALIASES: _aliases(features),
        FEATURE_TESTS: _every_feature(found, groups, names, is_rare),
        MARKER_COUNTS: name_groups(counts, groups),
        HEAT_MAP: cells,
    }
    if pairwise and 2 < len(groups.names) <= _MOST_PAIRED:
        paired = ranked[(ranked["other"] != REST) & (ranked["fdr"] < FDR)]
        columns = np.unique(paired.loc[paired["rank"] <= _DRAWN_PAIRWISE, "feature"])
        written[PAIRWISE_HEAT_MAP] = _cells(groups, patients, values[:, columns], names[columns])
    summary: dict[str, object] = {
        "test": found.test,
        "asked_test": count_test,
        "unit": found.unit,
        "least_effect": found.least_effect,
    }
    if inputs.has("adjust_for") and len(found.summary.groups) > 1:
        tested = found.table.loc[found.table["other"] == REST, "group"]
        if untested := len(np.setdiff1d(found.summary.groups, tested)):
            summary["warnings"] = [
                f"In {view}, {untested} of the groups cannot be told apart from the columns of "
                "`adjust_for`, and so have no markers."
            ]
    return Result({table: rows.assign(view=view) for table, rows in written.items()}, summary)


def name_groups(table: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """With the columns of `COMPARISON` for the numbers in `group` and `other`."""
    return table.assign(subtype=groups.named(table["group"]), other=groups.named(table["other"]))


def _aliases(features: pd.DataFrame) -> pd.DataFrame:
    keys = keys_of(features)
    names = other_names(keys) if are_genes(keys) else [""] * len(keys)
    rows = features.assign(aliases=[own.replace(";", " ").strip() for own in names])
    return rows[rows["aliases"] != ""]


def are_rare(values: Floats) -> Bools:
    """Whether all but one or two patients share a feature's lowest value, or its highest.

    The groups' means would then give those patients' values, and their groups.
    """
    summary, apart = moments(values), np.zeros((2, values.shape[1]), int)
    for rows in blocks(*values.shape):
        apart[0] += (values[rows] > summary.lowest).sum(axis=0)
        apart[1] += (values[rows] < summary.highest).sum(axis=0)
    is_few = (apart > 0) & (apart < _FEWEST_CARRIERS)
    return is_few[0] | is_few[1]


def _are_shown(found: Differences, is_rare: Bools) -> Bools:
    """The tests with several patients on each side. An effect gives away the mean of fewer."""
    groups, counts, table = found.summary.groups, found.summary.counts, found.table
    features = table["feature"].to_numpy()
    own, other = (counts[np.searchsorted(groups, table[s]), features] for s in ("group", "other"))
    other = np.where(table["other"] == REST, counts.sum(axis=0)[features] - own, other)
    return (np.minimum(own, other) >= _FEWEST_CARRIERS) & ~is_rare[features]


def _every_feature(
    found: Differences, groups: Groups, names: np.ndarray, is_rare: Bools
) -> pd.DataFrame:
    summary = found.summary
    rows = pd.MultiIndex.from_product([summary.groups, range(len(names))])
    tests = found.table[found.table["other"] == REST].set_index(["group", "feature"])
    counts = np.where((summary.counts < _FEWEST_SUMMARISED) | is_rare, np.nan, summary.counts)
    return tests.reindex(rows).assign(
        subtype=groups.named(summary.groups.repeat(len(names))),
        feature=np.tile(names, len(summary.groups)),
        unit=found.unit,
        patients=summary.counts.ravel(),
        mean=np.where(np.isnan(counts), np.nan, summary.means).ravel(),
        sd=np.sqrt(summary.squares / (counts - 1)).ravel(),
    )


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(is_up=table["effect"] > 0)
    keys = (-table["effect"].abs(), table["fdr"] >= FDR, ~table["is_up"])
    table = table.iloc[np.lexsort((*keys, table["other"], table["group"]))]
    return table.assign(rank=table.groupby(["group", "other", "is_up"]).cumcount() + 1)


def _cells(
    groups: Groups, patients: pd.DataFrame, values: Floats, names: np.ndarray
) -> pd.DataFrame:
    """Z-scores of patients taken evenly from each group: the same ones in every view."""
    order = np.argsort(groups.labels, kind="stable")
    places = np.linspace(0, len(order) - 1, min(len(order), _DRAWN_PATIENTS)).round().astype(int)
    drawn = groups.patients.iloc[order[places]]
    summary, rows = moments(values), rows_of(drawn, patients)
    z = (values[rows] - summary.means) / np.sqrt(summary.variances)
    z[rows < 0] = np.nan
    cells = drawn.iloc[np.repeat(np.arange(len(drawn)), len(names))]
    return cells.assign(feature=np.tile(names, len(drawn)), z=z.ravel().round(2))
