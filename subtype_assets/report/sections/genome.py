"""The oncoprint, mutation burden, and the fraction of the genome altered."""

import pandas as pd

from subtype_assets.report.blocks import Figure, Section, listing, pooled
from subtype_assets.report.figures.heat_maps import draw_oncoprint, heat_map_size
from subtype_assets.report.findings.profiles import BURDENS
from subtype_assets.report.results import KEY, Results
from subtype_assets.report.sections.markers import by_group


def section(results: Results) -> Section | None:
    if "genome" not in results.artefacts:
        return None
    summary, found = results.summary("genome"), Section("Genome")
    if summary["copy_number_is_centred"] is False:
        found.skipped[BURDENS["fraction_altered"]] = (
            "It needs log2 ratios or GISTIC calls, in which 0 is normal. The copy-number view has "
            "no negative value."
        )
    if results.has("oncoprint"):
        found.blocks.append(_oncoprint(results))
    if not results.has("burden_tests"):
        return found
    tests = results.table("burden_tests").sort_values(["measure", "subtype"])
    found.methods = _methods(set(tests["measure"]), summary["megabases"])
    tests["measure"] = tests["measure"].map(BURDENS)
    headings = {"measure": "Measure", "subtype": "Group", "patients": "Patients"}
    headings |= {"lower_quartile": "Lower quartile", "median": "Median"}
    headings |= {"upper_quartile": "Upper quartile", "z": "Z", "fdr": "FDR"}
    caption = "Each group against the rest, by the rank-sum test, in the patients measured."
    found.blocks.append(listing(caption, tests, headings))
    return found


def _oncoprint(results: Results) -> Figure:
    burden, calls = results.table("burden"), results.table("oncoprint")
    sequenced = pd.MultiIndex.from_frame(burden.loc[burden["measure"] != "fraction_altered", KEY])
    genes = calls["gene"].value_counts().index
    mutated = calls.value_counts([*KEY, "gene"]).unstack().reindex(sequenced)[genes].notna()
    mutated, groups = by_group(results, mutated.sort_values(list(genes), ascending=False))
    figure = Figure(
        "oncoprint",
        f"Non-silent mutations in {len(sequenced):,} sequenced patients, for the {len(genes)} "
        "genes that differ most between groups, with the share of all patients who carry one.",
        draw_oncoprint,
        {"mutated": mutated, **groups},
        heat_map_size(len(genes) + 4),
    )
    return pooled(figure, "mutated")


def _methods(measures: set[str], megabases: float | None) -> list[str]:
    sentences = []
    if measures - {"fraction_altered"}:
        over = f", over {megabases:g} megabases" if megabases else ""
        sentences.append(
            f"Mutation burden counts each gene once for each class of non-silent mutation{over}."
        )
    if "fraction_altered" in measures:
        sentences.append(
            "The fraction of the genome altered is the share of a patient's measured copy-number "
            "features that lie beyond ±0.2."
        )
    return sentences
