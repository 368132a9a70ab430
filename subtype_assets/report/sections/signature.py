"""A gene-pair signature: what it is, and what it is worth."""

import pandas as pd

from subtype_assets.report import endpoint_words, words
from subtype_assets.report import signature_words as text
from subtype_assets.report.blocks import Block, Figure, Section, listing, pooled
from subtype_assets.report.figures.heat_maps import draw_heat_map, heat_map_size
from subtype_assets.report.figures.signature import (
    draw_against_diagonal,
    draw_nomogram,
    draw_performance,
    draw_volcano,
    squares_size,
)
from subtype_assets.report.palette import INK, MUTED
from subtype_assets.report.ratios import side_by_side
from subtype_assets.report.results import Results

_SOURCES = {"cross_validated": "Cross-validated", "apparent": "Apparent"}
_SHUFFLED = "Apparent, outcomes shuffled"
_MOST_POINTS = 1500


def section(results: Results) -> Section | None:
    cohorts = results.under("signature_in")
    is_learned = "candidates" in results.artefacts
    if not (is_learned or cohorts):
        return None
    made = Section("Signature", citations=list(text.CITATIONS))
    colours = {"Cross-validated": INK, "Apparent": MUTED} | results.colours_of(cohorts)
    made.blocks += _performance(results, colours) + _roc(results, colours)
    if not is_learned:
        made.methods.append("Risk scores were judged by C-index and AUC (Blanche 2013).")
        return made
    made.methods += [text.candidates(results), *text.procedure(results.settings["signature"])]
    if results.has("signature_pairs"):
        made.blocks += _pairs(results) + _added_value(results)
        made.blocks += _nomogram(results) + _calibration(results, colours)
        if not results.has("nomogram_points"):
            made.skipped["Nomogram"] = (
                "It needs a finite estimate for the score and every level, and no competing event."
            )
    if not results.has("added_value"):
        made.skipped["Gain over stage"] = (
            "It needs a column `stage`, or others named in `signature: clinical`, that vary and "
            "are known for most patients."
        )
    if not results.summary("candidates")["test"]:
        made.skipped["Tumour against normal"] = (
            "It needs three samples that meet `reference`. The most variable genes were paired."
        )
    made.blocks += [text.candidates(results), *_volcano(results), *_heat_map(results)]
    return made


def _first_endpoints(rows: pd.DataFrame) -> pd.DataFrame:
    """Figures show one endpoint for each cohort: the first of the study's that it has."""
    return rows[rows["endpoint"] == rows.groupby("cohort")["endpoint"].transform("first")]


