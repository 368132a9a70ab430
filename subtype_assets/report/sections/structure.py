"""The verdict, the map of the patients, and the choice of k."""

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import (
    Block,
    Figure,
    Listing,
    Section,
    Tabs,
    listing,
)
from subtype_assets.report.figures.scatter import Cloud, clouds_size, draw_clouds
from subtype_assets.report.results import KEY, Results

_INDICES = {
    "k": "k",
    "is_chosen": "Chosen",
    "smallest": "Smallest group",
    "separation": "Separation",
    "silhouette": "Silhouette ↑",
    "gap": "Gap ↑",
    "pac": "PAC ↓",
    "eigengap": "Eigengap ↑",
    "calinski_harabasz": "Calinski-Harabasz ↑",
    "davies_bouldin": "Davies-Bouldin ↓",
}


def section(results: Results) -> Section | None:
    if not results.has("k_indices"):
        return None
    verdict = results.table("structure").iloc[0]
    sizes = results.table("subtypes").merge(results.table("stability"), how="left")
    return Section(
        results.nouns.capitalize(),
        [
            patient_map(results),
            _tests(verdict),
            listing(
                "Each group's size and stability. A bootstrap Jaccard above 0.75 is stable, but a "
                "cut through a continuum can be stable too.",
                sizes.sort_values("subtype"),
                {
                    "subtype": "Group",
                    "patients": "Patients",
                    "jaccard": "Bootstrap Jaccard",
                    "dissolved": "Dissolved in",
                    "silhouette": "Silhouette",
                },
            ),
            listing(
                "Which borders are gaps in the data. The p-values are adjusted for all pairs.",
                results.table("borders"),
                {"subtype": "Group", "other": "Other", "is_gap": "Gap", "p_value": "p"},
            ),
            *_choice(results, *component_points(results)),
        ],
        [
            "The verdict rests on a held-out gap test: directions were found in some patients and "
            "Hartigan's dip (Hartigan and Hartigan 1985) was measured in the others. Stability is "
            "the mean Jaccard overlap in 100 bootstrap resamples (Hennig 2007)."
        ],
        [
            "Hartigan JA, Hartigan PM (1985). The dip test of unimodality. Ann Stat 13:70-84.",
            "Hennig C (2007). Cluster-wise assessment of cluster stability. Comput Stat Data Anal "
            "52:258-271.",
        ],
    )


def _tests(verdict: pd.Series) -> str:
    text = (
        f"The held-out gap test on {verdict['patients']:,} patients gives "
        f"{words.p_text(verdict['p_value'])}. Beside it, a test against one Gaussian cloud gives a "
        f"cluster index of {words.number(verdict['gaussian_statistic'])} "
        f"({words.p_text(verdict['gaussian_p_value'], 0.011)}); skew alone can pass that test, so "
        "it "
        "does not decide the verdict."
    )
    if pd.notna(verdict["batch_association"]):
        factor, association = verdict["batch_factor"], verdict["batch_association"]
        text += f" Cramér's V between the groups and {factor} is {association:.2f}."
    return text


def component_points(results: Results) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The patients' x and y, and the names of the two axes."""
    points = results.table("components").rename(columns={"pc1": "x", "pc2": "y"})
    summary = next(a.summary for a in results.artefacts.values() if "pc1_share" in a.summary)
    return points, tuple(f"PC{n} ({summary[f'pc{n}_share']:.0%} of variance)" for n in (1, 2))


def patient_map(results: Results) -> Figure:
    points, axis_names = component_points(results)
    named = points.merge(results.table("labels"), on=KEY).rename(columns={"subtype": "group"})
    clouds = [Cloud(f"By {results.noun}", named[["x", "y", "group"]], results.colours)]
    if guide := results.settings["guide"]:
        levels = points.merge(results.part("guide", "columns"), on=KEY).iloc[:, -1]
        group = levels.map(words.number, na_action="ignore")
        colours = results.colours_of(sorted(group.dropna().unique())[:8])
        clouds.insert(0, Cloud(f"By {guide}", points[["x", "y"]].assign(group=group), colours))
    return Figure(
        "components",
        "Patients on the first two principal components of the features that were clustered.",
        draw_clouds,
        {"clouds": clouds, "axis_names": axis_names},
        clouds_size(clouds),
        is_key=True,
    )


def _choice(results: Results, points: pd.DataFrame, axis_names: tuple[str, ...]) -> list[Block]:
    indices = results.table("k_indices")
    headings = _INDICES
    if results.has("prediction_index"):
        indices = indices.merge(results.table("prediction_index"), how="left", on="k")
        headings = headings | {"cpi": "Prediction index ↑"}
    rule = (
        "The indices at each k; arrows show which way is better. The default rule takes the "
        "largest k whose clusters all lie 4 standard deviations apart (separation), or else the "
        "best silhouette. It never sees an outcome."
    )
    blocks: list[Block] = [listing(rule, indices, headings)]
    if len(indices) > 1:
        chosen = indices.loc[indices["is_chosen"], "k"].iloc[0]
        panels = {f"k = {k}": _at_k(results, k, points, axis_names) for k in indices["k"]}
        blocks.append(Tabs(panels, f"k = {chosen}"))
    return blocks


def _at_k(
    results: Results, k: int, points: pd.DataFrame, axis_names: tuple[str, ...]
) -> list[Block]:
    at_k = results.table("candidate_labels", k=k).merge(results.table("labels")[[*KEY, "subtype"]])
    at_k["group"] = "Cluster " + at_k["cluster"].astype(str)
    colours = results.colours_of(list(at_k.sort_values("cluster")["group"].unique()))
    if at_k["is_chosen"].all():
        at_k["group"], colours = at_k["subtype"], results.colours
    cloud = Cloud(f"k = {k}", points.merge(at_k, on=KEY)[["x", "y", "group"]], colours)
    data = {"clouds": [cloud], "axis_names": axis_names}
    crossed = pd.crosstab(at_k["group"].rename(f"At k = {k}"), at_k["subtype"]).reset_index()
    return [
        Figure(
            f"components_k{k}",
            f"The consensus at k = {k}.",
            draw_clouds,
            data,
            clouds_size([cloud]),
        ),
        Listing(f"Where its patients are among the chosen {results.nouns}.", crossed),
    ]
