"""Every feature of a view compared between groups, for markers and pathways alike."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.error_rates import FDR
from subtype_assets.methods.prepare.features import MAX_MISSING
from subtype_assets.methods.profiles.adjusted import adjusted_t, adjusted_voom
from subtype_assets.methods.profiles.exact_test import exact_test
from subtype_assets.methods.profiles.groups import GroupMoments, stack
from subtype_assets.methods.profiles.moderated import t_tests
from subtype_assets.methods.profiles.shares import share_tests
from subtype_assets.methods.profiles.voom import voom
from subtype_assets.steps import tables
from subtype_assets.steps.data import harmonised
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import load_groups, load_view, rows_of
from subtype_assets.steps.profiles.adjustment import load_adjustment
from subtype_assets.store.step import Inputs

LOG2 = "log2 fold change"
_DEVIATIONS = "standard deviations"
_UNITS = dict.fromkeys(("counts", "tpm", "log2"), LOG2)
_UNITS |= {"beta": "difference in beta", "binary": "difference in share"}
# Twofold is the subtype-WESLR study's bar; the others are the customary ones for their units.
_LARGE = {LOG2: 1.0, _DEVIATIONS: 0.5, _UNITS["beta"]: 0.2, _UNITS["binary"]: 0.1}
_COUNT_TESTS = {"voom": voom, "exact": exact_test}


@dataclass(frozen=True)
class Differences:
    """The tests of one view.

    Attributes
    ----------
    table
        A row for each comparison and tested feature, as `moderated_t` gives them, with `effect`
        in `unit`, `is_marker` for a large effect at an FDR under 0.05, and `is_highest` where
        no other group has a higher mean.
    summary
        Of the analysed values, with no adjustment.
    """

    table: pd.DataFrame
    summary: GroupMoments
    test: str
    unit: str

    @property
    def least_effect(self) -> float:
        return _LARGE[self.unit]


def labels_of(patients: pd.DataFrame, groups: Groups) -> Ints:
    """Each of these patients' group, if they have one."""
    return np.append(groups.labels, NO_LABEL)[rows_of(patients, groups.patients)]


def differences(inputs: Inputs, view: str, count_test: str | None, pairwise: bool) -> Differences:
    """Each group against the rest and, if asked, every pair. A run computes them once."""
    among = ("labels", "patients", f"harmonised/{view}", "view", "adjust_for")
    return inputs.remember(_compare, among, view, count_test, pairwise)


def _compare(inputs: Inputs, view: str, count_test: str | None, pairwise: bool) -> Differences:
    patients, values, features = load_view(inputs, view)
    labels, scale = labels_of(patients, load_groups(inputs)), features["scale"][0]
    summary = GroupMoments.of(values, labels)
    overall = summary.pool(np.ones(len(summary.groups), dtype=bool))
    modes = [False, True] if pairwise and len(summary.groups) > 2 else [False]
    # Raw counts would still hold the batch effect, and corrected flags are no longer 0 or 1.
    is_corrected = inputs.has(f"harmonised/{view}", tables.UNCORRECTED)
    if inputs.has("adjust_for"):
        covariates, has_batch = load_adjustment(inputs, patients)
        known = np.where(np.isnan(covariates).any(axis=1), NO_LABEL, labels)
        if count_test and (has_batch or not is_corrected):
            counts = _counts(inputs, view, features)
            test, parts = "voom", [adjusted_voom(counts, known, covariates, m) for m in modes]
        else:
            if has_batch and is_corrected:  # The model takes the correction's place.
                values = inputs.matrix(f"harmonised/{view}", tables.UNCORRECTED).values
            test, parts = "moderated_t", [adjusted_t(values, known, covariates, m) for m in modes]
    elif count_test and not is_corrected:
        counts = _counts(inputs, view, features)
        test, parts = count_test, [_COUNT_TESTS[count_test](counts, labels, m) for m in modes]
    elif scale == "binary" and not is_corrected:
        test, parts = "fisher", [share_tests(summary, mode) for mode in modes]
    else:
        every = np.arange(values.shape[1])
        test, parts = "moderated_t", [t_tests(summary, every, mode) for mode in modes]
    table = stack(parts).rename(columns={"log2_fold_change": "effect"})
    table = table.astype(
        dict.fromkeys(("group", "other", "feature"), int)
        | dict.fromkeys(("effect", "statistic", "p_value", "fdr"), float)
    )
    is_measured = overall.counts >= (1 - MAX_MISSING) * np.count_nonzero(labels != NO_LABEL)
    table = table[table["p_value"].notna() & is_measured[table["feature"]]].reset_index(drop=True)
    unit = _UNITS.get(scale, _DEVIATIONS)
    if unit == _DEVIATIONS:
        table["effect"] /= np.sqrt(overall.variances)[table["feature"]]
    table["is_marker"] = (table["fdr"] < FDR) & (table["effect"].abs() >= _LARGE[unit])
    means = np.where(summary.counts > 0, summary.means, -np.inf)
    table["is_highest"] = summary.groups[means.argmax(axis=0)][table["feature"]] == table["group"]
    return Differences(table, summary, test, unit)


def _counts(inputs: Inputs, view: str, features: pd.DataFrame) -> Floats:
    """The delivered counts, in the rows and columns of the harmonised view."""
    offered = {c: inputs.frame(f"view/{c}", tables.COHORT_FEATURES) for c in inputs.under("view")}
    return harmonised.gather(inputs, view, "discovery", features, offered)[1]
