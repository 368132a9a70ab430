"""The signature of all discovery patients, and their risk groups."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Ints
from subtype_assets.methods.signatures.pairs import indicators
from subtype_assets.methods.signatures.signature import GROUP_NAMES, PairSignature
from subtype_assets.steps import tables
from subtype_assets.steps.loading import load_state, state_rows
from subtype_assets.steps.signature.candidates import load_candidates
from subtype_assets.steps.signature.training import SignatureTraining
from subtype_assets.steps.tables import RISK_SCORES
from subtype_assets.steps.transfer.model import lock_signature
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import NUMBER, SHARE, TEXT, Table

SIGNATURE_PAIRS = Table(
    "signature_pairs",
    "A pair whose coefficient is added to the score when the first gene exceeds the second, and "
    "the share of discovery patients in whom it does.",
    {"first_gene": TEXT, "second_gene": TEXT, "coefficient": NUMBER, "prevalence": SHARE},
)


def build(inputs: Inputs, view: str, endpoint: str, procedure: dict[str, Any], seed: int) -> Result:
    """Patients without follow-up do not shape the signature, but are scored by it."""
    training = SignatureTraining.load(inputs, view, endpoint, procedure)
    signature = PairSignature.fit(*training.arguments, seed)
    patients, x, genes = load_candidates(inputs, view)
    labels = signature.predict(x, genes)
    columns = (pd.Index(genes).get_indexer(side) for side in (signature.first, signature.second))
    pairs = {
        "first_gene": signature.first,
        "second_gene": signature.second,
        "coefficient": signature.coefficients,
        "prevalence": indicators(x, *columns).mean(axis=0),
    }
    written = {
        tables.LABELS: patients.assign(
            subtype=risk_groups(labels), confidence=np.nan, agreement=np.nan
        ),
        RISK_SCORES: patients.assign(score=signature.score(x, genes)),
        SIGNATURE_PAIRS: pd.DataFrame(pairs),
        tables.STATE: state_rows(signature=signature),
    }
    summary = {
        "endpoint": endpoint,
        "pairs": len(signature.coefficients),
        "cut_off": signature.cut_off if len(signature.coefficients) else None,
        "high": labels.sum(),
        "patients": len(patients),
    }
    return Result(written, summary)


def build_model(inputs: Inputs, view: str) -> Result:
    signature = load_state(inputs, "labels", "signature", PairSignature)
    model = lock_signature(inputs, view, signature)
    summary = {"pairs": len(signature.coefficients), "features": len(signature.features)}
    return Result(
        {tables.STATE: state_rows(model=model)}, summary | {"views": [view], "noun": "risk group"}
    )


def risk_groups(labels: Ints) -> np.ndarray:
    """The name of each label; None for -1."""
    return np.array([*GROUP_NAMES, None], dtype=object)[labels]
