"""Projections: the few clinical columns that a setting names, so that others can change freely."""

import re
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.cells import level_key
from subtype_assets.steps import tables
from subtype_assets.steps.data.baseline_names import is_id_or_code, is_later_name
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.loading import KEY, load_patients
from subtype_assets.store.step import Inputs, Result

MOST_LEVELS = 20

_RARE_LEVEL = 3
_OWN_COHORT = "cohort (clinical)"
_ID_WORD = re.compile(r"(?<![a-z])(id|mrn|u?subjid|ptid|pidnum|accession|barcode)(?![a-z])")


def sample_variables(inputs: Inputs, cohort: str) -> pd.DataFrame:
    samples, clinical = inputs.frame(f"samples/{cohort}", tables.SAMPLES), None
    if inputs.has(f"clinical/{cohort}"):
        clinical = inputs.frame(f"clinical/{cohort}", tables.CLINICAL)
    return with_clinical(samples, clinical, cohort)


def with_clinical(
    samples: pd.DataFrame, clinical: pd.DataFrame | None, cohort: str
) -> pd.DataFrame:
    """A cohort's samples with their patients' clinical columns, which outrank the samples'."""
    if clinical is not None:
        shadowed = samples.columns.intersection(clinical.columns).drop(["patient"])
        fixed = shadowed.intersection(list(tables.SAMPLES.columns))
        samples = samples.drop(columns=shadowed.difference(fixed)).merge(
            clinical.drop(columns=fixed), how="left", on="patient"
        )
    own = {name: _OWN_COHORT for name in samples if name.lower() == "cohort"}
    return samples.rename(columns=dict(list(own.items())[:1])).assign(cohort=cohort)


def refuse_ambiguous(names: Iterable[str], columns: Collection[str], setting: str) -> None:
    """`cohort` means a cohort's name in the lake, which must not silently replace a column."""
    if _OWN_COHORT in columns and "cohort" in map(str.lower, names):
        raise InputError(
            f'`{setting}` names "cohort", which is both a column of yours and the name of each '
            "cohort in the lake. `rename` your column in the cohort's file."
        )


def spelled_alike(cohorts: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """The same tables, with each column under the first spelling that any of them gives it."""
    first = {name.lower(): name for table in reversed(cohorts) for name in table}
    return [
        table.rename(columns={n: first[n.lower()] for n in table if first[n.lower()] not in table})
        for table in cohorts
    ]


def pick(variables: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Those of the named columns that exist, in any letter case, under the names given."""
    spelled = {name.lower(): name for name in variables} | {name: name for name in variables}
    found = {name: spelled.get(name) or spelled.get(name.lower()) for name in names}
    picked = {name: variables[column] for name, column in found.items() if column}
    return pd.DataFrame(picked, index=variables.index)


def project(inputs: Inputs, columns: list[str], setting: str) -> Result:
    """The named columns. A cohort that lacks one gives missing values, but one must have it."""
    cohorts = _discovery_variables(inputs)
    known = {name for variables in cohorts for name in variables}
    refuse_ambiguous(columns, known, setting)
    for name in columns:
        if name.lower() not in {column.lower() for column in known}:
            raise InputError(
                f'`{setting}` names the column "{name}", which no discovery cohort has. '
                + suggest(name, known)
            )
        if name.lower() in ("patient", "sample"):
            raise InputError(f'`{setting}` cannot use "{name}": it is an id. Remove it.')
    frame = joined(cohorts, [name for name in columns if name.lower() != "cohort"])
    if "cohort" in map(str.lower, columns):
        frame["source cohort"] = frame["cohort"]
    if setting == "guide" and (levels := frame.iloc[:, -1].nunique()) > MOST_LEVELS:
        raise InputError(
            f'The guide "{columns[0]}" has {levels} different values, and a guide is a grouping '
            f"of at most {MOST_LEVELS}. Name another column, or group this one in the cohort."
        )
    return Result({tables.COLUMNS: frame}, {"patients": len(frame), "columns": columns})


def project_baseline(inputs: Inputs, outcomes: list[str]) -> Result:
    """Every clinical column that is not an outcome, from after baseline, an id or free text."""
    names = {
        name.lower(): name
        for cohort in reversed(inputs.under("clinical"))
        for name in inputs.frame(f"clinical/{cohort}", tables.CLINICAL)
        if name.lower() not in (*KEY, "sample") and not is_outcome_name(name, outcomes)
    }
    frame = joined(_discovery_variables(inputs), sorted(names.values()))
    others = [n for n in names.values() if is_later_name(n) or is_id_or_code(n, frame)]
    frame = without_rare_levels(frame.drop(columns=others))
    kept = [name for name in frame if name in KEY or is_variable(frame[name])]
    summary = {"patients": len(frame), "variables": len(kept) - len(KEY)}
    return Result({tables.COLUMNS: frame[kept]}, summary)


def without_rare_levels(frame: pd.DataFrame) -> pd.DataFrame:
    """A one-off cell, such as a comment, may name a patient, and levels reach the report."""
    frame = frame.copy()
    for name in frame.select_dtypes([object, "string"]).columns.difference(KEY):
        counts = frame[name].value_counts()
        frame[name] = frame[name].where(frame[name].isin(counts.index[counts >= _RARE_LEVEL]))
    return frame


def is_variable(values: pd.Series) -> bool:
    """Whether a column varies and is a number or a grouping, as opposed to ids or free text."""
    levels = values.nunique()
    is_grouping = levels <= min(MOST_LEVELS, values.count() / 2)
    if is_grouping or not pd.api.types.is_numeric_dtype(values):
        return levels > 1 and is_grouping
    known = values.dropna()  # a number's quartiles are printed, so a record number must not pass
    is_serial = levels == len(known) and (known % 1 == 0).all() and (known >= 10_000).all()
    return levels > 1 and not is_serial and not _ID_WORD.search(str(values.name).lower())


def _discovery_variables(inputs: Inputs) -> list[pd.DataFrame]:
    """For each cohort, a row per discovery patient: that of the sample used in the first view."""
    used = inputs.frame("patients", tables.SAMPLES_USED)
    used = used[used["role"] == "discovery"].drop_duplicates(KEY)[[*KEY, "sample"]]
    return [
        used.merge(sample_variables(inputs, cohort), on=[*KEY, "sample"])
        for cohort in load_patients(inputs)["cohort"].unique()
    ]


def joined(cohorts: list[pd.DataFrame], names: Sequence[str]) -> pd.DataFrame:
    """The cohorts end to end. Text in any of them is text in all, each level spelled once."""
    parts = [
        pick(c, list(dict.fromkeys([*KEY, *names]))).dropna(axis=1, how="all") for c in cohorts
    ]
    frame = pd.concat(parts, ignore_index=True).reindex(columns=list(dict.fromkeys([*KEY, *names])))
    for name in frame.select_dtypes(object):
        if name not in KEY:
            texts = frame[name].map(_as_text, na_action="ignore")
            levels = texts.dropna().unique()
            first = {level_key(level): level for level in reversed(levels)}
            frame[name] = texts.map({level: first[level_key(level)] for level in levels})
    return frame.sort_values(KEY)


def level_keys(values: pd.Series) -> pd.Series:
    """What all spellings of each level share, whether it was read as a number or as text."""
    return values.astype(object).map(lambda value: level_key(_as_text(value)), na_action="ignore")


def _as_text(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
