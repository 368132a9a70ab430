"""The tables that set a trial's arms side by side."""

from collections.abc import Iterator

import pandas as pd

from subtype_assets.report import endpoint_words, words
from subtype_assets.report.blocks import Listing
from subtype_assets.report.characteristics import table_one
from subtype_assets.report.results import Results

POPULATIONS = {"itt": "Intention to treat", "evaluable": "Evaluable"}
POPULATIONS |= {"not_evaluable": "Not evaluable"}

_MODELS = {"itt": "treatment", "evaluable": "treatment_evaluable"}
_MODELS |= {"not_evaluable": "treatment_not_evaluable"}


def arm_listings(results: Results, cohort: str) -> list[Listing]:
    made = [efficacy(results, cohort, endpoint) for endpoint in endpoints_of(results, cohort)]
    made += [baseline_by_arm(results, cohort), baseline_within_groups(results, cohort)]
    return list(filter(None, [*made, evaluable_against_not(results, cohort)]))


def endpoints_of(results: Results, cohort: str) -> list[str]:
    """Times to events, and then responses."""
    tables = (results.table(name, cohort=cohort) for name in ("arm_summary", "arm_responses"))
    return [endpoint for rows in tables if len(rows) for endpoint in rows["endpoint"].unique()]


def arms_of(results: Results, cohort: str) -> list[str]:
    """The control comes last."""
    summary = results.summary(f"trials/{cohort}")
    return sorted(summary.get("arms", []), key=lambda arm: (arm == summary["control"], arm))


def efficacy(results: Results, cohort: str, endpoint: str) -> Listing | None:
    """A column for each arm; a block of rows for each population, and then for each group."""
    own = {"cohort": cohort, "endpoint": endpoint}
    summary, responses = (results.table(name, **own) for name in ("arm_summary", "arm_responses"))
    rows = responses if len(responses) else summary
    if not len(rows):
        return None
    lines = [
        {"Patients": label, "Measure": name} | cells
        for label, key in _parts(results, rows)
        for name, cells in (
            _response(_rows(rows, **key)) if len(responses) else _follow_up(results, own, key)
        )
        if cells
    ]
    notes = (
        "Evaluable patients are those with a group. Ratios and differences are against the control"
    )
    if len(responses):
        notes += ", over any strata by Mantel and Haenszel. Rates have exact intervals."
    else:
        notes += ". NR: not reached. An arm of under five patients is only counted."
    about = results.summary(f"trials/{cohort}")
    trials = results.table("trials").set_index("cohort").loc[about["trials"]]
    strata = ["trial"] * (len(trials) > 1) + list(trials["strata"].dropna().unique())
    notes += f" Ratios are stratified by {words.join(strata)}." if strata else ""
    notes += " Differences are in percentage points."
    notes += endpoint_words.footnote(results, cohort, endpoint)
    if endpoint in about.get("from_landmark", []):
        notes += " Those who reached the landmark are not as randomised."
    arms = [arm for arm in arms_of(results, cohort) if arm in set(rows["arm"])]
    return Listing(
        f"{words.capital(words.endpoint(endpoint))} by arm, with 95% intervals. {notes}",
        pd.DataFrame(lines, columns=["Patients", "Measure", *arms]).fillna(""),
        words.file_name("efficacy", cohort, endpoint),
    )


def _parts(results: Results, rows: pd.DataFrame) -> Iterator[tuple[str, dict[str, str | None]]]:
    """Each block's heading and key. If all are evaluable, that block would repeat the first."""
    whole = rows[rows["subtype"].isna()].drop_duplicates("population")
    for row in whole.itertuples():
        if row.population == "itt" or "not_evaluable" in set(whole["population"]):
            key = {"population": row.population, "subtype": None, "evidence": row.evidence}
            yield POPULATIONS[row.population], key
    within = rows.dropna(subset="subtype").drop_duplicates(["evidence", "subtype"])
    for evidence, own in within.groupby("evidence", sort=False):
        note = {"apparent": ", apparent", "cross_validated": ", held out"}.get(str(evidence), "")
        for group in (group for group in results.groups if group in set(own["subtype"])):
            key = {"population": "evaluable", "subtype": group, "evidence": str(evidence)}
            yield f"{words.capital(results.noun)} {group}{note}", key


def _rows(frame: pd.DataFrame, **equal: str | None) -> pd.DataFrame:
    """None asks for a missing value."""
    for column, value in equal.items():
        frame = frame[frame[column].isna() if value is None else frame[column].isin([value])]
    return frame


def _response(rows: pd.DataFrame) -> Iterator[tuple[str, dict[str, str]]]:
    arms = list(rows.itertuples())
    yield "Responders / patients", {r.arm: f"{r.responders:,} / {r.patients:,}" for r in arms}
    yield "Rate, %", _percents(rows, "rate", "lower", "upper")
    yield "Difference", _percents(rows, *_with_limits("difference"))
    compared = rows.dropna(subset="difference").set_index("arm")[list(_with_limits("odds_ratio"))]
    yield "Odds ratio", {arm: words.ratio_text(*odds) for arm, *odds in compared.itertuples()}


