"""A MAF as a view: which genes carry a non-silent mutation in each sample."""

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.files import File
from subtype_assets.ingest.matrix import FileMatrix
from subtype_assets.ingest.portals import maf


def read_mutation_matrix(file: File, sample_column: str | None) -> FileMatrix:
    """Genes by samples. A sample whose calls are all silent is wild type throughout."""
    calls, sequenced = maf.read_maf(file, None, sample_column)
    calls = maf.non_silent(calls, file.name)
    if calls.empty:
        raise InputError(f"{file.name} has no non-silent mutation, so it cannot be a view.")
    counts = calls.value_counts(["gene", "sample"]).unstack(fill_value=0)
    mutated = counts.reindex(columns=sorted(sequenced), fill_value=0) > 0
    genes = pd.DataFrame({"gene": mutated.index})
    return FileMatrix(genes, list(mutated.columns), mutated.to_numpy("float32"), "features_in_rows")
