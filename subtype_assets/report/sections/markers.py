"""The features that mark each group, in every view."""

from typing import Any

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Section, Tabs, listing, pooled
from subtype_assets.report.figures.heat_maps import draw_heat_map, heat_map_size
from subtype_assets.report.findings.profiles import raised_features
from subtype_assets.report.results import KEY, Results
from subtype_assets.report.sections.across_cohorts import features_by_cohort
from subtype_assets.report.sections.pairwise import pairwise_heat_maps

_ROWS_DRAWN = 48
_ROWS_LISTED = 160

_TESTS = {
    "moderated_t": "the moderated t (Smyth 2004)",
    "voom": "voom on raw counts (Law 2014)",
    "exact": "the negative binomial exact test on raw counts (Robinson and Smyth 2008)",
    "fisher": "Fisher's exact test",
}
_CITATIONS = {
    "moderated_t": "Smyth GK (2004). Linear models and empirical Bayes methods for assessing "
    "differential expression in microarray experiments. Stat Appl Genet Mol Biol 3:Article 3.",
    "voom": "Law CW et al. (2014). voom: precision weights unlock linear model analysis tools for "
    "RNA-seq read counts. Genome Biol 15:R29.",
    "exact": "Robinson MD, Smyth GK (2008). Small-sample estimation of negative binomial "
    "dispersion, with applications to SAGE data. Biostatistics 9:321-332.",
}


def section(results: Results) -> Section | None:
    if not results.has("markers"):
        return None
    markers = results.table("markers").sort_values(["subtype", "rank"], kind="stable")
    views = {view: results.summary(f"markers/{view}") for view in sorted(set(markers["view"]))}
    raised = raised_features(results)
    profiles = results.settings["profiles"]
    text = (
        "Markers describe the groups and do not test them: any cut through the data, even through "
        "noise, has features that differ across it. Read the effect sizes, not the p-values."
    )
    if not profiles["pairwise"] and len(results.groups) > 2:
        text += " Add `profiles: {pairwise: true}` to the study to compare every two groups."
    adjustment = _adjustment(results)
    text += f" {adjustment}" if adjustment else ""
    panels = {view: _listings(results, view, markers[markers["view"] == view]) for view in views}
    listed = [Tabs(panels)] if len(panels) > 1 else next(iter(panels.values()))
    return Section(
        "Markers",
        [
            text,
            *_heat_map(results, raised),
            *pairwise_heat_maps(results),
            *features_by_cohort(results),
            *listed,
        ],
        [_method(views, profiles["pairwise"]), *filter(None, [adjustment])],
        [_CITATIONS[s["test"]] for s in views.values() if s["test"] in _CITATIONS],
        {
            f"The {summary['asked_test']} test of {view}": "It cannot adjust for anything, so "
            "voom is shown instead."
            if summary["test"] == "voom"
            else "The view was corrected for batch, which raw counts cannot be. The moderated t of "
            "the corrected values is shown instead. Add `batch` to `adjust_for` to test the counts."
            for view, summary in views.items()
            if summary["asked_test"] not in (None, summary["test"])
        },
    )


def _adjustment(results: Results) -> str:
    if not (summary := results.summary("adjust_for")):
        return ""
    who = f", in the {summary['patients']:,} patients with no missing value"
    return (
        f"The tests of features were adjusted for {words.join(summary['terms'])} by linear "
        f"models{who if summary['left_out'] else ''}."
    )


def by_group(results: Results, wide: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Rows indexed by cohort and patient, as nameless columns in order of group; and the sizes."""
    groups = results.table("labels").set_index(KEY)["subtype"].reindex(wide.index)
    order = groups.dropna().map(results.groups.index).sort_values(kind="stable").index
    sizes = groups[order].value_counts(sort=False).to_dict()
    return wide.loc[order].reset_index(drop=True).T, {"sizes": sizes, "colours": results.colours}


def titled(results: Results, wide: pd.DataFrame) -> pd.DataFrame:
    """Columns of (view, feature), with a questionnaire's codes spelled out."""
    for view in wide.columns.unique(0):
        features = wide[view].columns
        titles = dict(zip(features, results.titles(view, features), strict=True))
        columns = [(v, titles[feature] if v == view else feature) for v, feature in wide]
        wide = wide.set_axis(pd.MultiIndex.from_tuples(columns), axis=1)
    return wide


def _heat_map(results: Results, raised: pd.DataFrame) -> list[Figure]:
    if not results.has("heat_map"):
        return []
    cells = results.table("heat_map")
    z = cells.astype({"z": float}).pivot(index=KEY, columns=["view", "feature"], values="z")
    drawn = raised.merge(cells[["view", "feature"]].drop_duplicates())
    most = max(1, _ROWS_DRAWN // (drawn["view"].nunique() * len(results.groups)))
    drawn = drawn.groupby(["view", "subtype"]).head(most)
    drawn = drawn.assign(place=drawn["subtype"].map(results.groups.index))
    drawn = drawn.sort_values(["view", "place"], kind="stable")
    rows = pd.MultiIndex.from_frame(drawn[["view", "feature"]])
    z, groups = by_group(results, titled(results, z[rows]))
    everyone = len(results.table("labels"))
    who = f"{z.shape[1]} of the {everyone:,} patients, the same share of each group"
    caption = (
        "The most raised of the features that are highest in each group, as Z-scores, in "
        f"{who if z.shape[1] < everyone else f'all {everyone} patients'}."
    )
    caption += " Grey is not measured." if z.isna().any(axis=None) else ""
    figure = Figure("markers", caption, draw_heat_map, {"z": z, **groups}, heat_map_size(len(z)))
    return [pooled(figure, "z")]


def _listings(results: Results, view: str, markers: pd.DataFrame) -> list[Block]:
    summary = results.summary(f"markers/{view}")
    counts = results.table("marker_counts", view=view).sort_values(["subtype", "other"])
    against_rest = markers[markers["other"].isna()]
    most = max(1, _ROWS_LISTED // (2 * len(results.groups)))
    leading = against_rest[against_rest["rank"] <= most]
    leading = leading.assign(feature=results.titles(view, leading["feature"]))
    return [
        listing(
            f'Numbers of markers in the view "{view}". They have FDR < 0.05 and an effect of at '
            f"least {summary['least_effect']:g} ({summary['unit']}).",
            counts.fillna({"other": "the rest"}),
            {"subtype": "Group", "other": "Against", "tested": "Tested"}
            | {"up": "Higher", "down": "Lower"},
        ),
        listing(
            f'The largest effects in the view "{view}", each group against the rest. The SQL view '
            "`markers` has more.",
            leading.sort_values(["subtype", "effect"], ascending=[True, False]),
            {"feature": "Feature", "subtype": "Group", "effect": summary["unit"].capitalize()}
            | {"fdr": "FDR (descriptive)"},
        ),
    ]


def _method(views: dict[str, dict[str, Any]], pairwise: bool) -> str:
    tests = [
        f"{name} for {words.join(used)}"
        for test, name in _TESTS.items()
        if (used := [view for view, summary in views.items() if summary["test"] == test])
    ]
    return (
        f"Each group was compared with the rest{' and with each other group' if pairwise else ''} "
        f"by {words.join(tests)}, and features were ranked by effect size."
    )
