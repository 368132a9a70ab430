"""Every learner and ensemble side by side, and the C-index of the groups."""

import pandas as pd

from subtype_assets.methods.registry import ENSEMBLES
from subtype_assets.report import words
from subtype_assets.report.blocks import Section, listing
from subtype_assets.report.comparison import compare_methods
from subtype_assets.report.results import Results

_HEADINGS = {
    "method": "Method",
    "kind": "Kind",
    "clusters": "Clusters",
    "smallest": "Smallest",
    "consensus_ari": "ARI with the consensus",
    "silhouette": "Silhouette",
}


def section(results: Results) -> Section | None:
    if not results.has("method_comparison"):
        return None
    table, found = compare_methods(results), Section("Methods compared")
    known = [name.removeprefix("ari_") for name in table if name.startswith("ari_")]
    headings = _HEADINGS | {f"ari_{name}": f"ARI with {name}" for name in known}
    caption = (
        f"Each ensemble, and each learner's first run, at k = {results.summary('comparison')['k']}"
        ". ARI is 1 for the same partition and 0 for chance. `subtype compare` adds the times."
    )
    text = [_against_learners(results, table, name) for name in known]
    if results.has("method_survival"):
        endpoint = results.table("method_survival")["endpoint"][0]
        headings |= {"exploratory_p": f"Exploratory p ({endpoint})", "c_index": "C-index"}
        text.append(
            "The permutation log-rank p-values are exploratory and unadjusted, and 0.0001 is the "
            "least they can be. Choosing a method by its p-value makes that p-value meaningless."
        )
    if len(results.settings["learners"]) > 1:
        text.append(_not_run(results, table, found))
    if any(text):
        found.blocks.append(" ".join(filter(None, text)))
    shown = table.assign(kind=table["kind"].mask(table["is_used"], "ensemble (used)"))
    found.blocks.append(listing(caption, shown.round(4), headings))
    _add_concordance(results, found)
    return found


def _against_learners(results: Results, table: pd.DataFrame, variable: str) -> str:
    scores = table[f"ari_{variable}"]
    own, learners = scores[table["is_used"]].iloc[0], scores[table["kind"] == "learner"].dropna()
    if pd.isna(own) or len(learners) < 2:
        return ""
    gain = round(own, 2) - round(learners.median(), 2)
    stands = "above" if gain > 0 else "below" if gain < 0 else "level with"
    text = (
        f"Against {variable}, the study's ensemble has ARI {own:.2f}, {stands} its median learner "
        f"({learners.median():.2f}; the best has {learners.max():.2f})."
    )
    if variable == results.settings["guide"]:
        text += " That is the guide, which may steer a vote, so this is no independent check."
    return text


def _not_run(results: Results, table: pd.DataFrame, found: Section) -> str:
    """Records the ensembles that refused these data, and says how to ask for those left out."""
    left_out = []
    for name in sorted(ENSEMBLES.keys() - set(table.loc[table["kind"] == "ensemble", "method"])):
        if refusal := results.summary(f"ensembles/{name}").get("refusal"):
            found.skipped[f"Comparison with {name}"] = refusal
        else:
            left_out.append(name)
    if not left_out:
        return ""
    return (
        f"To see {words.join(left_out)} too, add "
        f"`profiles: {{ensembles: [{', '.join(ENSEMBLES)}]}}` to the study."
    )


def _add_concordance(results: Results, found: Section) -> None:
    if "concordance" not in results.artefacts:
        return
    table = results.part("concordance", "performance")
    table["interval"] = list(
        map(words.ratio_text, table["estimate"], table["lower"], table["upper"])
    )
    found.blocks.append(
        listing(
            f"How well the {results.nouns} rank outcomes: 0.5 is chance, and 1 is perfect.",
            table,
            {"endpoint": "Endpoint", "interval": "C-index (95% interval)", "patients": "Patients"}
            | {"events": "Events", "evidence": "Evidence"},
        )
    )
    found.methods.append(
        "For Harrell's C-index, groups were ordered by their ratio of observed to expected events "
        "in four fifths of the patients, and pairs were counted within the other fifth, in turn."
    )
