"""The reference subjects, their gene network, and how the cases depart from it."""

import re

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
from subtype_assets.report.figures.neighbourhoods import draw_neighbourhoods
from subtype_assets.report.figures.quartiles import draw_quartiles, quartiles_size
from subtype_assets.report.figures.scatter import Cloud, draw_clouds
from subtype_assets.report.results import Results

WITHHELD = "(not shown: it may name a subject)"

_MOST_NEIGHBOURS = 10
_MOST_GENES = 12
_QUOTED = re.compile("'(?:[^']|'')*'")
_MAY_NAME = re.compile(r"\b(patient|sample)\b|\d{4}|--|/\*|\$", re.IGNORECASE)

_CITATIONS = [
    "Buschur KL, Chikina M, Benos PV (2020). Causal network perturbations for instance-specific "
    "analysis of single cell and disease samples. Bioinformatics 36:2515-2521.",
    "Ramsey J, Glymour M, Sanchez-Romero R, Glymour C (2017). A million variables and more: the "
    "Fast Greedy Equivalence Search algorithm for learning high-dimensional graphical causal "
    "models, with an application to functional magnetic resonance images. Int J Data Sci Anal "
    "3:121-129.",
    "van der Maaten L, Hinton G (2008). Visualizing data using t-SNE. J Mach Learn Res "
    "9:2579-2605.",
]


def section(results: Results) -> Section | None:
    if not results.has("network_drivers"):
        return None
    drivers = results.table("network_drivers").groupby("component")
    return Section(
        "Network",
        [
            _description(results),
            _flow(results),
            _picture(results),
            *_distributions(results),
            Tabs({f"PC{number}": _component(results, rows) for number, rows in drivers}),
        ],
        _methods(results),
        _CITATIONS,
    )


def shown_condition(condition: str) -> str:
    """A condition's text, unless it has an id column, a comment, or a value that could be an id."""
    has_code = any(re.search(r"\d", text) for text in _QUOTED.findall(condition))
    return WITHHELD if has_code or _MAY_NAME.search(condition) else condition


def _description(results: Results) -> str:
    network = results.summary("network")
    text = (
        f"The network of the {network['references']:,} reference subjects has "
        f"{words.count(network['edges'], 'edge')} among {network['genes']:,} genes. Each is "
        f"predicted from its Markov blanket, whose median size is {network['median_blanket']:g}."
    )
    if network["unconnected"]:
        text += (
            f" For {words.count(network['unconnected'], 'gene')} without an edge, the feature is "
            "only the distance from the references' mean."
        )
    return text


def _flow(results: Results) -> Listing:
    conditions = [shown_condition(condition) for condition in results.settings["reference"]]
    return listing(
        "The `reference` conditions, applied in turn to the samples of the discovery cohorts.",
        results.table("reference_flow").assign(text=conditions),
        {
            "condition": "Step",
            "text": "Condition",
            "removed": "Removed: not met",
            "unknown": "Removed: value missing",
            "remaining": "Left",
        },
    )


def _picture(results: Results) -> Figure:
    points = results.table("tsne").merge(results.table("labels"))
    points = points.rename(columns={"subtype": "group"})[["x", "y", "group"]]
    summary = results.summary("network_drivers")
    who = "The patients"
    if summary["drawn"] < summary["patients"]:
        who = f"A random {summary['drawn']:,} of the {summary['patients']:,} patients"
    return Figure(
        "tsne",
        f"{who} by t-SNE of {words.count(summary['components'], 'principal component')} of the "
        "perturbation features. t-SNE can draw islands where the data have none: the verdict says "
        "whether there are gaps.",
        draw_clouds,
        {
            "clouds": [Cloud(f"By {results.noun}", points, results.colours)],
            "axis_names": ("t-SNE 1", "t-SNE 2"),
        },
        (4.2, 3.8 + 0.08 * len(results.groups)),
    )


def _distributions(results: Results) -> list[Block]:
    drivers, sizes = results.table("network_drivers"), results.table("perturbations")
    if "lower_quartile" not in sizes:  # results of 0.1.0
        return []
    turns = drivers.assign(turn=drivers.groupby("component").cumcount())
    genes = turns.sort_values(["turn", "component"])[["gene"]].drop_duplicates().head(_MOST_GENES)
    rows = genes.merge(sizes).rename(columns={"gene": "name", "perturbation": "median"})
    caption = (
        f"How far the genes with the largest loadings depart from their predictions, by "
        f"{results.noun}: median and quartiles. 1 is the references' median."
    )
    data = {"rows": rows.assign(is_marked=True), "colours": results.colours}
    data["axis_name"] = "Departure from the network"
    size = quartiles_size(len(genes), len(results.groups))
    return [Figure("perturbations", caption, draw_quartiles, data, size)]


def _component(results: Results, drivers: pd.DataFrame) -> list[Block]:
    number, share = drivers["component"].iloc[0], drivers["variance_share"].iloc[0]
    genes, edges = list(drivers["gene"]), results.table("network_edges")
    blankets = [_blanket(results, gene) for gene in genes]
    circle = []
    for gene, blanket in zip(genes, blankets, strict=True):
        near = blanket[:_MOST_NEIGHBOURS]
        circle += [*near[::2], gene, *near[1::2]]
    edges = edges[edges["gene"].isin(circle) & edges["other"].isin(circle)]
    caption = (
        f"The genes with the largest loadings on PC{number} ({share:.1%} of variance), in bold, "
        "with the genes that predict them. An arrow is a direction that the model settles, and no "
        "evidence of regulation."
    )
    if max(map(len, blankets)) > _MOST_NEIGHBOURS:
        caption += f" At most {_MOST_NEIGHBOURS} neighbours of each are drawn."
    data = {
        "genes": list(dict.fromkeys(circle)),
        "drivers": genes,
        "edges": list(edges.itertuples(index=False, name=None)),
    }
    sizes = results.table("perturbations").pivot(
        index="gene", columns="subtype", values="perturbation"
    )
    table = drivers[["gene", "loading"]].join(sizes.add_prefix("In "), on="gene")
    return [
        Figure(f"network_pc{number}", caption, draw_neighbourhoods, data, (4.6, 4.6)),
        Listing(
            "Each gene's median departure from its prediction, by group. 1 is what the "
            "references' errors lead one to expect.",
            table.rename(columns={"gene": "Gene", "loading": "Loading"}),
        ),
    ]


def _blanket(results: Results, gene: str) -> list[str]:
    """The gene's Markov blanket, those that it has an edge with first."""
    edges = results.table("network_edges")
    joined = {
        *edges.loc[edges["gene"] == gene, "other"],
        *edges.loc[edges["other"] == gene, "gene"],
    }
    members = results.table("network_neighbours", gene=gene)["neighbour"]
    return sorted(members, key=lambda member: member not in joined)


def _methods(results: Results) -> list[str]:
    network, settings = results.summary("network"), results.settings["network"]
    feature = "squared residual"
    if settings["feature"] == "cube_root":
        feature = f"cube root of the {feature}"
    return [
        f"A network of the {network['genes']:,} most variable genes was learned on "
        f"{network['references']:,} reference subjects by fast greedy equivalence search (Ramsey "
        f"2017), with a penalty discount of {settings['penalty']:g}. Each gene was regressed on "
        f"its Markov blanket in those subjects, and a case's feature is the {feature} (after "
        "Buschur 2020), scaled by the references' leave-one-out error. t-SNE (van der Maaten and "
        "Hinton 2008) was used for display only."
    ]
