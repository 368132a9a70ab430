"""The figures of the treatment section, all of them for one endpoint."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Figure
from subtype_assets.report.figures.survival import curves_size, draw_forest, forest_size
from subtype_assets.report.figures.trial import draw_arms
from subtype_assets.report.results import Results

_MOST_ROWS = 48
_PANELS = 4
_ANALYSIS = ["cohort", "endpoint", "evidence"]
_CONTRASTS = {
    "treatment": "Treatment against control in subgroups of all patients",
    "subtype": "The groups compared within subgroups, stratified by arm",
}


def trial_figures(results: Results, names: list[str], verdict: pd.Series) -> list[Figure]:
    """For the primary analysis; and unless that is a time to an event, for the first such."""
    analysis, odds = verdict[_ANALYSIS].to_dict(), []
    if pd.notna(verdict["cohort"]) and results.has("arm_responses"):
        odds = _odds(results, analysis)
    if pd.isna(verdict["cohort"]) or odds:
        tests = results.table("survival_tests", test="subtype_within_arms")
        honest = tests[tests["evidence"] != "apparent"]
        if not len(honest):
            return odds
        analysis = honest.loc[honest["cohort"].map(names.index).idxmin(), _ANALYSIS].to_dict()
    return [
        *odds,
        *_effects(results, names, analysis["endpoint"]),
        *_curves(results, analysis),
        *(figure for contrast in _CONTRASTS for figure in _subgroups(results, analysis, contrast)),
    ]


def _odds(results: Results, analysis: dict[str, Any]) -> list[Figure]:
    """A binary endpoint's odds ratios: in all patients, within each group, and in subgroups."""
    own = {name: analysis[name] for name in ("cohort", "endpoint")}
    found = results.table("arm_responses", is_control=False, **own)
    rows: list[dict[str, Any]] = []
    for row in found.sort_values("arm", kind="stable").to_dict("records"):
        is_group = pd.notna(row["subtype"]) and row["evidence"] == analysis["evidence"]
        if is_group or row["population"] == "itt":
            limits = {end: row[f"odds_ratio_{end}"] for end in ("lower", "upper")}
            label = f"in {row['subtype']}" if is_group else row["arm"]
            colour = results.colours.get(row["subtype"]) if is_group else None
            rows.append({"label": label, "hr": row["odds_ratio"], "colour": colour} | limits)
    subgroups = results.table("subgroup_responses", **own)
    for variable, part in subgroups.groupby("variable", sort=False) if rows else ():
        if len(rows) + len(part) <= _MOST_ROWS:
            note = f"interaction {words.p_text(part['p_value'].iloc[0])}"
            rows.append({"label": variable, "is_heading": True, "note": note})
            labels = part["subgroup"] + (
                ": " + part["level"] if part["level"].nunique() > 1 else ""
            )
            rows += part.assign(label=labels, hr=part["odds_ratio"]).to_dict("records")
    caption = (
        f"Treatment against control for {words.endpoint(own['endpoint'])} in {own['cohort']}; "
        "above 1 means more responders. Compare groups by the interaction test."
    )
    return _forest("treatment_odds", caption, rows, "Odds ratio")


def _effects(results: Results, names: list[str], endpoint: str) -> list[Figure]:
    """Each trial's arms against control: in all patients, and then within each group."""
    ratios = results.table("hazard_ratios", endpoint=endpoint)
    ratios = ratios[
        ratios["model"].isin(["treatment", "treatment_in_subtype"])
        & (ratios["evidence"] != "apparent")
    ]
    tests = results.table("survival_tests", test="interaction", endpoint=endpoint)
    rows: list[dict[str, Any]] = []
    for name in names:
        own, test = ratios[ratios["cohort"] == name], tests[tests["cohort"] == name].head(1)
        test = test[test["evidence"] != "apparent"]
        if not len(own) or len(rows) > _MOST_ROWS:
            continue
        note = "".join(f"interaction {words.p_text(p_value)}" for p_value in test["p_value"])
        rows.append({"label": _marked(results, name, endpoint), "is_heading": True, "note": note})
        for row in own.sort_values(["variable", "level"], na_position="first").to_dict("records"):
            label = row["variable"] if pd.isna(row["level"]) else f"in {row['level']}"
            label += ", held out" * (row["evidence"] == "cross_validated")
            note = words.count(row["patients"], "patient")
            rows.append(row | {"label": label, "note": note, "colour": _colour(results, row)})
    caption = (
        f"Treatment against control for {words.endpoint(endpoint)}; below 1 favours treatment. "
        "Compare groups by the interaction test, not by whether each interval holds 1."
    )
    return _forest("treatment_effects", caption, rows)


