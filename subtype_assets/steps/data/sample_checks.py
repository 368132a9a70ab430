"""What the checks found in the samples that a study would use, and what became of each."""

import pandas as pd

from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import pick, sample_variables
from subtype_assets.steps.data.sample_screen import COPY, EXPRESSED_SEX, FAILURES, SUSPECTS
from subtype_assets.steps.loading import KEY, stack
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, ID, NUMBER, TEXT, Table, one_of

SAMPLE_CHECKS = Table(
    "sample_checks",
    "A sample that did not pass a check. Each of a set of copies has a row, with one `copy_set`.",
    {
        "cohort": TEXT,
        "sample": ID,
        "patient": ID,
        "view": TEXT,
        "check": one_of(*FAILURES, "duplicate", "outlier", "sex"),
        "value": NUMBER,
        "outcome": one_of("excluded", "flagged"),
        "copy_set": COUNT.optional,
    },
)

_SAMPLE = ["cohort", "sample"]
SEXES = {"f": "female", "female": "female", "woman": "female"}
SEXES |= {"m": "male", "male": "male", "man": "male"}


def build(inputs: Inputs) -> Result:
    sexes = inputs.frame("sample_screen", EXPRESSED_SEX).merge(_recorded_sex(inputs))
    contradicted = sexes[sexes["sex"] != sexes["recorded"]].assign(check="sex")
    suspects = inputs.frame("sample_screen", SUSPECTS)
    rows = pd.concat([suspects, contradicted], ignore_index=True) if len(contradicted) else suspects
    rows = rows.merge(stack(inputs, "samples", tables.SAMPLES)[[*KEY, "sample"]])

    used, left_out = (inputs.frame("patients", t) for t in (tables.SAMPLES_USED, tables.EXCLUSIONS))
    is_used = _is_among(rows, used, [*_SAMPLE, "view"])
    is_excluded = pd.Series(False, rows.index)
    for check, reason in (FAILURES | {"duplicate": COPY}).items():
        for_it = left_out[left_out["reason"].str.startswith(reason)]
        is_excluded |= rows["check"].eq(check) & _is_among(rows, for_it, _SAMPLE) & ~is_used
    rows = rows.assign(outcome=is_excluded.map({True: "excluded", False: "flagged"}))
    rows = rows[is_used | is_excluded]
    # A patient's own replicates, and samples that the study does not use, are nobody's copies.
    rows = rows[rows["copy_set"].isna() | rows["copy_set"].duplicated(keep=False)]
    rows = rows.sort_values([*_SAMPLE, "view", "check"])
    rows["copy_set"] = rows["copy_set"].rank(method="dense")

    excluded = rows[rows["outcome"] == "excluded"].drop_duplicates(_SAMPLE)
    flagged = rows[~_is_among(rows, excluded, _SAMPLE)].drop_duplicates(_SAMPLE)
    summary = {
        "excluded": len(excluded),
        "flagged": len(flagged),
        "sex_compared": len(sexes.merge(used[_SAMPLE]).drop_duplicates(_SAMPLE)),
    }
    return Result({SAMPLE_CHECKS: rows}, summary)


def _recorded_sex(inputs: Inputs) -> pd.DataFrame:
    """From a column named sex, or else gender. Numbers are not read: their meaning varies."""
    rows = []
    for cohort in inputs.under("samples"):
        samples = sample_variables(inputs, cohort)
        for _, column in list(pick(samples, ["sex", "gender"]).items())[:1]:
            recorded = column.astype("string").str.strip().str.lower().map(SEXES)
            rows += samples[_SAMPLE].assign(recorded=recorded).dropna().to_numpy().tolist()
    return pd.DataFrame(rows, columns=[*_SAMPLE, "recorded"])


def _is_among(rows: pd.DataFrame, others: pd.DataFrame, columns: list[str]) -> pd.Series:
    keys = set(others[columns].itertuples(index=False))
    return pd.Series([key in keys for key in rows[columns].itertuples(False)], rows.index, bool)
