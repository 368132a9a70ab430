"""Cell-type fractions, and how they and the checkpoint genes differ between the groups."""

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.genes import match_features, require_overlap
from subtype_assets.ingest.reference_data import read_cell_signature
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.prepare.normalise import LINEAR_SCALES
from subtype_assets.methods.signatures.deconvolution import deconvolve
from subtype_assets.steps import tables
from subtype_assets.steps.loading import load_groups, load_view, rows_of
from subtype_assets.steps.profiles.measures import COMPARISON, compare, in_long_form, in_wide_form
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, FLAG, NUMBER, SHARE, TEXT, Table, one_of

CELL_FRACTIONS = Table(
    "cell_fractions",
    "A cell type's share of the signature's cell types in a patient's sample.",
    tables.PATIENT | {"cell_type": TEXT, "fraction": SHARE.optional},
)
DECONVOLUTION_FITS = Table(
    "deconvolution_fits",
    "How well the fractions rebuild a patient's profile, and whether that beats random profiles.",
    tables.PATIENT
    | {"rmse": AMOUNT.optional, "correlation": NUMBER.optional, "p_value": SHARE.optional}
    | {"is_reliable": FLAG},
    key=tables.PATIENT_KEY,
)
IMMUNE_TESTS = Table(
    "immune_tests",
    "A cell type's fraction or a checkpoint gene's expression in one group against the rest.",
    {"kind": one_of("cell_type", "checkpoint"), "name": TEXT} | COMPARISON,
)


def build_fractions(inputs: Inputs, view: str, signature: str, seed: int) -> Result:
    patients, values, features = load_view(inputs, view)
    cells = read_cell_signature(inputs.locate(signature), signature)
    found = match_features(cells.features, features)
    require_overlap(cells.features, features, found, signature, f"The view {view}")
    scale = features["scale"][0]
    if scale not in (*LINEAR_SCALES, "log2"):
        raise InputError(
            f'Cell fractions need to know the scale of the view "{view}". Declare it as counts, '
            "tpm or log2, or remove `immune`."
        )
    is_known = np.isfinite(values[:, found])
    used = (found >= 0) & is_known[is_known.any(axis=1)].all(axis=0)
    logged = values[:, found[used]].astype(np.float64)
    mixtures = np.maximum(2**logged - (scale in LINEAR_SCALES), 0)
    fit = deconvolve(mixtures, cells.values[:, used], seed)
    fractions = pd.DataFrame(fit.fractions, columns=cells.samples)
    fits = patients.assign(rmse=fit.rmse, correlation=fit.correlation, p_value=fit.p_value)
    fits["is_reliable"] = fit.p_value < ALPHA
    summary = {
        "cell_types": len(cells.samples),
        "genes": used.sum(),
        "signature_genes": len(used),
        "patients": len(fits),
        "reliable": fits["is_reliable"].sum(),
    }
    long = in_long_form(patients, fractions, "cell_type", "fraction")
    return Result({CELL_FRACTIONS: long, DECONVOLUTION_FITS: fits}, summary)


def build_tests(inputs: Inputs, view: str, checkpoints: list[str]) -> Result:
    """Fractions that fit no better than chance are left out."""
    groups = load_groups(inputs)
    patients, values, features = load_view(inputs, view)
    found = match_features(checkpoints, features)
    genes = [gene for gene, column in zip(checkpoints, found, strict=True) if column >= 0]
    expression = pd.DataFrame(values[:, found[found >= 0]], columns=genes)
    expression = expression.reindex(rows_of(groups.patients, patients)).reset_index(drop=True)
    measures = {"checkpoint": expression}
    if inputs.has("cell_fractions"):
        fractions = inputs.frame("cell_fractions", CELL_FRACTIONS)
        fits = inputs.frame("cell_fractions", DECONVOLUTION_FITS)
        fractions = fractions[rows_of(fractions, fits[fits["is_reliable"]]) >= 0]
        measures["cell_type"] = in_wide_form(groups.patients, fractions, "cell_type", "fraction")
    rows = [
        row | {"kind": kind}
        for kind, table in measures.items()
        for row in compare(inputs, groups, table, "name").to_dict("records")
    ]
    return Result({IMMUNE_TESTS: rows}, {"view": view, "checkpoints": genes})
