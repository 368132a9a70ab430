"""Whether there is a signature, and what it is worth."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.report import words
from subtype_assets.report.findings.record import Answer, Finding, Topic
from subtype_assets.report.results import Results
from subtype_assets.report.signature_words import columns, nomogram_warning

_FIGURES = ("endpoint", "model", "estimate", "lower", "upper", "patients", "events", "evidence")


def findings(results: Results) -> Iterator[Finding]:
    for cohort in results.under("signature_in"):
        has_score = not results.summary(f"signature_in/{cohort}")["problem"]
        figures = _figures(_c_index(results, cohort, "independent")) if has_score else {}
        yield Finding(
            Topic.ELSEWHERE, "c_index", _elsewhere(results, cohort), population=cohort, **figures
        )
    if "candidates" not in results.artefacts:
        return
    answer, text = _verdict(results)
    yield Finding(
        Topic.SIGNATURE,
        "signature",
        text,
        answer,
        population="discovery",
        test="score_trend",
        p_value=_test(results, "discovery", "score_trend"),
        **_figures(_c_index(results, "discovery", "cross_validated")),
    )
    if results.has("signature_pairs"):
        for claim, text in {
            "added_value": _gain(results),
            "nomogram": nomogram_warning(results),
        }.items():
            if text:
                yield Finding(
                    Topic.SIGNATURE,
                    claim,
                    text,
                    population="discovery",
                    evidence="cross_validated",
                )


def _figures(row: Any) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _FIGURES}


def _verdict(results: Results) -> tuple[Answer, str]:
    """The cross-validated figure, the apparent one, and what the apparent one is worth."""
    made, judged = results.summary("labels"), results.summary("held_out")
    honest, apparent = (_c_index(results, "discovery", e) for e in ("cross_validated", "apparent"))
    counted = words.counted(honest.patients, honest.events)
    name = words.endpoint(made["endpoint"])
    if pd.isna(honest.estimate):
        return (
            "not_testable",
            f"That cannot be judged for {name} ({counted}). {_size(results)}",
        )
    figures = (
        f"cross-validated C-index for {name} is {honest.estimate:.2f}, where 1 ranks every two "
        "patients rightly and 0.50 is "
        f"chance ({counted})."
    )
    if not made["pairs"]:
        return "not_shown", f"No. {_size(results)} The procedure's {figures}"
    p_value = _test(results, "discovery", "score_trend")
    events = results.table("survival_tests", test="score_trend")["events"][0]
    holds = p_value < ALPHA and honest.estimate > 0.5
    test = (
        "It could not be tested in a held-out third"
        if pd.isna(p_value)
        else f"In a held-out third, with {words.count(events, 'event')}, one-sided "
        f"{words.permuted_p_text(p_value)}"
    )
    empty = judged["empty_share"]
    test += f"; {empty:.0%} of folds found no signature." if empty else "."
    return "yes" if holds else "not_shown", (
        f"{'Yes.' if holds else 'None that is confirmed.'} {_size(results)} Its {figures} {test} "
        f"The apparent C-index, on the patients who shaped it, is {apparent.estimate:.2f}. "
        f"{_noise(results)}"
    )


def _gain(results: Results) -> str:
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


def _elsewhere(results: Results, cohort: str) -> str:
    """The score in one validation cohort, or why it has none. The pooled test gives the verdict."""
    summary = results.summary(f"signature_in/{cohort}")
    if summary["problem"]:
        return f"In {cohort} the risk score is not evaluable: {summary['problem']}"
    row = _c_index(results, cohort, "independent")
    counted = words.counted(row.patients, row.events)
    text = (
        f"In {cohort} the risk score's C-index for {words.endpoint(row.endpoint)} is "
        f"{words.ratio_text(row.estimate, row.lower, row.upper)}"
    )
    high = results.table("assignments", cohort=cohort)["subtype"].dropna().eq("high").mean()
    text += f" ({counted}; {high:.0%} are above the cut-off)."
    if pd.notna(p_value := _test(results, cohort, "score_added_value")):
        text += (
            f" Added value over {columns(summary['clinical'])}: one-sided {words.p_text(p_value)}."
        )
    return text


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
