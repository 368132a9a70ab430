"""Sex, and all that is recorded or measured of how the samples were handled."""

import pandas as pd

from subtype_assets.methods.hierarchy.factors import (
    SEX,
    follows_guide,
    informative,
    measured_factors,
)
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import joined, sample_variables, spelled_alike
from subtype_assets.steps.data.sample_checks import SEXES
from subtype_assets.steps.data.sample_screen import EXPRESSED_SEX
from subtype_assets.steps.data.technical import is_technical, words_in
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.loading import KEY, aligned, load_guide, load_patients
from subtype_assets.store.step import Inputs, Result

_SAMPLE = [*KEY, "sample"]


def build(inputs: Inputs, named: list[str], known: list[str], outcomes: list[str]) -> Result:
    """The columns that are `named` count whatever they are called, and `known` classes do not."""
    patients = load_patients(inputs)
    used = inputs.frame("patients", tables.SAMPLES_USED)
    used = used[used["role"] == "discovery"]
    cohorts = spelled_alike([sample_variables(inputs, c) for c in patients["cohort"].unique()])
    columns = _technical_columns(cohorts, named, known, outcomes)
    factors = {SEX: _sex(inputs, patients, used, cohorts)}
    factors["batch"] = patients["batch"]
    # Cohorts that share a batch were measured together, so what parts them is not the assay.
    cohort = patients["cohort" if "cohort" in map(str.lower, named) else "source"]
    if not cohort.equals(patients["batch"]):
        factors["source cohort"] = cohort
    recorded: dict[str, pd.Series] = {}
    for view, own in used.groupby("view"):
        found = joined([own[_SAMPLE].merge(table, on=_SAMPLE) for table in cohorts], columns)
        for name, values in aligned(patients, found).items():
            _add(recorded, name, values, view)
        factors |= aligned(patients, _measured(inputs, view, own))
    # A recorded column comes first, as the plainer name for what it shares with the study's batch.
    own_names = {name: f"study's {name}" for name in factors if name in recorded}
    frame = pd.DataFrame(recorded | {own_names.get(n, n): v for n, v in factors.items()})
    guide = load_guide(inputs, patients)
    kept = informative(frame, guide)
    alike = [name for name in frame if guide is not None and follows_guide(frame[name], guide)]
    summary = {"factors": list(kept), "like_the_guide": alike}
    return Result({tables.COLUMNS: pd.concat([patients[KEY], kept], axis=1)}, summary)


def _technical_columns(
    cohorts: list[pd.DataFrame], named: list[str], known: list[str], outcomes: list[str]
) -> list[str]:
    asked, exempt = ({name.lower() for name in names} for names in (named, known))
    found = {
        name
        for table in cohorts
        for name, values in table.items()
        if name.lower() in asked or (name.lower() not in exempt and is_technical(name, values))
    }
    found = {name for name in found if name.lower() not in (*_SAMPLE, SEX)}
    return sorted(name for name in found if not is_outcome_name(name, outcomes))


def _add(recorded: dict[str, pd.Series], name: str, values: pd.Series, view: str) -> None:
    """A patient may have another sample in each view, and so another plate."""
    first = recorded.get(name)
    if first is None or not first.count():
        recorded[name] = values
    elif (first.astype("string") != values.astype("string")).any():
        recorded[f"{name} of {view}"] = values
    elif values.count():
        recorded[name] = first.where(first.notna(), values)


def _sex(
    inputs: Inputs, patients: pd.DataFrame, used: pd.DataFrame, cohorts: list[pd.DataFrame]
) -> pd.Series:
    """As recorded in words; or else as expressed; or else in the cohort's own codes."""
    parts = []
    for table in cohorts:
        names = [name for name in table if {SEX, "gender"} & set(words_in(name))]
        names = [name for name in names if 0 < table[name].nunique() <= 6]
        for name in sorted(names, key=len)[:1]:
            parts.append(table[_SAMPLE].assign(sex=table[name].astype("string")))

    def of_patients(samples: pd.DataFrame) -> pd.Series:
        rows = used[_SAMPLE].merge(samples.dropna(subset=SEX)).drop_duplicates(KEY)
        return aligned(patients, rows)[SEX].astype("string")

    expressed = of_patients(inputs.frame("sample_screen", EXPRESSED_SEX))
    if not parts:
        return expressed
    codes = of_patients(pd.concat(parts)).str.strip().str.lower()
    return codes.map(SEXES).astype("string").fillna(expressed).fillna(codes)


def _measured(inputs: Inputs, view: str, used: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for cohort, own in used.groupby("cohort"):
        alias = f"view/{view}/{cohort}"
        rows, values = inputs.matrix(alias, tables.COHORT_VALUES)
        scale = inputs.frame(alias, tables.COHORT_FEATURES)["scale"][0]
        measured = rows[["sample"]].assign(**measured_factors(view, values, scale))
        parts.append(own[_SAMPLE].merge(measured).drop(columns="sample"))
    return pd.concat(parts)