def _curves(results: Results, analysis: dict[str, Any]) -> Iterator[Figure]:
    """All patients, and then the groups, a page of them to a figure."""
    own = {name: analysis[name] for name in ("cohort", "endpoint")}
    curves = results.table("treatment_incidence", **own)
    bands = "with 95% bands: cumulative incidence, with any trials taken together."
    if not len(curves):
        curves = results.table("treatment_curves", **own)
        bands = "with 95% bands; for one mix of any trials."
    curves["population"] = curves.get("population", "evaluable")  # 0.1.0 had no other
    colours = results.colours_of(sorted(curves["arm"].unique()))
    trial, (width, height) = _marked(results, *own.values()), curves_size(len(colours))

    def figure(name: str, caption: str, rows: pd.DataFrame, titles: dict[str, str]) -> Figure:
        rows = rows[rows["subtype"].isin(list(titles))].drop(columns=[*_ANALYSIS, "population"])
        data = {"curves": rows, "colours": colours, "titles": titles, "endpoint": own["endpoint"]}
        return Figure(name, caption, draw_arms, data, (width, (height - 0.6) * len(titles)))

    if len(everyone := curves[curves["population"] == "itt"]):
        caption = f"Each arm in all patients, with a group or without, {bands}"
        yield figure("arm_curves", caption, everyone.assign(subtype=""), {"": trial})
    curves = curves[curves["evidence"] == analysis["evidence"]]
    shown = [group for group in results.groups if group in set(curves["subtype"].dropna())]
    caption = f"Each arm within each group, {bands} {words.evidence_text(analysis['evidence'])}"
    for page, first in enumerate(range(0, len(shown), _PANELS), 1):
        titles = {g: f"{trial}: {results.noun} {g}" for g in shown[first : first + _PANELS]}
        yield figure("treatment_curves" + f"_{page}" * (page > 1), caption, curves, titles)


def _subgroups(results: Results, analysis: dict[str, Any], contrast: str) -> list[Figure]:
    chosen = {name: analysis[name] for name in _ANALYSIS[: 2 if contrast == "treatment" else 3]}
    effects = results.table("subgroup_effects", contrast=contrast, **chosen)
    if not effects["variable"].count():
        return []
    pairs = effects["level"] + " vs " + effects["reference"]
    rows: list[dict[str, Any]] = []
    for variable, own in effects.groupby(effects["variable"].fillna(""), sort=False):
        if len(rows) + len(own) > _MOST_ROWS:
            continue
        if variable:
            note = f"interaction {words.p_text(own['p_value'].iloc[0])}"
            rows.append({"label": variable, "is_heading": True, "note": note})
        for row in own.to_dict("records"):
            label = row["subgroup"] if variable else "All"
            label += f": {row['level']}" * (pairs.nunique() > 1)
            note = f"{row['events']:,} / {row['patients']:,}"
            rows.append(row | {"label": label, "note": note, "colour": _colour(results, row)})
    trial = _marked(results, analysis["cohort"], analysis["endpoint"])
    caption = (
        f"{_CONTRASTS[contrast]} ({words.join(pairs.unique())}; {analysis['endpoint']} in "
        f"{trial}), with events / patients. These tests are "
        "exploratory; the table below has every subgroup, and adjusts them."
    )
    return _forest(f"subgroups_{contrast}", caption, rows)


def _marked(results: Results, name: str, endpoint: str) -> str:
    """An analysis's name, with a warning if its arms cannot be trusted to be alike."""
    if results.table("trial_tests", cohort=name, endpoint=endpoint)["is_randomised"].all():
        return name
    return f"{words.shorten(name, 20)}, not randomised"


def _colour(results: Results, row: dict[str, Any]) -> str | None:
    return results.colours.get(row["level"]) if pd.notna(row["level"]) else None


def _forest(
    name: str, caption: str, rows: list[dict[str, Any]], axis: str = "Hazard ratio"
) -> list[Figure]:
    if not rows:
        return []
    columns = ["label", "is_heading", "note", "colour", "hr", "lower", "upper"]
    data = {"rows": pd.DataFrame(rows, columns=columns), "axis_name": axis}
    return [Figure(name, caption, draw_forest, data, forest_size(len(rows)))]
