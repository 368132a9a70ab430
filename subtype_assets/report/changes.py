"""What differs between two sets of a study's results."""

import pandas as pd

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.survival.comparison import deciding
from subtype_assets.report import words
from subtype_assets.report.results import KEY, Results

_BEYOND_CHANCE = 0.2


def under_new_names(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Earlier calls, with each cohort that has been renamed since under its present name.

    It is one that went when another came with mostly the same ids, in groups that agree beyond
    chance: unrelated cohorts may well number their patients alike.
    """
    gone, come = old[~old["cohort"].isin(new["cohort"])], new[~new["cohort"].isin(old["cohort"])]
    names: dict[str, str] = {}
    for (was, now), shared in gone.merge(come, on="patient").groupby(["cohort_x", "cohort_y"]):
        fewer = min(gone["cohort"].eq(was).sum(), come["cohort"].eq(now).sum())
        codes = (pd.factorize(shared[side])[0] for side in ("subtype_x", "subtype_y"))
        is_free = was not in names and now not in names.values()
        if is_free and len(shared) > fewer / 2 and adjusted_rand(*codes) > _BEYOND_CHANCE:
            names[was] = now
    return old.assign(cohort=old["cohort"].replace(names))


def patient_moves(before: Results, after: Results) -> pd.DataFrame:
    """Every patient of either: subtype `before` and `after`, and came, left, moved or stayed."""
    old, new = (_calls(results) for results in (before, after))
    old = under_new_names(old, new)
    moves = old.merge(new, how="outer", on=KEY, suffixes=("_old", "_new"), indicator="side")
    moves = moves.rename(columns={"subtype_old": "before", "subtype_new": "after"})
    change = moves["side"].astype(str).map({"left_only": "left", "right_only": "came"})
    is_same = moves["before"] == moves["after"]
    moves["change"] = change.where(change.notna(), is_same.map({True: "stayed", False: "moved"}))
    return moves[[*KEY, "change", "before", "after"]].sort_values(KEY, ignore_index=True)


def compare_studies(before: Results, after: Results) -> pd.DataFrame:
    """Counts and findings, with no patient's id: rows of kind, what, before, after, patients."""
    moves = patient_moves(before, after)
    counted = moves.groupby(["change", "before", "after"], dropna=False).size()
    rows = [("patients", *move, count) for move, count in counted.items()]
    shared = moves.dropna()
    if len(shared) > 1:
        agreement = adjusted_rand(*(pd.factorize(shared[side])[0] for side in ("before", "after")))
        rows.append(("agreement", "adjusted Rand index", None, f"{agreement:.3f}", len(shared)))
    old, new = _facts(before), _facts(after)
    if any(made.is_erased for side in (before, after) for made in side.artefacts.values()):
        old, new = ({f: text for f, text in own.items() if f[0] != "finding"} for own in (old, new))
    rows += [
        (*fact, old.get(fact), new.get(fact), None)
        for fact in {**new, **old}
        if old.get(fact) != new.get(fact)
    ]
    rows += [
        ("setting", name, None, "edited", None)
        for name, value in after.settings.items()
        if before.settings.get(name, value) != value
    ]
    changes = pd.DataFrame(rows, columns=["kind", "what", "before", "after", "patients"])
    return changes.astype({"patients": "Int64"})


def _calls(results: Results) -> pd.DataFrame:
    """Discovery's labels, and the calls in other cohorts."""
    frames = [results.table(name) for name in ("labels", "assignments") if results.has(name)]
    calls = pd.concat(frames) if frames else pd.DataFrame(columns=[*KEY, "subtype"])
    return calls[[*KEY, "subtype"]].drop_duplicates(KEY).fillna({"subtype": "no call"})


def _facts(results: Results) -> dict[tuple[str, str], str]:
    """The versions and headline figures of one set of results, as they would be printed."""
    facts = {
        ("cohort", row.cohort): f"version {row.version}"
        for row in results.table("study_cohorts").itertuples()
    }
    facts["finding", "groups"] = ", ".join(results.groups)
    for row in results.table("structure").itertuples():
        facts["finding", "verdict"] = row.verdict
    for row in deciding(results.table("survival_tests")).itertuples():
        test = words.TESTS[row.test].partition(" by ")[0]
        what = f"{test} of {row.endpoint} in {row.cohort} ({row.evidence})"
        facts["finding", what] = words.test_p_text(row.test, row.p_value)
    for row in results.table("hazard_ratios", model="unadjusted").itertuples():
        what = f"unadjusted hazard ratio of {row.endpoint} in {row.cohort}"
        what += f" ({row.evidence}), {row.term}"
        facts["finding", what] = words.ratio_text(row.hr, row.lower, row.upper)
    for row in results.table("odds_ratios", model="unadjusted").itertuples():
        what = f"odds ratio of {row.endpoint} in {row.cohort} ({row.evidence}), {row.term}"
        facts["finding", what] = words.ratio_text(row.odds_ratio, row.lower, row.upper)
    for row in results.table("performance").itertuples():
        at = "" if pd.isna(row.horizon) else f" at {row.horizon:g}"
        what = f"{row.metric}{at} of {row.endpoint} in {row.cohort} ({row.evidence})"
        facts["finding", what] = words.number(row.estimate)
    return facts
