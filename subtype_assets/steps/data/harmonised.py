"""One view of the discovery cohorts: shared features, one scale, and batch under its rule."""

from dataclasses import replace

import numpy as np
import pandas as pd

from subtype_assets.ingest.genes import aligner, display_names, match_features, require_overlap
from subtype_assets.ingest.nomenclature import with_symbols
from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.prepare.harmonise import Harmonisation, correct_batch
from subtype_assets.steps import tables
from subtype_assets.steps.data.dropped import DROPPED_FEATURES, dropped
from subtype_assets.steps.loading import KEY, aligned, load_guide, load_patients, state_rows
from subtype_assets.store.objects import Matrix
from subtype_assets.store.step import Inputs, Result

_IDS = ["symbol", "ensembl", "entrez", "biotype", "length"]
_ONE_PLATFORM = 0.9  # the share of the widest cohort's features that every cohort must have


def build(inputs: Inputs, view: str, correct: bool | None, keeps_zeros: bool, seed: int) -> Result:
    offered = {c: inputs.frame(f"view/{c}", tables.COHORT_FEATURES) for c in inputs.under("view")}
    scales = {cohort: features["scale"][0] for cohort, features in offered.items()}
    shared = _shared_features(offered)
    is_one_platform = len(set(scales.values())) == 1 and len(shared) >= _ONE_PLATFORM * max(
        map(len, offered.values())
    )
    features, lengths = _analysed(shared, "counts" in scales.values())

    patients, raw = gather(inputs, view, "discovery", features, offered)
    row_scales = patients["cohort"].map(scales).to_numpy(np.str_)
    harmonisation, normalised = Harmonisation.normalise(raw, row_scales, lengths, keeps_zeros)
    del raw
    batch = patients["batch"].to_numpy(np.str_)
    guide = load_guide(inputs, patients)
    values, combat, decision = correct_batch(
        normalised, batch, guide, is_one_platform, correct, seed
    )
    harmonisation = replace(harmonisation, combat=combat)

    methods = sorted({normaliser.method for normaliser in harmonisation.normalisers.values()})
    named = with_symbols(features)
    written = {
        tables.HARMONISED_VALUES: Matrix(patients.assign(view=view), values),
        tables.HARMONISED_FEATURES: named.assign(
            view=view,
            position=range(len(features)),
            feature=display_names(named),
            scale=row_scales[0],
        ),
        tables.STATE: state_rows(harmonisation=harmonisation),
    }
    if combat:
        written[tables.UNCORRECTED] = Matrix(patients, normalised)
    controls, raw = gather(inputs, view, "reference", features, offered)
    if len(controls):
        for (cohort, batch), rows in controls.groupby(["cohort", "batch"]).indices.items():
            raw[rows] = harmonisation.transform(raw[rows], scales[cohort], batch)
        written[tables.REFERENCES] = Matrix(controls, raw)
    summary = {
        "patients": len(patients),
        "features": len(features),
        "not_coding_or_no_length": len(shared) - len(features),
        "normalisation": " or ".join(methods),
        "zeros_as_missing": max(
            len(own.filled) if own.filled is not None else 0
            for own in harmonisation.normalisers.values()
        ),
        "batch": decision.reason,
        "corrected": combat is not None,
    }
    first = next(iter(offered.values()))["feature"]
    unshared = {"not in every cohort": first[~first.isin(shared["feature"])]}
    written[DROPPED_FEATURES], warnings = dropped(view, unshared, len(first))
    return Result(written, summary | warnings)


def _shared_features(offered: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The first cohort's features that all others have, with the ids that any of them knows.

    A level of a categorical variable counts as shared wherever the variable is.
    """
    (first, shared), *others = offered.items()
    for cohort, features in others:
        if features["scale"][0] == "mixed":
            variables = [
                set(t["feature"].str.partition("=")[0].str.lower()) for t in (shared, features)
            ]
            both = pd.concat([shared, features[match_features(features, shared) < 0]])
            is_shared = (
                both["feature"].str.partition("=")[0].str.lower().isin(variables[0] & variables[1])
            )
            shared = both[is_shared].sort_values("feature", ignore_index=True)
            continue
        found = match_features(shared, features, list(offered.values()))
        require_overlap(shared, features, found, f'the cohort "{first}"', f'The cohort "{cohort}"')
        shared = shared[found >= 0].reset_index(drop=True)
        theirs = features.iloc[found[found >= 0]].reset_index(drop=True)
        shared[_IDS] = shared[_IDS].where(shared[_IDS].notna(), theirs[_IDS])
    return shared


def _analysed(features: pd.DataFrame, has_counts: bool) -> tuple[pd.DataFrame, Floats | None]:
    """Protein-coding genes, if the view is annotated and has any; and lengths, if most have one."""
    is_coding = features["biotype"] == "protein_coding"
    if is_coding.sum() > features["biotype"].count() / 5:
        features = features[is_coding]
    has_length = features["length"] > 0
    if not has_counts or has_length.mean() < 0.5:
        return features.reset_index(drop=True), None
    features = features[has_length].reset_index(drop=True)
    return features, features["length"].to_numpy()


def gather(
    inputs: Inputs, view: str, role: str, features: pd.DataFrame, offered: dict[str, pd.DataFrame]
) -> tuple[pd.DataFrame, Floats]:
    """The patients in one role, with their batch, and their delivered values in `features`."""
    used = inputs.frame("patients", tables.SAMPLES_USED)
    used = used[(used["view"] == view) & (used["role"] == role)].reset_index(drop=True)
    gathered = inputs.empty(len(used), len(features))
    for cohort, at in used.groupby("cohort").indices.items():
        delivered = inputs.frame(f"view/{cohort}", tables.COHORT_VALUES)["sample"]
        chosen = pd.Index(delivered).get_indexer(used["sample"].iloc[at])
        align = aligner(features, offered[cohort], list(offered.values()))
        for start, block in inputs.blocks(f"view/{cohort}", tables.COHORT_VALUES):
            is_here = (start <= chosen) & (chosen < start + len(block))
            gathered[at[is_here]] = align(block[chosen[is_here] - start])
    return used[KEY].assign(batch=aligned(used, load_patients(inputs, role))["batch"]), gathered
