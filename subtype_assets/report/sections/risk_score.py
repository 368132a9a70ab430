"""A signature's score in its patients, and beside their clinical variables."""

from itertools import cycle

import numpy as np
import pandas as pd

from subtype_assets.report import endpoint_words, words
from subtype_assets.report import signature_words as text
from subtype_assets.report.blocks import Block, Figure, Section, alternatives, in_fives, listing
from subtype_assets.report.figures.measures import boxes_size, draw_boxes
from subtype_assets.report.figures.signature import (
    draw_against_diagonal,
    draw_ranked_scores,
    squares_size,
)
from subtype_assets.report.palette import COLOURS, INK, MUTED
from subtype_assets.report.ratios import side_by_side
from subtype_assets.report.results import Results
from subtype_assets.report.sections.across_cohorts import BOXES, QUARTILES

_MOST_POINTS = 1500
_MOST_VARIABLES, _MOST_LEVELS = 8, 8
_JUDGED = {"cross_validated": "Held-out third", "apparent": "Apparent"}
_CURVES = {"cross_validated": "Cross-validated", "apparent": "Apparent", "independent": "Score"}


def section(results: Results) -> Section | None:
    if not results.has("score_ratios"):
        return None
    blocks = [*_ranked(results), *_ratios(results), *_against_columns(results), *_by_level(results)]
    method = (
        "The continuous score, scaled to its standard deviation in the patients analysed, and each "
        "clinical column were fitted alone and together in Cox models."
    )
    return Section("Risk score", blocks, [method])


def _ranked(results: Results) -> list[Block]:
    if not results.has("score_follow_up"):
        return []
    rows = results.table("score_follow_up").merge(results.table("labels"))
    step, made = 1 + len(rows) // _MOST_POINTS, results.summary("labels")
    # Tied scores go in random order: that of ids might tell who is who.
    shuffled = np.random.default_rng(0).permutation(len(rows))
    points = rows.iloc[shuffled].sort_values("score", kind="stable").reset_index(drop=True)
    caption = (
        f"The {len(rows):,} patients with follow-up in order of risk score, and their "
        f"{words.endpoint(made['endpoint'])}. The dashed lines mark the cut-off. "
        + (f"One in {step} is drawn. " if step > 1 else "")
        + words.evidence_text("apparent")
    )
    points = points[["score", "subtype", "time_days", "is_event"]][::step]
    each = {"points": points, "cut_off": made["cut_off"], "colours": results.colours}
    # Whoever knows a patient's follow-up must not learn their score from it.
    fives = points.assign(five=in_fives(points.groupby("subtype", sort=False).size()))
    fives["score"] = fives.groupby("five")["score"].transform("mean")
    fives = fives.sort_values(["five", "time_days", "is_event"]).set_axis(points.index)
    data = each | {"points": fives}
    return [Figure("ranked_scores", caption, draw_ranked_scores, data, (7.0, 3.8), unpooled=each)]


def _ratios(results: Results) -> list[Block]:
    ratios = results.table("score_ratios")
    panels: dict[str, list[Block]] = {}
    ratios["source"] = ratios["evidence"].map(_JUDGED).fillna(ratios["cohort"])
    is_level = ratios["level"].notna()
    contrasts = ratios["variable"] + " " + ratios["level"] + " vs " + ratios["reference"]
    ratios["term"] = contrasts.where(is_level, ratios["variable"])
    ratios = ratios.sort_values("evidence", key=lambda e: e == "apparent", kind="stable")
    for source, own in ratios.groupby("source", sort=False):
        first = own.iloc[0]
        caption = (
            f"Cox models of {words.endpoint(first['endpoint'])} with the continuous score, in "
            f"{first['cohort']}. {words.evidence_text(first['evidence'])}"
            + endpoint_words.cause_specific(results, first["cohort"], first["endpoint"])
        )
        name = words.file_name("score_ratios", first["cohort"], first["evidence"])
        panels[source] = [side_by_side(caption, own, "univariable", "multivariable", name)]
    return alternatives(panels)


