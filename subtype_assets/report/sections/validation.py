"""The classifier, and whether the subtypes and their survival recur in other cohorts."""

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Section, listing
from subtype_assets.report.findings.elsewhere import leading_traits
from subtype_assets.report.results import Results
from subtype_assets.report.sections.replication import replication

_RULES = {
    "euclidean": "the nearest centroid by Euclidean distance",
    "pearson": "the nearest centroid by Pearson correlation",
    "template": "the nearest template (Hoshida 2010)",
    "rank": "naive Bayes on the order of feature pairs (Paquet and Hallett 2015)",
    "discriminant": "a linear discriminant with a shared covariance of factors and noise",
}
_CITATIONS = {
    "Hoshida 2010": "Hoshida Y (2010). Nearest template prediction: a single-sample-based flexible "
    "class prediction with confidence assessment. PLoS ONE 5:e15543.",
    "Paquet and Hallett 2015": "Paquet ER, Hallett MT (2015). Absolute assignment of breast cancer "
    "intrinsic molecular subtype. J Natl Cancer Inst 107:357.",
    "Kapp and Tibshirani 2007": "Kapp AV, Tibshirani R (2007). Are clusters found in one dataset "
    "present in another dataset? Biostatistics 8:9-31.",
    "DerSimonian and Laird 1986": "DerSimonian R, Laird N (1986). Meta-analysis in clinical "
    "trials. Control Clin Trials 7:177-188.",
}
_TRANSFERS = {
    "frozen": "as discovery",
    "calibrated": "calibrated",
    "aligned": "aligned on controls",
    "ranks": "by gene order",
    "none": "not evaluable",
}


def section(results: Results) -> Section | None:
    found = Section("Validation" if results.has("platforms") else "Classifier")
    _add_classifier(found, results)
    if results.has("platforms"):
        _add_cohorts(found, results)
        replication(found, results)
        _add_recurrence(found, results)
        _add_clinical(found, results)
    text = " ".join(found.methods)
    found.citations += [work for cited, work in _CITATIONS.items() if cited in text]
    return found if found.blocks else None


def _add_classifier(found: Section, results: Results) -> None:
    if release := results.settings["release"]:
        sizes = results.table("subtypes")["patients"].sum()
        text = f"The model is the release {release}, with {len(results.groups)} {results.nouns}"
        found.methods.append(f"{text}, found in {sizes:,} other patients and locked as one file.")
    if not results.has("classifier_recovery"):
        return
    recovery = results.table("classifier_recovery").set_index("evidence")
    honest, apparent = recovery.loc["cross_validated"], recovery.loc["apparent"]
    rule = f"{_RULES[honest['rule']]}, on {words.count(honest['features'], 'feature')}"
    if (splits := results.summary("model").get("splits", 1)) > 1:
        rule += f", chosen afresh at each of the tree's {splits} splits"
    if pd.isna(honest["kappa"]):
        agreement = "The groups are too small to cross-validate it."
    else:
        kappa = words.ratio_text(*honest[["kappa", "lower", "upper"]])
        agreement = (
            f"Its cross-validated kappa with discovery's labels is {kappa}; on its own training "
            f"patients, which flatters it, {apparent['kappa']:.2f}. Kappa says how well the labels "
            "are reproduced, not that the groups are real."
        )
    found.blocks.append(f"New patients are assigned by {rule}. {agreement}")
    found.methods.append(
        f"A classifier was trained on discovery alone: {rule}. Cohen's kappa comes from five "
        "folds, "
        "with a 95% bootstrap interval. A patient with under 80% of its features, or unlike "
        "anyone in discovery, gets no call. Confidences were fitted to the held-out calls."
    )
    if results.has("classifier_fallbacks"):
        text = (
            "A patient who lacks a view is called by the best of the classifiers of fewer views "
            "that they have. Each keeps at least two thirds of the kappa of all views."
        )
        headings = {"views": "Views", "kappa": "Cross-validated kappa"}
        found.blocks.append(listing(text, results.table("classifier_fallbacks"), headings))
        found.methods.append(text)
    if honest["rule"] == "template":
        found.methods.append(
            "Nor does one with p of 0.05 or more in 1,000 shuffles of their own values. Unlike "
            "Hoshida's, these come from the markers only, genes are standardised as in "
            "discovery, and p is not adjusted across patients, so that no call depends on another."
        )


