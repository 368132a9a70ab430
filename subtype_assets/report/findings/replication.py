"""Whether discovery's differences in outcome held. Without one there is nothing to replicate."""

from collections.abc import Iterator

import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.survival.comparison import deciding
from subtype_assets.report import words
from subtype_assets.report.findings.outcome import Comparison
from subtype_assets.report.findings.record import Answer, Finding, Topic
from subtype_assets.report.results import Results

_MOST_LISTED = 3


def findings(results: Results) -> Iterator[Finding]:
    primary = deciding(results.table("survival_tests", cohort="pooled", is_primary=True))
    if not len(primary):
        text = "Not tested for outcome: no validation patient has both a call and follow-up."
        yield Finding(Topic.ELSEWHERE, "replication", text, "not_testable", population="pooled")
        return
    found = Comparison(
        results, Topic.ELSEWHERE, "pooled", primary["endpoint"].iloc[0], "independent"
    )
    answer, text = _answer(found)
    yield found.tested("replication", " ".join([text, *_scope(found)]), answer)
    yield from found.ratio("unadjusted")
    yield from found.definition()
    spread = found.table("survival_tests", test="heterogeneity")
    if len(differing := spread.loc[spread["fdr"] < ALPHA, "term"]):
        yield found.finding("heterogeneity", f"The cohorts disagree on {words.join(differing)}.")
    yield found.finding("evidence", words.evidence_text(found.evidence))
    yield from found.adjusted()


def _answer(found: Comparison) -> tuple[Answer, str]:
    """The clearest of discovery's differences that can be compared decides."""
    results, name = found.results, found.name
    if found.answer == "not_testable":
        return "not_testable", f"That cannot be tested: {found.obstacle()}"
    tests = deciding(
        results.table("survival_tests", endpoint=found.endpoint, evidence="independent")
    )
    cohorts = (tests["cohort"].ne("pooled") & (tests["patients"] > 0)).sum()
    place = f"{words.count(cohorts, 'validation cohort')}{' together' if cohorts > 1 else ''}"
    figures = f"{found.figures} in {place}"
    claimed = results.table("replication", endpoint=found.endpoint)
    pairs = claimed[claimed["outcome"] != "not_compared"] if len(claimed) else claimed
    if not len(pairs):
        among = f"these {results.nouns}" if len(claimed) else f"the {results.nouns}"
        lead = f"Nothing to replicate: discovery could not tell any two of {among} apart in {name}."
        if not len(results.table("risk_order", endpoint=found.endpoint)):
            lead = f"Nothing to replicate: discovery did not compare {name}."
        if found.answer == "yes":
            return (
                "not_testable",
                f"{lead} It differs here ({figures}). {found.order()} That order is a new finding.",
            )
        return "not_testable", f"{lead} No difference is shown here ({figures})."
    pair = pairs.iloc[0]
    worse, better = (words.group(pair[end], results.noun) for end in ("worse", "better"))
    if pair["outcome"] == "reversed":
        return "no", (
            f"No: {better} fares worse than {worse} in {name}, and in discovery those two were the "
            f"other way round ({figures})."
        )
    if pair["outcome"] == "not_shown":
        text = f"Not confirmed: {worse} fared worse than {better} in {name} in discovery, "
        if found.answer != "yes":
            return "not_shown", f"{text}but no difference is shown here ({figures})."
        return "not_shown", (
            f"{text}which is not shown here ({words.p_text(pair['p_value'])}), although the "
            f"{results.nouns} differ ({figures}). {found.order()}{_others(pairs)}"
        )
    is_whole = len(found.groups) == len(results.groups) and pairs["outcome"].ne("reversed").all()
    return "yes" if is_whole else "partly", (
        f"{'Yes' if is_whole else 'In part'}: {name} differs between the {results.nouns} "
        f"({figures}), and "
        f"{worse} fares worse than {better}, as in discovery.{_others(pairs)}"
    )


def _others(pairs: pd.DataFrame) -> str:
    """Discovery's further differences between two groups."""
    fates = {"held": "Also held", "reversed": "Reversed", "not_shown": "Not shown again"}
    text = ""
    for outcome, fate in fates.items():
        own = pairs[pairs["outcome"].eq(outcome) & (pairs.index != pairs.index[0])]
        named = words.join(own["worse"] + " worse than " + own["better"])
        if len(own) > _MOST_LISTED:
            named = f"{len(own)} of its {len(pairs) - 1} other differences between two groups"
        text += f" {fate}: {named}." if len(own) else ""
    return text


def _scope(found: Comparison) -> Iterator[str]:
    """The groups and the findings that validation could not test."""
    results, tested = found.results, list(found.groups.index)
    if len(tested) > 1 and (untested := [g for g in results.groups if g not in tested]):
        yield (
            f"Only {words.join(tested)} were compared: too few patients were called "
            f"{words.join(untested, 'or')}."
        )
    followed = set(deciding(results.table("survival_tests", cohort="pooled"))["endpoint"])
    claimed = results.table("replication").get("endpoint", [])
    if lacking := [words.endpoint(name) for name in dict.fromkeys(claimed) if name not in followed]:
        yield (
            f"Discovery's difference in {words.join(lacking)} is untested: no validation cohort "
            "records it."
        )
