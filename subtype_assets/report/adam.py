"""The calls as a dataset in ADaM's basic data structure, in SAS transport format (version 5)."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from subtype_assets.report.results import Results

NAME = "ADSUBTYP"

_LABELS = {
    "STUDYID": "Study Identifier",
    "USUBJID": "Unique Subject Identifier",
    "TRTP": "Planned Treatment",
    "PARAMCD": "Parameter Code",
    "PARAM": "Parameter",
    "AVAL": "Analysis Value",
    "AVALC": "Analysis Value (C)",
    "ANL01FL": "Analysis Flag 01",
    "AREASND": "Analysis Reason Not Performed",
    "MODELID": "Source of the Call",
}
_MOST_BYTES = 200


def calls_dataset(
    results: Results, fates: pd.DataFrame, clinical: pd.DataFrame, source: str
) -> pd.DataFrame:
    """For each patient of one cohort a record of the call, and one of its confidence if it has one.

    STUDYID and USUBJID are those of the cohort's `clinical` table, where it has them.
    """
    own = clinical.rename(columns=str.upper).set_axis(clinical["patient"])
    subjects = {
        column: fates["patient"].map(own.get(column, {})).fillna(fates[otherwise])
        for column, otherwise in (("STUDYID", "cohort"), ("USUBJID", "patient"))
    }
    known = pd.DataFrame(subjects).assign(
        TRTP=fates["arm"], ANL01FL=fates["subtype"].notna().map({True: "Y"}), MODELID=source
    )
    calls = known.assign(
        PARAMCD="SUBTYPE",
        PARAM=results.noun.capitalize(),
        AVAL=fates["call"].map({name: at for at, name in enumerate(results.groups, 1)}),
        AVALC=fates["call"],
        AREASND=fates["reason"],
    )
    sure = known.assign(
        PARAMCD="SUBTCONF", PARAM="Confidence of the Call", AVAL=fates["confidence"]
    )
    records = pd.concat([calls, sure[sure["AVAL"].notna()]])[list(_LABELS)]
    texts = {column: _as_texts(records[column]) for column in _LABELS if column != "AVAL"}
    records = records.assign(**texts, AVAL=records["AVAL"].astype(float))
    return records.sort_values("USUBJID", kind="stable", ignore_index=True)


def write_transport(path: Path, records: pd.DataFrame) -> None:
    pyreadstat.write_xport(
        records,
        path,
        file_label="Subtype Analysis Dataset",
        table_name=NAME,
        column_labels=[_LABELS[column] for column in records],
        file_format_version=5,
    )


def _as_texts(values: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.array(list(map(_as_text, distinct)), object)[codes]


def _as_text(value: object) -> str:
    """SAS has no missing text, and the format no text over 200 bytes."""
    text = "" if pd.isna(value) else f"{value:.15g}" if isinstance(value, float) else str(value)
    return text.encode()[:_MOST_BYTES].decode(errors="ignore")
