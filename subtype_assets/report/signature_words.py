"""What a report says of a signature: its findings and its methods."""

from typing import Any

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.results import Results

ALPHA = 0.05
DAYS_PER_YEAR = 12 * words.DAYS_PER_MONTH

CITATIONS = [
    "Blanche P, Dartigues JF, Jacqmin-Gadda H (2013). Estimating and comparing time-dependent "
    "areas under receiver operating characteristic curves for censored event times with competing "
    "risks. Stat Med 32:5381-5397."
]


def years(days: float) -> str:
    return "1 year" if days == DAYS_PER_YEAR else f"{days / DAYS_PER_YEAR:g} years"


def metric_name(horizon: float) -> str:
    return "C-index" if pd.isna(horizon) else f"AUC at {years(horizon)}"


def columns(listed: str) -> str:
    """Names that a table holds between commas, as they are written in a sentence."""
    return words.join(listed.split(", "))


def verdict(results: Results) -> str:
    """The cross-validated figure, the apparent one, and what the apparent one is worth."""
    made, judged = results.summary("labels"), results.summary("held_out")
    honest, apparent = (_c_index(results, "discovery", e) for e in ("cross_validated", "apparent"))
    counted = f"{words.count(honest.patients, 'patient')}, {words.count(honest.events, 'event')}"
    if pd.isna(honest.estimate):
        return f"That cannot be judged for {made['endpoint']} ({counted}). {_size(results)}"
    figures = (
        f"cross-validated C-index for {made['endpoint']} is {honest.estimate:.2f}, where 0.50 is "
        f"chance ({counted})."
    )
    if not made["pairs"]:
        return f"No. {_size(results)} The procedure's {figures}"
    p_value = _test(results, "discovery", "score_trend")
    events = results.table("survival_tests", test="score_trend")["events"][0]
    holds = p_value < ALPHA and honest.estimate > 0.5
    test = (
        "It could not be tested in a held-out third"
        if pd.isna(p_value)
        else f"In a held-out third, with {words.count(events, 'event')}, one-sided "
        f"{words.p_text(p_value)}"
    )
    empty = judged["empty_share"]
    test += f"; {empty:.0%} of folds found no signature." if empty else "."
    return (
        f"{'Yes.' if holds else 'None that is confirmed.'} {_size(results)} Its {figures} {test} "
        f"The apparent C-index, on the patients who shaped it, is {apparent.estimate:.2f}. "
        f"{_noise(results)}"
    )


def gain(results: Results) -> str:
    """What the score adds to the clinical columns, if there are any."""
    rows = results.table("added_value", evidence="cross_validated", metric="c_index")
    if not len(rows) or rows[["alone", "combined"]].isna().any(axis=None):
        return ""
    row, p_value = rows.iloc[0], _test(results, "discovery", "score_added_value")
    return (
        f"Cross-validated, the C-index is {row.alone:.2f} for {columns(row.clinical)} alone and "
        f"{row.combined:.2f} with the signature (added value in the held-out third: "
        f"one-sided {words.p_text(p_value)})."
    )


def nomogram_warning(results: Results) -> str:
    """Whether its chances did worse in folds than no model at all."""
    fits = results.table("calibration_fits", evidence="cross_validated")
    failed = fits.loc[fits["brier"] >= fits["brier_constant"], "horizon"]
    if not (len(failed) and results.has("nomogram_points")):
        return ""
    return (
        f"Do not use the nomogram for patients: in folds, its chances at "
        f"{words.join(map(years, failed))} were no better than one chance for everyone."
    )


