"""Who takes part in a study and in which role, and why every other sample is left out."""

from typing import Any

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import level_keys, pick, spelled_alike
from subtype_assets.steps.data.conditions import holds
from subtype_assets.steps.data.sample_screen import COPY, FAILURES, SUSPECTS
from subtype_assets.steps.data.samples import choose_in_view, describe_samples
from subtype_assets.steps.data.within import OUTSIDE, is_outside
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.loading import KEY, aligned
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, Table

REFERENCE_FLOW = Table(
    "reference_flow",
    "One of the `reference` conditions, in order: the samples that it removed, and those left.",
    {"condition": COUNT, "removed": COUNT, "unknown": COUNT, "remaining": COUNT},
)

MIN_PATIENTS = 10

_MOST_VARIABLES = 5000
_MOLECULE = r"[A-Z0-9-]+(\.\d+)?|.*\|.*"  # BCOR and OS9 are genes

_FAILS = "does not meet `where`"
_UNKNOWN = "`where` cannot be decided: a value is missing"
_NO_CLASS = "has no value under `classes`"
_RARE_CLASS = "in a class below `min_subtype_size`"
_REFERENCE = "used as a reference"
_OTHER_ARM = "in another arm: assigned, not clustered"
_REPEATED = "the patient is also in another discovery cohort"


def build(
    inputs: Inputs,
    where: str | None,
    reference: list[str],
    cohorts: dict[str, dict[str, Any]],
    complete_cases: bool,
    barred: list[str],
    keeps_suspects: bool,
    pools_cohorts: bool,
    classes: str | None = None,
    least: int = 1,
) -> Result:
    _refuse_outcomes(inputs, barred)
    described = [describe_samples(inputs, name, origin) for name, origin in cohorts.items()]
    described = spelled_alike(described)
    samples = pd.concat([d.dropna(axis=1, how="all") for d in described], ignore_index=True)
    samples = samples.reindex(columns=list(dict.fromkeys(c for d in described for c in d)))
    samples["_batch"] += samples["cohort"].map(_scale_suffixes(inputs)).fillna("")
    samples["_role"], flow = _roles(inputs, samples, where, reference, cohorts)
    suspects = inputs.frame("sample_screen", SUSPECTS)
    suspects = suspects.iloc[:0] if keeps_suspects else suspects
    fates = pd.concat(
        _fates(inputs, view, samples[samples["cohort"] == cohort], complete_cases, suspects)
        for view, cohort in (alias.split("/") for alias in inputs.under("view"))
    )
    fates = fates.reset_index(drop=True)
    if complete_cases:
        fates = _with_every_view(fates)
    fates = _without_copies(_once_each(fates), suspects)
    if classes:
        fates = _with_a_class(fates, samples, classes, least)
    used = fates[fates["reason"].isna()].sort_values([*KEY, "role", "view"])
    patients = used.drop_duplicates([*KEY, "role"])
    patients = patients.assign(stratum="all" if pools_cohorts else patients["cohort"])
    exclusions = _exclusions(samples, fates, len(set(fates["view"])) > 1)
    counts = patients["role"].value_counts()
    if counts.get("discovery", 0) < MIN_PATIENTS:
        reasons = "; ".join(
            f"{n:,} {why}" for why, n in exclusions["reason"].value_counts().items()
        )
        raise InputError(
            f"Only {counts.get('discovery', 0)} patients are left for discovery, and at least "
            f"{MIN_PATIENTS} are needed. Samples left out: {reasons or 'none'}."
        )
    return Result(
        {
            tables.PATIENTS: patients,
            tables.SAMPLES_USED: used,
            tables.EXCLUSIONS: exclusions,
            REFERENCE_FLOW: flow,
        },
        {**counts.to_dict(), "samples_left_out": len(exclusions)},
    )


