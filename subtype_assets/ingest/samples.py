"""What kind each sample is, and which one stands for its patient."""

import re
import unicodedata
from typing import Any

import pandas as pd

from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.ids import BARCODE
from subtype_assets.ingest.ids import is_tcga as is_tcga

UNLISTED = "unlisted"
UNKNOWN_RANK = 2
OUTSIDE_POPULATION = "outside the population"

_TYPES_BY_WORD = {
    "normal": r"\bnormal\b(?!.like)|adjacent|\bhealthy|\bbenign|^n(a?t)?$|"
    r"\b(non|para|peri).?(tumou?r|cancer|carcinom|malignan|neoplas)",
    "control": r"^controls?\b",
    "metastasis": r"metasta",
    "recurrence": r"recurren|relapse",
    "new primary": r"new primary",
    "tumour": r"^primary|\btumou?rs?\b|^cancer$|^tp?$",
}
_TYPES_BY_CODE = {
    **dict.fromkeys((1, 3, 9), "tumour"),
    **dict.fromkeys((2, 4, 40), "recurrence"),
    **dict.fromkeys((6, 7), "metastasis"),
    **dict.fromkeys(range(10, 20), "normal"),
    **dict.fromkeys(range(20, 30), "control"),
    5: "new primary",
}
_PREFERENCE = {
    "tumour": 0,
    "unspecified": 1,
    "metastasis": 3,
    "recurrence": 4,
    "model": 5,
    "normal": 6,
    "control": 6,
}
_RNA_ANALYTES = {"H": 3, "R": 2, "T": 1}


def sample_type(sample: str, described: str | None = None) -> str:
    """A sample's type, from the words that describe it or else from its TCGA barcode."""
    barcode = BARCODE.fullmatch(sample)
    if described and not (barcode and described.isdigit()):
        words = unicodedata.normalize("NFKC", described).lower().replace("_", " ")
        found = (kind for kind, pattern in _TYPES_BY_WORD.items() if re.search(pattern, words))
        return next(found, described.lower())
    if barcode and (code := barcode[1] or described):
        return _TYPES_BY_CODE.get(int(code), "other")
    return "unspecified"


def type_rank(kind: str) -> int:
    """Lower for the types that stand for a patient's disease better."""
    return _PREFERENCE.get(kind, UNKNOWN_RANK)


def choose_samples(samples: pd.DataFrame, any_type: bool = False) -> pd.Series:
    """Why each sample of one view is left out; None for the one that stands for its patient.

    A primary tumour comes before a metastasis, and that before a recurrence. Replicates follow the
    Broad Firehose convention. Formalin-fixed samples are left out of TCGA, where they are a
    different assay, and elsewhere only give way to a frozen sample.

    Parameters
    ----------
    any_type
        Let normals and controls be chosen too, as a study's reference samples are.
    """
    aliquots = samples[find_column(samples.columns, "aliquot", "aliquot_barcode") or "sample"]
    aliquots = aliquots.astype("string").fillna(samples["sample"])
    ids, patients, kinds = (samples[name].tolist() for name in ("sample", "patient", "sample_type"))
    is_fixed = samples["is_ffpe"].tolist()
    reasons: list[str | None] = [None] * len(ids)
    best: dict[str, tuple[Any, ...]] = {}
    for row, aliquot in enumerate(aliquots):
        if kinds[row] == UNLISTED:
            reasons[row] = "not in the samples table"
        elif kinds[row] == OUTSIDE_POPULATION:
            reasons[row] = "does not meet the clinical table's `rows`"
        elif kinds[row] in ("normal", "control") and not any_type:
            reasons[row] = f"{kinds[row]} sample"
        elif is_fixed[row] and BARCODE.fullmatch(ids[row]):
            reasons[row] = "formalin-fixed sample"
        else:
            merit = (-type_rank(kinds[row]), not is_fixed[row], _merit(aliquot), ids[row], row)
            best[patients[row]] = max(merit, best.get(patients[row], merit))
    for row, patient in enumerate(patients):
        if reasons[row] is None and (chosen := best[patient][-1]) != row:
            if kinds[row] != kinds[chosen]:
                reasons[row] = "the patient has a sample of a preferred type"
            elif is_fixed[row] and not is_fixed[chosen]:
                reasons[row] = "formalin-fixed sample"
            else:
                reasons[row] = "replicate of the patient's chosen sample"
    return pd.Series(reasons, samples.index, object, "reason")


def _merit(aliquot: str) -> tuple[Any, ...]:
    """Vial A first, as later vials are often fixed; then RNA by analyte and plate, DNA by plate."""
    if not (barcode := BARCODE.fullmatch(aliquot)):
        return ()
    _, vial, analyte, plate = barcode.groups("")
    return vial in ("A", ""), _RNA_ANALYTES.get(analyte, 0), plate, analyte == "D", aliquot
