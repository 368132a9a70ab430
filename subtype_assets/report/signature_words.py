"""What a report says of a signature's methods."""

from typing import Any

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.results import Results

DAYS_PER_YEAR = 12 * words.DAYS_PER_MONTH
ROC_AXES = "False positive rate", "True positive rate"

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
    selection["backward"] = f"backward elimination at Wald p < {settings['max_p']:g}"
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
