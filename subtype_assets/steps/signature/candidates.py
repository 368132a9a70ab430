"""The genes that may be paired: listed, measured, and unlike the reference tissue."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.signatures.candidates import (
    MIN_REFERENCES,
    against_references,
    most_variable,
)
from subtype_assets.steps import tables
from subtype_assets.steps.data.prepared import allowed_features
from subtype_assets.steps.loading import KEY, load_view, rows_of
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import FLAG, NUMBER, SHARE, TEXT, Table

CANDIDATE_GENES = Table(
    "candidate_genes",
    "A gene that a signature may use. A positive change is higher in tumours than in the "
    "reference samples.",
    {
        "gene": TEXT,
        "log2_fold_change": NUMBER.optional,
        "p_value": SHARE.optional,
        "fdr": SHARE.optional,
        "is_candidate": FLAG,
    },
    key=("gene",),
)

CANDIDATE_HEAT_MAP = Table(
    "candidate_heat_map",
    "A leading candidate gene's Z-score in one of the tumours or references that a heat map shows.",
    {"gene": TEXT, "role": TEXT} | tables.PATIENT | {"z": NUMBER.optional},
    is_view=False,
)

_DRAWN_EACH_WAY, _DRAWN_SAMPLES = 20, 150


def build(
    inputs: Inputs,
    view: str,
    genes: list[str] | str | None,
    most: int,
    max_fdr: float,
    min_log2_fold_change: float,
) -> Result:
    patients, values, features = load_view(inputs, view)
    allowed = allowed_features(inputs, features, genes)
    is_measured = np.isfinite(values).any(axis=1)
    patients, values = patients[is_measured], values[:, allowed][is_measured]
    is_eligible = np.asarray(np.isfinite(values).all(axis=0))
    summary = {"view": view, "genes": allowed.sum(), "incomplete": (~is_eligible).sum()}
    summary |= {"references": 0, "test": None}
    tests = pd.DataFrame(np.nan, range(allowed.sum()), ["log2_fold_change", "p_value", "fdr"])
    if inputs.has(f"harmonised/{view}", tables.REFERENCES):
        controls, normal = inputs.matrix(f"harmonised/{view}", tables.REFERENCES)
        summary["references"] = len(controls)
    if summary["references"] >= MIN_REFERENCES:
        tests, is_paired = against_references(
            values, normal[:, allowed], rows_of(controls, patients)
        )
        differs = (tests["fdr"] < max_fdr) & (
            tests["log2_fold_change"].abs() > min_log2_fold_change
        )
        is_eligible &= differs.to_numpy()
        summary |= {"test": "paired" if is_paired else "unpaired", "differing": differs.sum()}
    chosen = most_variable(values, is_eligible, most)
    rows = tests.assign(gene=features["feature"].to_numpy()[allowed], is_candidate=chosen)
    return Result({CANDIDATE_GENES: rows}, summary | {"candidates": chosen.sum()})


def build_heat_map(inputs: Inputs, view: str) -> Result:
    """The candidates with the largest changes each way, in samples taken evenly from each side."""
    genes = inputs.frame("candidates", CANDIDATE_GENES).dropna().query("is_candidate")
    if not len(genes):
        return Result({CANDIDATE_HEAT_MAP: []})
    genes = genes.sort_values("log2_fold_change", key=abs, ascending=False, kind="stable")
    names = genes.groupby(genes["log2_fold_change"] > 0).head(_DRAWN_EACH_WAY)["gene"]
    patients, values, features = load_view(inputs, view)
    sides = {"discovery": (patients, values)}
    sides["reference"] = inputs.matrix(f"harmonised/{view}", tables.REFERENCES)
    columns, drawn = pd.Index(features["feature"]).get_indexer(names), []
    for role, (who, held) in sides.items():
        rows = np.linspace(0, len(who) - 1, min(len(who), _DRAWN_SAMPLES)).round().astype(int)
        index = pd.MultiIndex.from_frame(who.iloc[rows].assign(role=role)[["role", *KEY]])
        drawn.append(pd.DataFrame(held[np.ix_(rows, columns)], index, names))
    both = pd.concat(drawn)
    z = ((both - both.mean()) / both.std()).round(2)
    return Result({CANDIDATE_HEAT_MAP: z.melt(value_name="z", ignore_index=False).reset_index()})


def load_candidates(inputs: Inputs, view: str) -> tuple[pd.DataFrame, Floats, np.ndarray]:
    """The patients who have values, those of the candidate genes, and the genes' names.

    The values are those before any batch correction, which would reorder a patient's genes.
    """
    patients, values, features = load_view(inputs, view)
    if inputs.has(f"harmonised/{view}", tables.UNCORRECTED):
        values = inputs.matrix(f"harmonised/{view}", tables.UNCORRECTED).values
    genes = inputs.frame("candidates", CANDIDATE_GENES)
    chosen = features["feature"].isin(genes.loc[genes["is_candidate"], "gene"]).to_numpy()
    is_measured = np.isfinite(values).any(axis=1)
    names = features["feature"].to_numpy(np.str_)[chosen]
    return patients[is_measured].reset_index(drop=True), values[:, chosen][is_measured], names
