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
    """For the primary analysis or, without one, for the first that is not apparent."""
    analysis = verdict[_ANALYSIS].to_dict()
    if pd.isna(verdict["cohort"]):
        tests = results.table("survival_tests", test="subtype_within_arms")
        honest = tests[tests["evidence"] != "apparent"]
        if not len(honest):
            return []
        analysis = honest.loc[honest["cohort"].map(names.index).idxmin(), _ANALYSIS].to_dict()
    return [
        *_effects(results, names, analysis["endpoint"]),
        *_curves(results, analysis),
        *(figure for contrast in _CONTRASTS for figure in _subgroups(results, analysis, contrast)),
    ]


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
        rows.append({"label": _marked(results, name), "is_heading": True, "note": note})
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
    curves = results.table("treatment_curves", **own)
    curves["population"] = curves.get("population", "evaluable")  # 0.1.0 had no other
    colours = results.colours_of(sorted(curves["arm"].unique()))
    trial, (width, height) = _marked(results, analysis["cohort"]), curves_size(len(colours))

    def figure(name: str, caption: str, rows: pd.DataFrame, titles: dict[str, str]) -> Figure:
        rows = rows[rows["subtype"].isin(list(titles))].drop(columns=[*_ANALYSIS, "population"])
        data = {"curves": rows, "colours": colours, "titles": titles, "endpoint": own["endpoint"]}
        return Figure(name, caption, draw_arms, data, (width, (height - 0.6) * len(titles)))

    bands = "with 95% bands; for one mix of any trials."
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
    caption = (
        f"{_CONTRASTS[contrast]} ({words.join(pairs.unique())}; {analysis['endpoint']} in "
        f"{_marked(results, analysis['cohort'])}), with events / patients. These tests are "
        "exploratory; the table below has every subgroup, and adjusts them."
    )
    return _forest(f"subgroups_{contrast}", caption, rows)


def _marked(results: Results, name: str) -> str:
    """An analysis's name, with a warning if its arms cannot be trusted to be alike."""
    if results.table("trial_tests", cohort=name)["is_randomised"].all():
        return name
    return f"{words.shorten(name, 20)}, not randomised"


def _colour(results: Results, row: dict[str, Any]) -> str | None:
    return results.colours.get(row["level"]) if pd.notna(row["level"]) else None


def _forest(name: str, caption: str, rows: list[dict[str, Any]]) -> list[Figure]:
    if not rows:
        return []
    columns = ["label", "is_heading", "note", "colour", "hr", "lower", "upper"]
    data = {"rows": pd.DataFrame(rows, columns=columns), "axis_name": "Hazard ratio"}
    return [Figure(name, caption, draw_forest, data, forest_size(len(rows)))]