def _with_source(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows in the order of the figures, each with the name of its line or row there."""
    order = rows["evidence"].map({"cross_validated": 0, "apparent": 1, "independent": 2})
    rows = rows.assign(source=rows["evidence"].map(_SOURCES).fillna(rows["cohort"]), order=order)
    return rows.sort_values(["horizon", "order", "cohort"], na_position="first")


def _performance(results: Results, colours: dict[str, str]) -> list[Block]:
    rows = results.table("performance", model="signature")
    if not len(rows) or not rows["estimate"].count():
        return []
    points, rows = _with_source(_first_endpoints(rows)), _with_source(rows)
    points = points[["source", "horizon", "estimate", "lower", "upper"]]
    caption = "The risk score; 0.5 is chance. Lines are 95% intervals, which folds cannot give."
    if results.has("shuffled_performance"):
        shuffled = results.table("shuffled_performance").query("size > 0").assign(source=_SHUFFLED)
        points = pd.DataFrame([*points.to_dict("records"), *shuffled.to_dict("records")])
        caption += (
            " Each tick is the apparent figure of a signature learned from shuffled outcomes: an "
            "apparent figure among them is what noise gives."
        )
    points = points.dropna(subset="estimate").assign(
        metric=lambda known: known["horizon"].map(text.metric_name)
    )
    in_order = {"Cross-validated": INK, "Apparent": MUTED, _SHUFFLED: MUTED} | colours
    shown = {name: colour for name, colour in in_order.items() if name in set(points["source"])}
    data, size = {"points": points, "colours": shown}, (7.0, 0.7 + 0.36 * len(shown))
    headings = {"source": "Judged by", "endpoint": "Endpoint", "metric": "Measure"}
    headings |= {"estimate": "Estimate", "lower": "From", "upper": "To", "events": "Events"}
    return [
        Figure("signature_performance", caption, draw_performance, data, size, is_key=True),
        listing(
            "The same figures. An AUC is not estimable without ten events before its horizon and "
            "ten patients followed beyond it, nor with delayed entry or competing events.",
            rows.assign(metric=rows["horizon"].map(text.metric_name)),
            headings,
        ),
    ]


def _roc(results: Results, colours: dict[str, str]) -> list[Block]:
    if not results.has("roc_curves"):
        return []
    rows = _first_endpoints(results.table("roc_curves"))
    rows = rows.rename(columns={"false_positive_rate": "x", "true_positive_rate": "y"})
    caption = "Time-dependent ROC curves. The cross-validated one is the mean of the folds' curves."
    return [_squares("signature_roc", caption, rows, [], colours, text.ROC_AXES)]


def _calibration(results: Results, colours: dict[str, str]) -> list[Block]:
    rows = results.table("calibration_curves").dropna(subset="observed")
    if not len(rows):
        return []
    caption = (
        f"Calibration of the model of {text.columns(rows['model'].iloc[0])}, in up to "
        "five groups of patients, with 95% intervals. A line flatter than the diagonal means that "
        "the predictions are too extreme."
    )
    rows = rows.rename(columns={"predicted": "x", "observed": "y"})
    axis_names = "Predicted event-free", "Observed (Kaplan-Meier)"
    fits = _with_source(results.table("calibration_fits").dropna(subset="brier"))
    headings = {"source": "Judged by", "at": "At", "slope": "Slope", "brier": "Brier score"}
    return [
        _squares("calibration", caption, rows, ["lower", "upper"], colours, axis_names),
        listing(
            "A calibrated model has slope 1. A useful one has a lower Brier score than giving "
            "everyone the same chance.",
            fits.assign(at=fits["horizon"].map(text.years)),
            headings | {"brier_constant": "Same chance for all"},
        ),
    ]


def _squares(
    name: str,
    caption: str,
    rows: pd.DataFrame,
    limits: list[str],
    colours: dict[str, str],
    axis_names: tuple[str, str],
) -> Figure:
    rows = _with_source(rows.sort_values("x"))
    lines = rows[["source", "x", "y", *limits]].assign(panel=rows["horizon"].map(text.years))
    data = {"lines": lines, "colours": colours, "axis_names": axis_names}
    return Figure(
        name, caption, draw_against_diagonal, data, squares_size(lines["panel"].nunique())
    )


def _pairs(results: Results) -> list[Block]:
    made = results.summary("labels")
    caption = (
        "The score adds a pair's coefficient when its first gene exceeds its second. Risk is high "
        f"above {made['cut_off']:.4g}: in {made['high']:,} of {made['patients']:,} patients."
    )
    headings = {
        "first_gene": "First gene",
        "second_gene": "Second gene",
        "coefficient": "Coefficient",
    }
    headings |= {"prevalence": "Share with first above second"}
    pairs = listing(f"The signature's pairs. {caption}", results.table("signature_pairs"), headings)
    ratios = results.table("pair_ratios")
    if not len(ratios):
        return [pairs]
    caption = (
        f"Hazard ratios of the signature's pairs for {words.endpoint(made['endpoint'])}, without "
        "shrinkage. The pairs were chosen by these outcomes, so the ratios are too large and the "
        "p-values too small."
        + endpoint_words.cause_specific(results, "discovery", made["endpoint"])
    )
    ratios["term"] = ratios["first_gene"] + " > " + ratios["second_gene"]
    return [pairs, side_by_side(caption, ratios, "univariable", "multivariable", "pairs")]


def _added_value(results: Results) -> list[Block]:
    if not results.has("added_value"):
        return []
    rows = _with_source(results.table("added_value"))
    rows = rows.assign(
        metric=rows["horizon"].map(text.metric_name),
        gain=(rows["combined"] - rows["alone"]).round(3),
    )
    caption = (
        f"Cox models of {text.columns(rows['clinical'].iloc[0])}, alone and with the score, in the "
        f"{rows['patients'].iloc[0]:,} patients who have both. Folds refit the signature and these."
    )
    headings = {"source": "Judged by", "metric": "Measure", "alone": "Alone"}
    return [listing(caption, rows, headings | {"combined": "With the score", "gain": "Gain"})]


def _nomogram(results: Results) -> list[Block]:
    if not results.has("nomogram_points"):
        return []
    scales, survival = results.table("nomogram_points"), results.table("nomogram_survival")
    survival["axis"] = [f"Event-free at {text.years(days)}" for days in survival["horizon"]]
    caption = (
        f"Nomogram for {words.endpoint(results.summary('labels')['endpoint'])}: add each term's "
        "points, and read "
        "the chances below the total. It is fitted to the patients who shaped the score, so it "
        "gives the score too much weight; the cross-validated calibration shows how much. "
        + text.nomogram_warning(results)
    ).strip()
    size = 7.0, 0.2 + 0.42 * (2 + scales["term"].nunique() + survival["axis"].nunique())
    return [
        Figure("nomogram", caption, draw_nomogram, {"scales": scales, "survival": survival}, size)
    ]


def _heat_map(results: Results) -> list[Block]:
    if not results.has("candidate_heat_map"):
        return []
    cells = results.table("candidate_heat_map").astype({"z": float})
    z = cells.pivot(index="gene", columns=["role", "cohort", "patient"], values="z")
    changes = results.table("candidate_genes").set_index("gene")["log2_fold_change"]
    z = z.loc[changes[z.index].sort_values(ascending=False).index]
    sides = {"References": z["reference"], "Tumours": z["discovery"]}
    sizes = {name: side.shape[1] for name, side in sides.items()}
    z = pd.concat({"genes": pd.concat(sides.values(), axis=1, ignore_index=True)})
    caption = (
        f"The {len(z)} paired genes that are most raised or lowered in tumours, as Z-scores, in "
        f"{sizes['References']} references and {sizes['Tumours']} tumours."
    )
    data = {"z": z, "sizes": sizes, "colours": dict.fromkeys(sizes, INK)}
    figure = Figure("candidate_heat_map", caption, draw_heat_map, data, heat_map_size(len(z)))
    return [pooled(figure, "z")]


def _volcano(results: Results) -> list[Block]:
    genes = results.table("candidate_genes").dropna(subset="fdr")
    if not len(genes):
        return []
    step = 1 + len(genes) // _MOST_POINTS
    drawn = genes[genes["is_candidate"] | (genes.index % step == 0)]
    caption = "Tumour against reference samples; the genes that were paired are dark."
    caption += f" One in {step} of the others is drawn." if step > 1 else ""
    return [Figure("candidate_genes", caption, draw_volcano, {"genes": drawn}, (4.6, 2.8))]
