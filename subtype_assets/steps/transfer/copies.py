"""Samples of a validation cohort that are discovery's own, delivered under another name."""

from subtype_assets.methods.checks.disguised import copied_from
from subtype_assets.steps import tables
from subtype_assets.steps.data.sample_screen import measure
from subtype_assets.store.step import Inputs


def copied_samples(inputs: Inputs, cohort: str) -> set[str]:
    """From the inputs named view/VIEW/COHORT and, for discovery's, discovery/VIEW/COHORT."""
    used, copies = inputs.frame("patients", tables.SAMPLES_USED), set()
    used = used[used["role"] != "other_arm"]
    for alias in inputs.under("discovery"):
        view, source = alias.split("/")
        if inputs.has(own := f"view/{view}/{cohort}"):
            samples = used.loc[(used["view"] == view) & (used["cohort"] == source), "sample"]
            copies |= _copies(inputs, own, f"discovery/{alias}", set(samples))
    return copies


def _copies(inputs: Inputs, own: str, theirs: str, used: set[str]) -> set[str]:
    # All of discovery's cohort is compared, as a delivery that was rescaled whole has its centre.
    ids = {alias: inputs.frame(alias, tables.COHORT_VALUES)["sample"] for alias in (own, theirs)}
    cohort, earlier = measure(inputs, ids)
    copies = set(ids[own][copied_from(cohort, earlier, ids[theirs].isin(used).to_numpy())])
    is_same_table = len({inputs.hash(alias, tables.COHORT_VALUES) for alias in ids}) == 1
    return copies | used if is_same_table else copies
