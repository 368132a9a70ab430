"""Who took part, how each view was prepared, and what batch does."""

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Listing, Section, Tabs, listing
from subtype_assets.report.figures.grids import draw_shares
from subtype_assets.report.figures.scatter import Cloud, draw_clouds
from subtype_assets.report.results import Results

_STAGES = {"before": "Before correction", "after": "After correction"}


def section(results: Results) -> Section | None:
    if not results.has("patients"):
        return None
    patients = results.table("patients").groupby(["role", "cohort"]).size()
    cohorts = results.table("study_cohorts").merge(
        patients.reset_index(name="patients"), how="left"
    )
    blocks: list[Block] = [
        listing(
            "The versions of the cohorts that these results rest on, and their discovery patients.",
            cohorts.astype({"patients": "Int64"}),
            {"cohort": "Cohort", "version": "Version", "role": "Role", "patients": "Patients"},
        )
    ]
    if results.has("exclusions"):
        left_out = results.table("exclusions").groupby(["cohort", "reason"]).size()
        headings = {"cohort": "Cohort", "reason": "Reason", "samples": "Samples"}
        caption = "Samples left out. The SQL view `exclusions` names each."
        blocks.append(listing(caption, left_out.reset_index(name="samples"), headings))
    views = [key.split("/")[1] for key in results.artefacts if key.startswith("harmonised/")]
    sentences = {view: _preparation(results, view) for view in views}
    panels = {view: [text, *_batch(results, view)] for view, text in sentences.items()}
    blocks += [Tabs(panels)] if len(panels) > 1 else panels[views[0]]
    blocks += _batch_by_guide(results)
    total = words.count(int(patients["discovery"].sum()), "patient")
    restricted = []
    if within := results.settings.get("within"):
        study, _, node = within.partition("/")
        restricted = [f"Only patients whom the study {study} puts in {node} are analysed."]
    return Section(
        "Data",
        [*restricted, *blocks],
        methods=[
            f"Discovery used {total} of {words.join(patients['discovery'].index)}, with one sample "
            "each.",
            *restricted,
            *sentences.values(),
        ],
        citations=[
            "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray "
            "expression data using empirical Bayes methods. Biostatistics 8:118-127."
        ]
        * any(results.summary(f"harmonised/{view}")["corrected"] for view in views),
    )


def _preparation(results: Results, view: str) -> str:
    harmonised, prepared = (results.summary(f"{s}/{view}") for s in ("harmonised", "prepared"))
    text = (
        f"The view {view} has {words.count(harmonised['features'], 'shared feature')} in "
        f"{words.count(harmonised['patients'], 'patient')} ({harmonised['normalisation']}). "
        f"{harmonised['batch']}"
    )
    if harmonised["corrected"]:
        text += " The correction is parametric ComBat (Johnson 2007)."
        if "protected" in harmonised["batch"] and "cannot be" not in harmonised["batch"]:
            text += " Unlike there, the protected effects were first shrunk by empirical Bayes."
    if count := harmonised.get("zeros_as_missing"):
        text += (
            f" In {words.count(count, 'feature')}, zeros lie far below every other value and were "
            "read as missing; `keep_zeros: true` keeps them."
        )
    if not prepared:
        return text
    tidied = [
        f"{count:,} {what}"
        for count, what in (
            (prepared["mostly_missing"], "dropped as over 20% missing"),
            (prepared["constant"], "dropped as constant"),
            (prepared["imputed_cells"], "cells filled with the feature's mean or mode"),
        )
        if count
    ]
    if prepared.get("listed"):
        text += f" Of {prepared['listed']:,} listed genes, {prepared['allowed']:,} could be used."
    if results.settings.get("classes"):
        text += " The classifier chose among"
    else:
        text += " The search drew on" if results.has("splits") else " The learners saw"
    text += f" {words.count(prepared['features'], 'feature')}"
    text += f" ({'; '.join(tidied)})" if tidied else ""
    text += ", chosen by their association with the outcome" if prepared["reads_outcome"] else ""
    text += ", standardised" if prepared["standardised"] else ""
    text += f", as {prepared['components']} principal components" if prepared["components"] else ""
    return f"{text}."


def _batch(results: Results, view: str) -> list[Block]:
    report = results.table("batch_report", view=view)
    if len(report) <= 2:  # one batch and the residual
        return []
    shares = report.pivot(index="factor", columns="stage", values="variance_share")
    shares = shares[[stage for stage in _STAGES if stage in shares]].rename(columns=_STAGES)
    shares = shares.sort_values(shares.columns[0], ascending=False).head(12)
    caption = (
        "Principal variance component analysis: each factor's share of the leading components."
    )
    for names in results.summary("batch_report")["confounded"]:
        caption += f" The factors {names} divide the patients alike, and split one share."
    if names := results.summary("batch_report")["same_as_cohort"]:
        caption += f" Cohort cannot be told apart from {words.join(names)}."
    data = {"shares": shares, "axis_name": "Share of variance"}
    size = (6.0, 0.7 + 0.2 * shares.size)
    blocks: list[Block] = [Figure(words.file_name("pvca", view), caption, draw_shares, data, size)]
    points = results.table("batch_components", view=view)
    points = points.rename(columns={"pc1": "x", "pc2": "y", "batch": "group"})
    if points["group"].nunique() > 1:
        colours = results.colours_of(sorted(points["group"].value_counts().index[:8]))
        clouds = [
            Cloud(title, points.loc[points["stage"] == stage, ["x", "y", "group"]], colours)
            for stage, title in _STAGES.items()
            if title in shares
        ]
        data = {"clouds": clouds, "axis_names": ("PC1", "PC2")}
        caption, size = "Patients by batch.", (3.5 * len(clouds), 3.2 + 0.08 * len(colours))
        blocks.append(Figure(words.file_name("batch", view), caption, draw_clouds, data, size))
    return blocks


def _batch_by_guide(results: Results) -> list[Block]:
    counts = results.table("batch_by_guide")
    if not results.settings["guide"] or len(counts) < 2:
        return []
    crossed = counts.fillna({"level": "unknown"}).pivot_table(
        "patients", ["batch", "cohort"], "level", "sum", fill_value=0
    )
    caption = f"Patients by batch, cohort and {results.settings['guide']}."
    return [Listing(caption, crossed.rename_axis(["Batch", "Cohort"]).reset_index())]