def _follow_up(
    results: Results, own: dict[str, str], key: dict[str, str | None]
) -> Iterator[tuple[str, dict[str, str]]]:
    summary, curves, rates = (
        _rows(results.table(name, **own), **key)
        for name in ("arm_summary", "treatment_curves", "landmark_rates")
    )
    model = "treatment_in_subtype" if key["subtype"] else _MODELS[str(key["population"])]
    ratios = results.table("hazard_ratios", model=model, **own)
    ratios = _rows(ratios, evidence=key["evidence"], level=key["subtype"])
    arms, curved = list(summary.itertuples()), set(curves["arm"])
    yield "Events / patients", {r.arm: f"{r.events:,} / {r.patients:,}" for r in arms}
    competing = {
        r.arm: f"{int(r.competing_events):,}" for r in arms if pd.notna(r.competing_events)
    }
    yield "Competing events", competing
    medians = {r.arm: (r.median_days, r.lower_days, r.upper_days) for r in arms if r.arm in curved}
    yield (
        "Median, months",
        {arm: words.median_text(*days, unreached="NR") for arm, days in medians.items()},
    )
    yield (
        "Cause-specific hazard ratio" if competing else "Hazard ratio",
        {
            r.variable.removesuffix(f" vs {r.reference}"): words.ratio_text(r.hr, r.lower, r.upper)
            for r in ratios.itertuples()
        },
    )
    for (days, measure), at in rates.groupby(["time_days", "measure"]):
        when = f"at {days / words.DAYS_PER_MONTH:g} months"
        name = "Event-free" if measure == "event_free" else "Cumulative incidence"
        yield f"{name} {when}, %", _percents(at, "estimate", "lower", "upper")
        yield f"Difference {when}", _percents(at, *_with_limits("difference"))


def _with_limits(name: str) -> tuple[str, str, str]:
    return name, f"{name}_lower", f"{name}_upper"


def _percents(rows: pd.DataFrame, *columns: str) -> dict[str, str]:
    known = rows.dropna(subset=columns[0])
    return {
        arm: f"{estimate:.1f}" + f" ({lower:.1f} to {upper:.1f})" * bool(lower < upper)
        for arm, (estimate, lower, upper) in zip(
            known["arm"], 100 * known[list(columns)].to_numpy(float), strict=True
        )
    }


def _characteristics(results: Results, cohort: str, **equal: str | None) -> pd.DataFrame:
    rows = results.table("arm_characteristics", cohort=cohort)
    return _rows(rows, **equal) if len(rows) else rows


def baseline_by_arm(results: Results, cohort: str, population: str = "itt") -> Listing | None:
    rows = _characteristics(results, cohort, population=population, subtype=None)
    if not len(rows):
        return None
    trials = results.summary(f"trials/{cohort}")["trials"]
    later = {n for t in trials for n in results.summary(f"trial_patients/{t}")["not_baseline"]}
    caption = f"Baseline variables by arm ({POPULATIONS[population].lower()})."
    if later:
        caption += (
            " Left out, since their names or their link with the arm show that they are not "
            f"baseline variables: {words.join(sorted(later))}."
        )
    name = words.file_name("baseline", cohort)
    return table_one(caption, rows, "arm", arms_of(results, cohort), name=name)


def baseline_within_groups(results: Results, cohort: str) -> Listing | None:
    """The groups stand one below another, so that any number of them fits a page."""
    rows, arms = _characteristics(results, cohort), arms_of(results, cohort)
    caption, blocks = "Baseline variables by arm within each group.", []
    for group in results.groups if len(rows) else []:
        if len(own := _rows(rows, subtype=group)):
            table = table_one(caption, own, "arm", arms, has_total=False)
            sizes = own.dropna(subset="arm").groupby("arm")["patients"].first()
            present = [arm for arm in arms if arm in sizes]
            cells = table.frame.set_axis(["Variable", "Level", *present], axis=1)
            counted = {"Variable": "Patients"} | {arm: f"{sizes[arm]:,}" for arm in present}
            blocks.append(pd.concat([pd.DataFrame([counted]), cells]).assign(Group=group))
    if not blocks:
        return None
    frame = pd.concat(blocks, ignore_index=True)
    frame = frame[["Group", "Variable", "Level", *(arm for arm in arms if arm in frame)]]
    return Listing(table.caption, frame.fillna(""), words.file_name("baseline_in_groups", cohort))


def evaluable_against_not(results: Results, cohort: str) -> Listing | None:
    rows = _characteristics(results, cohort, subtype=None, arm=None)
    if not len(rows) or "not_evaluable" not in set(rows["population"]):
        return None
    return table_one(
        "Baseline variables of the evaluable patients, who have a group, and of the others.",
        rows.assign(population=rows["population"].map(POPULATIONS)),
        "population",
        list(POPULATIONS.values())[1:],
        rows.groupby("variable")["p_value"].first().to_dict(),
        has_total=False,
        name=words.file_name("evaluable", cohort),
    )
