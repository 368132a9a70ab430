"""Which genes are mutated more, or less, often in each subtype."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from subtype_assets.methods.arrays import NO_LABEL, Bools, Texts
from subtype_assets.methods.profiles.association import MIN_DESCRIBED
from subtype_assets.methods.profiles.mutations import mutation_tests
from subtype_assets.steps import tables
from subtype_assets.steps.loading import KEY, load_groups, rows_of, stack
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, GROUP, NUMBER, SHARE, TEXT, Table

MUTATION_TESTS = Table(
    "mutation_tests",
    "A gene in one subtype against the rest, among sequenced patients. `z_given_burden` compares "
    "only patients with similar numbers of mutated genes.",
    {
        "gene": TEXT,
        "subtype": GROUP,
        "z": NUMBER.optional,
        "p_value": SHARE.optional,
        "fdr": SHARE.optional,
        "patients": COUNT,
        "observed": COUNT,
        "expected": AMOUNT,
        "z_given_burden": NUMBER.optional,
    },
)
MUTATION_SCREEN = Table(
    "mutation_screen",
    "A gene's mutations tested across all subtypes.",
    {
        "gene": TEXT,
        "test": TEXT,
        "carriers": COUNT,
        "statistic": NUMBER.optional,
        "p_value": SHARE.optional,
        "fdr": SHARE.optional,
    },
)

_MIN_CARRIER_SHARE = 0.02  # rarer genes cannot reach significance, and only dilute the FDR


def build(inputs: Inputs, seed: int) -> Result:
    groups = load_groups(inputs)
    mutated, genes, sequenced = load_mutated(inputs, groups.patients)
    is_few = np.bincount(groups.labels - NO_LABEL, sequenced) < MIN_DESCRIBED
    sequenced = sequenced & ~is_few[groups.labels - NO_LABEL]  # their counts are their profiles
    least = max(3, int(np.ceil(_MIN_CARRIER_SHARE * sequenced.sum())))
    found = mutation_tests(mutated, genes, groups.labels, sequenced, least, seed)
    cells = found.cells.assign(subtype=groups.named(found.cells["group"]))
    summary = {"sequenced": sequenced.sum(), "genes": len(found.genes), "min_carriers": least}
    return Result({MUTATION_TESTS: cells, MUTATION_SCREEN: found.genes}, summary)


def load_mutated(inputs: Inputs, patients: pd.DataFrame) -> tuple[csr_array, Texts, Bools]:
    """Patients by genes, with the number of calls; the genes; and who was sequenced.

    With panels, only the genes that every panel covers are kept: elsewhere no call would be
    mistaken for wild type.
    """
    sequenced = stack(inputs, "mutations", tables.SEQUENCED)
    sequenced = sequenced[rows_of(sequenced, patients) >= 0]
    calls = stack(inputs, "mutations", tables.MUTATIONS)
    calls = calls[rows_of(calls, patients) >= 0]
    if sequenced.duplicated(KEY).any():  # two aliquots must not double a patient's burden
        calls = calls.drop_duplicates([*KEY, "gene", "classification"])
    for panel in sequenced["panel_genes"].dropna().unique():
        calls = calls[calls["gene"].isin(panel.split())]
    columns, genes = pd.factorize(calls["gene"], sort=True)
    entries = np.ones(len(columns)), (rows_of(calls, patients), columns)
    is_sequenced = np.isin(np.arange(len(patients)), rows_of(sequenced, patients))
    return csr_array(entries, (len(patients), len(genes))), genes.to_numpy(np.str_), is_sequenced