def _against_columns(results: Results) -> list[Block]:
    if not results.has("clinical_roc_curves"):
        return []
    panels: dict[str, list[Block]] = {}
    clinical = results.table("clinical_roc_curves")
    palette = dict(
        zip(clinical["variable"].unique(), cycle(COLOURS[2:6] + COLOURS[7:]), strict=False)
    )
    for key, curves in clinical.groupby(["cohort", "endpoint"], sort=False):
        analysis = dict(zip(("cohort", "endpoint"), key, strict=True))
        own = results.table("roc_curves", **analysis)
        own = own.assign(source=own["evidence"].map(_CURVES))
        lines = pd.concat([own, curves.assign(source=curves["variable"])], ignore_index=True)
        lines = lines.sort_values("horizon", kind="stable")
        lines = lines.rename(columns={"false_positive_rate": "x", "true_positive_rate": "y"})
        lines = lines[["source", "x", "y"]].assign(panel=lines["horizon"].map(text.years))
        colours = {"Cross-validated": INK, "Score": INK, "Apparent": MUTED} | palette
        caption = (
            f"Time-dependent ROC curves of the score (black{', grey' * (key[0] == 'discovery')}) "
            f"and of each clinical column, in {key[0]}. A column's levels are ordered by its own "
            "Cox model in these patients, which flatters it a little."
        )
        data = {"lines": lines, "colours": colours, "axis_names": text.ROC_AXES}
        size = squares_size(lines["panel"].nunique())
        figure = Figure(
            words.file_name("clinical_roc", key[0]), caption, draw_against_diagonal, data, size
        )
        panels[key[0]] = [figure, _areas(results, analysis)]
    return alternatives(dict(sorted(panels.items(), key=lambda panel: panel[0] != "discovery")))


def _areas(results: Results, analysis: dict[str, str]) -> Block:
    own = results.table("performance", model="signature", **analysis)
    judged = own["evidence"].str.replace("_", "-")
    rows = own.assign(variable="risk score, " + judged).to_dict("records")
    rows += results.table("clinical_performance", **analysis).to_dict("records")
    table: dict[str, dict[str, object]] = {}
    for row in rows:
        cell = table.setdefault(
            row["variable"], {"Of": row["variable"], "Patients": row["patients"]}
        )
        is_bare = pd.notna(row["estimate"]) and pd.isna(row["lower"])
        figure = words.ratio_text(row["estimate"], row["lower"], row["upper"])
        cell[text.metric_name(row["horizon"])] = figure.split()[0] if is_bare else figure
    frame = pd.DataFrame(table.values())
    caption = f"The score and each clinical column as predictors, in {analysis['cohort']}."
    return listing(caption, frame, {name: name for name in frame})


def _by_level(results: Results) -> list[Block]:
    rows = results.table("score_by_level")
    if not len(rows):
        return []
    named = [
        *(results.settings["signature"]["clinical"] or ["stage"]),
        *results.settings["covariates"],
    ]
    rows["is_other"] = ~rows["variable"].str.lower().isin([name.lower() for name in named])
    rows = rows.sort_values(["is_other", "p_value", "variable"], kind="stable")
    drawn = rows[rows.groupby("variable")["level"].transform("size") <= _MOST_LEVELS]
    drawn = drawn[drawn["variable"].isin(drawn["variable"].unique()[:_MOST_VARIABLES])]
    boxes = drawn[QUARTILES].assign(
        panel=drawn["variable"] + "\n" + drawn["p_value"].map(words.p_text),
        place=drawn["level"],
        series="score",
    )
    caption = (
        "The risk score by clinical variable in discovery, with unadjusted Kruskal-Wallis tests. "
        "Numbers are cut at their median, and levels with under five patients are left out."
    )
    headings = {
        "variable": "Variable",
        "level": "Level",
        "patients": "Patients",
        "median": "Median",
    }
    headings |= {"lower_quartile": "Lower quartile", "upper_quartile": "Upper quartile"}
    blocks: list[Block] = [listing(caption, rows, headings | {"p_value": "p"}, "score_by_level")]
    if len(boxes):
        caption += f" {BOXES} Drawn are the study's covariates, then those that differ most."
        data = {"boxes": boxes, "colours": {"score": "#9DB7CE"}, "axis_name": "Risk score"}
        blocks.insert(0, Figure("score_by_level", caption, draw_boxes, data, boxes_size(boxes)))
    return blocks