def _add_cohorts(found: Section, results: Results) -> None:
    platforms = results.table("platforms").sort_values("cohort")
    refused = platforms[platforms["transfer"] == "none"]
    for row in refused.itertuples():
        cause = results.summary(f"validation_samples/{row.cohort}")["reference_problem"]
        found.skipped[f"Validation in {row.cohort}"] = f"{row.problem} {cause or ''}".strip()

    headings = {"cohort": "Cohort", "patients": "Patients", "called": "Called"}
    headings |= {"transfer": "Scale", "coverage": "Features measured", "kappa": "Kappa"}
    headings |= {"guide_matches": "Guide read as", "version": "Version"}
    shown = platforms.assign(
        transfer=platforms["transfer"].map(_TRANSFERS), coverage=_percent(platforms["coverage"])
    ).dropna(axis=1, how="all")
    caption = "How each cohort was brought to the model."
    if platforms["is_derived"].any():
        caption += (
            " One that lacks features gets a classifier derived on those it has, from discovery "
            "alone; kappa is that classifier's, cross-validated in discovery."
        )
    found.blocks.append(listing(caption, shown, {c: h for c, h in headings.items() if c in shown}))
    if len(calibrated := platforms.loc[platforms["transfer"] == "calibrated", "cohort"]):
        found.methods.append(
            f"In {words.join(calibrated)}, each feature was mapped once by a straight line onto "
            "the mean and spread of discovery patients with the same case mix. Unless declared, "
            "that mix was estimated from the guide and from how the cohort's patients spread about "
            "their own mean, which no shift of the features changes."
        )
    if len(aligned := platforms.loc[platforms["transfer"] == "aligned", "cohort"]):
        found.methods.append(
            f"In {words.join(aligned)}, each gene was aligned through the cohort's own reference "
            "subjects, who were not assigned."
        )


def _add_recurrence(found: Section, results: Results) -> None:
    rows = results.table("recurrence").dropna(subset="prevalence")
    if not len(rows):
        return
    sizes = results.table("subtypes").set_index("subtype")["patients"]
    shown = rows.sort_values(["cohort", "subtype"]).assign(
        prevalence=_percent(rows["prevalence"]),
        discovery=_percent(rows["subtype"].map(sizes / sizes.sum())),
        is_compared=rows["is_compared"].astype(bool),
    )
    headings = {"cohort": "Cohort", "subtype": "Group", "patients": "Patients"}
    headings |= {"prevalence": "Share", "discovery": "In discovery", "is_compared": "Compared"}
    caption = "Each group's calls in the validation cohorts."
    if (~shown["is_compared"] & (shown["patients"] > 0)).any():
        caption += " A group with only a few stray calls in a cohort is not compared there."
    if results.settings.get("case_mix"):
        caption += " Where `case_mix` is declared, the shares follow from that and are no evidence."
    tested = rows[rows["is_compared"] & rows["p_value"].notna()]
    if len(tested):
        headings |= {"in_group_proportion": "In-group proportion", "p_value": "p", "fdr": "FDR"}
        caption += (
            " The in-group proportion is the share of a group's patients whose nearest neighbour "
            "is in the same group. A cut through a continuum also gives a small p, and two groups "
            "far apart can give a large one."
        )
        found.methods.append(
            "In-group proportions (Kapp and Tibshirani 2007) were compared with those of 1,000 "
            "sets of permuted centroids."
        )
    found.blocks.append(listing(caption, shown, headings))


def _add_clinical(found: Section, results: Results) -> None:
    if not results.has("clinical_recurrence"):
        return
    leading = leading_traits(results)
    headings = {"cohort": "Cohort", "variable": "Variable", "level": "Level", "subtype": "Group"}
    headings |= {"discovery_z": "Z in discovery", "z": "Z here", "fdr": "FDR"}
    caption = (
        "Whether the clinical profile recurs: for each variable that marks a group in discovery, "
        "its strongest trait, against the other groups that the cohort has."
    )
    found.blocks.append(listing(caption, leading.sort_values(["cohort", "variable"]), headings))


def _percent(shares: pd.Series) -> pd.Series:
    return shares.map("{:.0%}".format)
