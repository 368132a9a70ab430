"""The study again with one thing changed: views, learners, seeds, settings or the cohort."""

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Section, alternatives
from subtype_assets.report.comparison import compare_methods
from subtype_assets.report.figures.methods import agreement_size, draw_agreement
from subtype_assets.report.results import Results
from subtype_assets.report.sections.comparison import EXPLORATORY, method_blocks

_CHANGES = {
    "views": "with some of the views",
    "learners": "with some of the learners",
    "seeds": "with other seeds",
    "settings": "with one setting changed at a time",
    "columns": "by k-means on clinical columns alone",
    "cohort": "afresh in each validation cohort, on the features that the classifier reads",
}


def section(results: Results) -> Section | None:
    made = results.under("reruns")
    if not made:
        return None
    found, panels = Section("Reruns"), {}
    for name in sorted(made, key=lambda name: list(_CHANGES).index(name.partition("/")[0])):
        kind, _, cohort = name.partition("/")
        panels[f"In {cohort}" if cohort else kind.capitalize()] = _blocks(results, kind, cohort)
        for method, why in results.summary(f"reruns/{name}")["refusals"].items():
            found.skipped[f"Rerun{f' in {cohort}' if cohort else ''}: {method}"] = why
    changes = [text for kind, text in _CHANGES.items() if any(n.startswith(kind) for n in made)]
    found.methods.append(
        f"The groups were sought again {'; '.join(changes)}. Partitions were compared by the "
        "adjusted Rand index."
    )
    text = (
        "Each rerun changes one thing and chooses k as the study does; rows of k-means use the "
        "study's k. None of them alters the study's groups."
    )
    text += f" {EXPLORATORY}" * results.has("method_survival")
    blocks = alternatives(panels)
    found.blocks = [text, *blocks] if blocks else []
    return found


def _blocks(results: Results, kind: str, cohort: str) -> list[Block]:
    table = compare_methods(results, [kind], cohort or "discovery")
    if not len(table):
        return []
    name = words.file_name("reruns", cohort or kind)
    against = "the classifier's calls" if cohort else f"the study's {results.nouns}"
    columns = {c: f"With {c.removeprefix('ari_')}" for c in table if c.startswith("ari_")}
    columns = {"consensus_ari": f"With {against}"} | columns
    labels = table["method"] + " (k = " + table["clusters"].astype(str) + ")"
    scores = table.set_index(labels)[list(columns)].rename(columns=columns).astype(float)
    what = f"Groups found afresh in {cohort}" if cohort else f"Groups found {_CHANGES[kind]}"
    caption = f"{what}, against {against}: 1 is the same partition, and 0 is chance."
    figure = Figure(name, caption, draw_agreement, {"scores": scores}, agreement_size(len(table)))
    listed = method_blocks(results, table, name, f"{what}.", {"method": "Rerun"}, against)
    return [figure, *listed] if len(table) > 1 else listed