def _scale_suffixes(inputs: Inputs) -> dict[str, str]:
    """Cohorts whose views come in different scales were processed apart, so they share no batch."""
    scales: dict[str, dict[str, str]] = {}
    for view, cohort in (alias.split("/") for alias in inputs.under("view")):
        features = inputs.frame(f"view/{view}/{cohort}", tables.COHORT_FEATURES)
        scales.setdefault(view, {})[cohort] = features["scale"][0]
    suffixes: dict[str, str] = {}
    for by_cohort in scales.values():
        for cohort, scale in by_cohort.items() if len(set(by_cohort.values())) > 1 else []:
            suffixes[cohort] = f"{suffixes.get(cohort, '')} ({scale})"
    return suffixes


def _roles(
    inputs: Inputs,
    samples: pd.DataFrame,
    where: str | None,
    reference: list[str],
    cohorts: dict[str, dict[str, Any]],
) -> tuple[pd.Series, list[dict[str, int]]]:
    """Each sample's role, or the reason why it has none; and what each reference condition did."""
    roles = pd.Series("discovery", samples.index)
    if where:
        meets = holds(inputs, where, samples, "where")
        roles[meets.isna()], roles[meets.eq(False).fillna(False)] = _UNKNOWN, _FAILS
        arms = {name: origin["arm"] for name, origin in cohorts.items() if origin["arm"]}
        for name, arm in arms.items():
            # Those who would have been chosen, had they been in an arm that discovery uses.
            in_trial = samples["cohort"] == name
            chosen_arms = samples.loc[in_trial & (roles == "discovery"), arm].dropna().unique()
            others = samples[in_trial & samples[arm].notna() & ~samples[arm].isin(chosen_arms)]
            for chosen in chosen_arms if len(others) else []:
                would = holds(inputs, where, others.assign(**{arm: chosen}), "where")
                roles[others.index[would.fillna(False)]] = "other_arm"
    roles[is_outside(inputs, samples)] = OUTSIDE
    remaining, flow = pd.Series(bool(reference), samples.index), []
    for number, condition in enumerate(reference, 1):
        meets = holds(inputs, condition, samples, "reference")[remaining]
        remaining[meets.index] = meets.fillna(False).astype(bool)
        counts = {
            "removed": (~meets).sum(),
            "unknown": meets.isna().sum(),
            "remaining": meets.sum(),
        }
        flow.append({"condition": number} | counts)
    return roles.mask(remaining, "reference"), flow


def _fates(
    inputs: Inputs, view: str, samples: pd.DataFrame, complete_cases: bool, suspects: pd.DataFrame
) -> pd.DataFrame:
    """For one view of one cohort, each sample's role and, unless it is used, the reason."""
    cohort = samples["cohort"].iloc[0]
    alias = f"view/{view}/{cohort}"
    own = suspects[
        suspects["is_failed"] & suspects["view"].eq(view) & suspects["cohort"].eq(cohort)
    ]
    failed = own.set_index("sample")["check"].map(FAILURES)
    fates = []
    for role, rows in samples.groupby("_role"):
        reasons = choose_in_view(inputs, alias, rows, complete_cases, role == "reference", failed)
        if role in (_FAILS, _UNKNOWN, OUTSIDE):
            reasons[reasons.isna()] = role
        fates.append(rows.loc[reasons.index].assign(_reason=reasons))
    added = ["_role", "_id_space", "_batch", "_source", "_reason"]
    joined = pd.concat(fate[[*KEY, "sample", *added]] for fate in fates)
    return joined.rename(columns={name: name[1:] for name in added}).assign(view=view)


def _with_every_view(fates: pd.DataFrame) -> pd.DataFrame:
    is_used = fates["reason"].isna()
    views = is_used.groupby([fates[name] for name in (*KEY, "role")]).transform("sum")
    lacks_one = views < fates.groupby("cohort")["view"].transform("nunique")
    return fates.assign(reason=fates["reason"].mask(is_used & lacks_one, "not a complete case"))