def elsewhere(results: Results, cohort: str) -> str:
    """The score in one validation cohort, or why it has none. The pooled test gives the verdict."""
    summary = results.summary(f"signature_in/{cohort}")
    if summary["problem"]:
        return f"In {cohort} the risk score is not evaluable: {summary['problem']}"
    row = _c_index(results, cohort, "independent")
    counted = f"{words.count(row.patients, 'patient')}, {words.count(row.events, 'event')}"
    text = (
        f"In {cohort} the risk score's C-index for {row.endpoint} is "
        f"{words.ratio_text(row.estimate, row.lower, row.upper)}"
    )
    high = results.table("assignments", cohort=cohort)["subtype"].dropna().eq("high").mean()
    text += f" ({counted}; {high:.0%} are above the cut-off)."
    if pd.notna(p_value := _test(results, cohort, "score_added_value")):
        text += (
            f" Added value over {columns(summary['clinical'])}: one-sided {words.p_text(p_value)}."
        )
    return text


def candidates(results: Results) -> str:
    found, settings = results.summary("candidates"), results.settings["signature"]
    text = f"Of {words.count(found['genes'], 'gene')}"
    if results.settings["features"]["measured_in"]:
        text += " that the validation cohorts also measure"
    if found["incomplete"]:
        text += f" ({found['incomplete']:,} unusable for missing values)"
    if not found["test"]:
        return (
            f"{text}, the {found['candidates']:,} most variable were paired, as there were too few "
            "reference samples to compare with."
        )
    are_all = found["candidates"] == found["differing"]
    return (
        f"{text}, {found['differing']:,} differed from {found['references']:,} reference samples "
        f"({found['test']} moderated t, FDR < {settings['max_fdr']:g}, |log2 fold change| > "
        f"{settings['min_log2_fold_change']:g}), and "
        + ("were paired." if are_all else f"the {found['candidates']:,} most variable were paired.")
    )


def procedure(settings: dict[str, Any]) -> list[str]:
    selection = {"lasso": "the lasso, tuned in ten folds", "stepwise": "stepwise AIC"}
    cut_off = {
        "median": "the median score",
        "youden": f"Youden's cut-off at {max(settings['horizon_years']):g} years (or the median, "
        "if there is no ROC curve then)",
    }
    return [
        "Each pair was scored 1 if its first gene exceeded its second within the patient, without "
        f"batch correction. Pairs with each order in at least {settings['min_prevalence']:.0%} of "
        f"patients were screened by Cox score tests (p ≤ {settings['max_p']:g}), at most "
        f"{settings['max_pairs']} were selected by {selection[settings['selection']]}, and high "
        f"risk was defined as above {cut_off[settings['cut_off']]}.",
        f"All of this was repeated within {words.count(settings['repeats'], 'round')} of five-fold "
        "cross-validation, and once in two thirds of the patients for tests in the other third. "
        "Performance is Harrell's C-index and the censoring-weighted time-dependent AUC (Blanche "
        "2013), computed within folds.",
    ]


def _size(results: Results) -> str:
    pairs = results.summary("labels")["pairs"]
    if pairs:
        return f"The signature has {words.count(pairs, 'gene pair')}."
    has_genes = results.summary("candidates")["candidates"] > 1
    why = "no gene pair was selected" if has_genes else "fewer than two genes were candidates"
    return (
        f"The signature is empty: {why}. Everyone scores 0 and is listed as low, which says "
        "nothing of their risk."
    )


def _noise(results: Results) -> str:
    noise = results.summary("apparent")
    text = (
        f"With outcomes shuffled, the same procedure found a signature in "
        f"{noise['with_a_signature']} of {words.count(noise['shuffles'], 'run')}"
    )
    if mean := noise["their_c_index"]:
        text += f", with an apparent C-index of {mean:.2f} on average"
    return f"{text}."


def _c_index(results: Results, cohort: str, evidence: str) -> Any:
    rows = results.table("performance", cohort=cohort, evidence=evidence, model="signature")
    return next(rows[rows["metric"] == "c_index"].itertuples())


def _test(results: Results, cohort: str, test: str) -> float:
    rows = results.table("survival_tests", cohort=cohort, test=test)
    return float(rows["p_value"][0]) if len(rows) else float("nan")
