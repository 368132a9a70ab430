"""How altered each group's genomes are, and the calls that an oncoprint shows."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.methods.profiles.burden import (
    EXOME_MEGABASES,
    fraction_altered_in_genes,
    mutation_burden,
)
from subtype_assets.steps import tables
from subtype_assets.steps.loading import KEY, aligned, load_groups, stack
from subtype_assets.steps.profiles.mutations import MUTATION_SCREEN, load_mutated
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, GROUP, NUMBER, SHARE, TEXT, Table, one_of

_MEASURE = one_of("mutations_per_megabase", "mutations_in_panel", "fraction_altered")

BURDEN = Table(
    "burden",
    "A patient's mutation burden, or the share of measured genes that is gained or lost.",
    tables.PATIENT | {"measure": _MEASURE, "value": AMOUNT},
)
BURDEN_TESTS = Table(
    "burden_tests",
    "A subtype's burden, with a rank-sum test against the rest.",
    {"measure": _MEASURE, "subtype": GROUP, "patients": COUNT}
    | dict.fromkeys(("lower_quartile", "median", "upper_quartile"), AMOUNT)
    | {"z": NUMBER.optional, "p_value": SHARE.optional, "fdr": SHARE.optional},
)
ONCOPRINT = Table(
    "oncoprint",
    "A patient who has a mutation in one of the genes that differ most between subtypes.",
    {"gene": TEXT} | tables.PATIENT,
    is_view=False,
)

_DRAWN_GENES = 15


def build(inputs: Inputs, megabases: float | None) -> Result:
    groups = load_groups(inputs)
    measures: dict[str, Floats] = {}
    carriers = pd.DataFrame()
    if inputs.under("mutations"):
        mutated, genes, sequenced = load_mutated(inputs, groups.patients)
        if not stack(inputs, "mutations", tables.SEQUENCED)["panel_genes"].count():
            megabases = megabases or EXOME_MEGABASES
        calls = np.repeat(np.arange(len(sequenced)), mutated.sum(axis=1).astype(int))
        name = "mutations_per_megabase" if megabases else "mutations_in_panel"
        measures[name] = mutation_burden(calls, sequenced, megabases or 1)
        screen = inputs.frame("mutation_tests", MUTATION_SCREEN)
        screen = screen.sort_values(["p_value", "statistic"], ascending=[True, False])
        drawn = np.flatnonzero(np.isin(genes, screen["gene"].head(_DRAWN_GENES).to_numpy(np.str_)))
        rows, columns = mutated[:, drawn].nonzero()
        carriers = groups.patients.iloc[rows].assign(gene=genes[drawn][columns])
    is_centred = None
    if inputs.under("copy_number"):
        altered, is_centred = _fraction_altered(inputs, groups.patients)
        measures |= {"fraction_altered": altered} if is_centred else {}

    tests = clinical_associations(pd.DataFrame(measures), groups.labels).quartiles
    tests = tests.rename(
        columns={"variable": "measure", "lower": "lower_quartile", "upper": "upper_quartile"}
    )
    burden = groups.patients.assign(**measures).melt(KEY, var_name="measure").dropna()
    written = {
        BURDEN: burden,
        BURDEN_TESTS: tests.assign(subtype=groups.named(tests["group"])),
        ONCOPRINT: carriers,
    }
    return Result(written, {"megabases": megabases, "copy_number_is_centred": is_centred})


def _fraction_altered(inputs: Inputs, patients: pd.DataFrame) -> tuple[Floats, bool]:
    """Each patient's, and whether 0 can be the normal state: losses must then be negative."""
    parts, is_centred = [], True
    for cohort in inputs.under("copy_number"):
        rows, values = inputs.matrix(f"copy_number/{cohort}", tables.COHORT_VALUES)
        is_centred &= bool((values < 0).any())
        parts.append(rows.assign(cohort=cohort, altered=fraction_altered_in_genes(values)))
    samples = stack(inputs, "samples", tables.SAMPLES)[[*KEY, "sample", "sample_type"]]
    measured = pd.concat(parts).merge(samples, on=["cohort", "sample"])
    # Only a sample of the type that stands for the patient will do: never her normal tissue.
    used = inputs.frame("patients", tables.SAMPLES_USED).query("role == 'discovery'")
    kinds = used[[*KEY, "sample"]].merge(samples)[[*KEY, "sample_type"]].drop_duplicates()
    is_untyped = measured["sample_type"] == "unspecified"
    measured = pd.concat([measured.merge(kinds), measured[is_untyped]]).drop_duplicates(KEY)
    return aligned(patients, measured)["altered"].to_numpy(np.float64), is_centred
