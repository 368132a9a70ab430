"""Patients whom a clinical table's `rows` leaves out of the cohort, such as those not in ITT."""

import pandas as pd

from subtype_assets.ingest.files import Locate
from subtype_assets.ingest.sample_map import SampleMap
from subtype_assets.ingest.samples import OUTSIDE_POPULATION
from subtype_assets.ingest.sources import read_rows
from subtype_assets.specs.cohort import CohortSpec


def mark_outsiders(samples: pd.DataFrame, spec: CohortSpec, locate: Locate) -> pd.Series:
    """The samples' types, with those patients' marked so that no study uses them.

    Only in a table with one row for each id does `rows` choose patients. Controls stay.
    """
    types = samples["sample_type"]
    for table in spec.population_tables() if "clinical" in spec.model_fields_set else []:
        files = read_rows(table.model_copy(update={"rows": None}), locate)
        if not all(rows.cells.drop_duplicates()[rows.id].is_unique for rows in files):
            continue
        whole = SampleMap.of(files)
        outside = whole.patients - SampleMap.of(read_rows(table, locate)).patients
        for column in ("sample", "patient"):
            owners = whole.describe(samples[column]).set_index("sample")["patient"]
            is_out = samples[column].map(owners).isin(outside)
            types = types.mask(is_out & ~types.isin(["normal", "control"]), OUTSIDE_POPULATION)
    return types