def _with_a_class(
    fates: pd.DataFrame, samples: pd.DataFrame, column: str, least: int
) -> pd.DataFrame:
    """A patient's class is that of their sample in the first view, as in any projection."""
    is_used = fates["reason"].isna() & fates["role"].eq("discovery")
    first = fates[is_used].sort_values("view").drop_duplicates(KEY)[[*KEY, "sample"]]
    for _, given in pick(first.merge(samples, how="left"), [column]).items():
        keys = level_keys(given)
        reasons = pd.Series(_RARE_CLASS, keys.index).where(keys.map(keys.value_counts()) < least)
        own = first.assign(reason=reasons.mask(keys.isna(), _NO_CLASS).to_numpy())
        found = aligned(fates, own)["reason"].to_numpy()
        fates = fates.assign(reason=fates["reason"].mask(is_used, found))
    return fates


def _refuse_outcomes(inputs: Inputs, barred: list[str]) -> None:
    """No view may hold a declared outcome or arm, nor a variable that is named like an outcome."""
    for alias in inputs.under("view"):
        features = inputs.frame(f"view/{alias}", tables.COHORT_FEATURES)
        names, scale = features["feature"].str.partition("=")[0], features["scale"][0]
        is_barred = names.str.lower().isin([name.lower() for name in barred])
        if scale in ("mixed", "numeric", "binary") and len(names) <= _MOST_VARIABLES:
            is_molecule = names.str.fullmatch(_MOLECULE) & (scale != "mixed")
            is_barred |= ~is_molecule & names.map(lambda name: is_outcome_name(name, ()))
        if is_barred.any():
            view, cohort = alias.split("/")
            raise InputError(
                f'The view "{view}" of "{cohort}" holds "{names[is_barred].iloc[0]}", an outcome '
                "or treatment, which must not shape subtypes. List only baseline features under "
                "`columns`; if this is one, `rename` it."
            )


def _once_each(fates: pd.DataFrame) -> pd.DataFrame:
    """A person who is in several cohorts counts in the first of them."""
    used = fates[fates["reason"].isna()]
    used = used.assign(order=pd.factorize(used["cohort"], sort=True)[0])
    first = used.groupby(["id_space", "patient", "role"])["order"].transform("min")
    is_repeat = (used["order"] != first).reindex(fates.index, fill_value=False)
    return fates.assign(reason=fates["reason"].mask(is_repeat, _REPEATED))


def _without_copies(fates: pd.DataFrame, suspects: pd.DataFrame) -> pd.DataFrame:
    """Of patients whose samples are copies in any view, the first with the most views stays."""
    used = fates[fates["reason"].isna()]
    who = [*KEY, "role"]
    used = used.assign(views=used.groupby(who)["view"].transform("size"))
    members = used.merge(suspects.dropna(subset="copy_set"), on=["view", "cohort", "sample"])
    members = members.sort_values(["views", *KEY], ascending=[False, True, True])
    copies = members[members.duplicated(["copy_set", "role"])]
    is_copy = pd.MultiIndex.from_frame(fates[who]).isin(pd.MultiIndex.from_frame(copies[who]))
    return fates.assign(reason=fates["reason"].mask(fates["reason"].isna() & is_copy, COPY))


def _exclusions(samples: pd.DataFrame, fates: pd.DataFrame, has_views: bool) -> pd.DataFrame:
    """Every sample that is not clustered. One that only some views leave out names them."""
    by_role = fates["role"].map({"reference": _REFERENCE, "other_arm": _OTHER_ARM})
    reasons = fates["reason"].where(fates["reason"].notna(), by_role).astype("string")
    if has_views:
        is_partly_used = reasons.isna().groupby([fates["cohort"], fates["sample"]]).transform("any")
        reasons = reasons.mask(is_partly_used, reasons + " (" + fates["view"] + " only)")
    columns = [*KEY, "sample"]
    rows = samples[columns].merge(fates[[*columns, "view"]].assign(reason=reasons), how="left")
    rows.loc[rows["view"].isna(), "reason"] = "in none of the study's views"
    rows = rows.dropna(subset="reason").drop_duplicates([*columns, "reason"])
    return rows.sort_values(["cohort", "sample", "reason"])
