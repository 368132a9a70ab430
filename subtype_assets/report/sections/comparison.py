"""Every learner and ensemble side by side, and the C-index of the groups."""

import pandas as pd

from subtype_assets.methods.registry import ENSEMBLES
from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Section, alternatives, listing
from subtype_assets.report.comparison import compare_methods, method_rows
from subtype_assets.report.figures.methods import curve_grid_size, draw_curve_grid
from subtype_assets.report.results import Results

EXPLORATORY = (
    "The p-values are exploratory and unadjusted, and 0.0001 is the least that a permutation "
    "test can give. Choosing a method by its p-value makes that p-value meaningless."
)
_INDICES = {
    "silhouette": "Silhouette",
    "davies_bouldin": "Davies-Bouldin",
    "calinski_harabasz": "Calinski-Harabasz",
}
_MOST_CURVES = 24


def section(results: Results) -> Section | None:
    if "comparison" not in results.artefacts:
        return None
    table, found = compare_methods(results), Section("Methods compared")
    known = [name.removeprefix("ari_") for name in table if name.startswith("ari_")]
    caption = (
        f"Each ensemble, and each learner's first run, at k = {results.summary('comparison')['k']}"
        ". ARI is 1 for the same partition and 0 for chance. `subtype compare` adds the times."
    )
    text = [_against_learners(results, table, name) for name in known]
    if "exploratory_p" in table:
        text.append(EXPLORATORY)
    if len(results.settings["learners"]) > 1:
        text.append(_not_run(results, table, found))
    if any(text):
        found.blocks.append(" ".join(filter(None, text)))
    table["role"] = table["kind"].mask(table["is_used"], "ensemble (used)")
    headings = {"method": "Method", "role": "Kind"}
    found.blocks += method_blocks(results, table, "methods", caption, headings, "the consensus")
    _add_concordance(results, found)
    return found


def method_blocks(
    results: Results,
    table: pd.DataFrame,
    name: str,
    caption: str,
    headings: dict[str, str],
    against: str,
) -> list[Block]:
    """Rows of `compare_methods` as a table that starts with `headings`, and any curves."""
    chosen = list(table["kind"].unique()), table["cohort"][0] if "cohort" in table else "discovery"
    headings = headings | {"patients": "Patients", "clusters": "Clusters", "smallest": "Smallest"}
    headings["consensus_ari"] = f"ARI with {against}"
    headings |= {c: f"ARI with {c.removeprefix('ari_')}" for c in table if c.startswith("ari_")}
    headings |= {c: text for c, text in _INDICES.items() if c in table and table[c].count()}
    tests, figures = method_rows(results, "method_survival", *chosen), {}
    curves = method_rows(results, "method_curves", *chosen)
    for endpoint, own in tests.groupby("endpoint", sort=False) if len(tests) else ():
        for column, text in {"exploratory_p": "Exploratory p", "c_index": "C-index"}.items():
            if own[column].count():
                table = table.assign(**{f"{column}/{endpoint}": own[column].to_numpy(float)})
                headings[f"{column}/{endpoint}"] = f"{text} ({endpoint})"
        if len(curves):
            figures[words.endpoint(endpoint)] = _curves(name, endpoint, curves, own)
    if "davies_bouldin" in headings:
        caption += " Of the three indices, only Davies and Bouldin's is better when lower."
    return [listing(caption, table.round(4), headings, name), *alternatives(figures)]


def _curves(name: str, endpoint: str, curves: pd.DataFrame, tests: pd.DataFrame) -> list[Block]:
    curves = curves.loc[curves["endpoint"] == endpoint]
    if not len(curves):
        return []
    drawn = tests.head(_MOST_CURVES)
    notes = dict(
        zip(drawn["method"], map(words.permuted_p_text, drawn["exploratory_p"]), strict=True)
    )
    caption = (
        f"{words.capital(words.endpoint(endpoint))} by each method's clusters, with exploratory "
        "log-rank tests. A colour is a cluster's rank by size, and means no subtype."
    )
    caption += f" These are the first {_MOST_CURVES}." * (len(tests) > _MOST_CURVES)
    steps = curves[["method", "cluster", "time_days", "survival"]]
    data = {"curves": steps, "notes": notes, "endpoint": endpoint}
    size = curve_grid_size(len(notes))
    return [Figure(words.file_name(name, "curves", endpoint), caption, draw_curve_grid, data, size)]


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
