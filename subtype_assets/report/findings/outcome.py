"""Whether the groups differ in outcome. One test, which suits the endpoint, decides it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Any

import pandas as pd

from subtype_assets.methods.survival.comparison import IMPLIED, deciding
from subtype_assets.report import endpoint_words, words
from subtype_assets.report.findings.record import Answer, Finding, Topic, answer_to
from subtype_assets.report.results import Results

_TEST = ["test", "p_value", "patients", "events"]
_TURNED = ", which is the other way round"


@dataclass(frozen=True)
class Comparison:
    """The groups of one population on one endpoint, and what can be said of them."""

    results: Results
    question: Topic
    cohort: str
    endpoint: str
    evidence: str

    def table(self, name: str, **equal: Any) -> pd.DataFrame:
        own = {"cohort": self.cohort, "endpoint": self.endpoint, "evidence": self.evidence}
        return self.results.table(name, **own, **equal)

    @cached_property
    def test(self) -> pd.Series:
        return deciding(self.table("survival_tests")).iloc[0]

    @property
    def family(self) -> str:
        """That of its test: logrank, gray or cmh."""
        return self.test["test"].removesuffix("_permutation")

    @property
    def is_response(self) -> bool:
        return self.family == "cmh"

    @cached_property
    def has_competing(self) -> bool:
        return len(self.table("cumulative_incidence")) > 0

    @property
    def name(self) -> str:
        """What its test compares."""
        if not self.has_competing:
            return words.endpoint(self.endpoint)
        measure = "cumulative incidence" if self.family == "gray" else "cause-specific hazard"
        return f'the {measure} of "{self.endpoint}" events'

    @cached_property
    def groups(self) -> pd.DataFrame:
        rows = self.table("response_rates" if self.is_response else "survival_summary")
        return rows.reindex(columns=[*rows] or ["subtype"]).set_index("subtype").sort_index()

    def counted(self, test: pd.Series) -> str:
        noun = "responder" if self.is_response else "event"
        return words.counted(test["patients"], test["events"], noun)

    @property
    def answer(self) -> Answer:
        return answer_to(self.test["p_value" if self.test["is_primary"] else "fdr"])

    @property
    def figures(self) -> str:
        test = self.test
        text = f"{words.TESTS[test['test']]}, {words.test_p_text(test['test'], test['p_value'])}"
        if not test["is_primary"] and test["fdr"] > max(1.01 * test["p_value"], 0.001):
            text += f", or {test['fdr']:.2g} allowing for the other endpoints"
        return f"{text}; {self.counted(test)}"

    def finding(self, claim: str, text: str, answer: Answer = "described", **own: Any) -> Finding:
        shared = {"population": self.cohort, "endpoint": self.endpoint, "evidence": self.evidence}
        shared_groups: dict[str, Any] = shared | {"groups": list(self.groups.index)}
        return Finding(self.question, claim, text, answer, **shared_groups | own)

    def tested(self, claim: str, text: str, answer: Answer | None = None) -> Finding:
        """A claim that rests on its test."""
        return self.finding(claim, text, answer or self.answer, **self.test[_TEST])

    def obstacle(self) -> str:
        """Why there is no p-value."""
        test, name = self.test, words.endpoint(self.endpoint)
        if len(self.groups) == 1:
            return f"these patients form only one {self.results.noun}, so {name} is not compared."
        text = f"{name} cannot be compared ({self.counted(test)} with a group)."
        is_nested = len(self.table("survival_tests", test=self.family, df=0)) and test["events"] > 1
        if is_nested and self.cohort == "discovery" and _where(self.results) == _WITHIN:
            text += " No cohort holds two groups; `pool_cohorts: true` compares across cohorts."
        return text

    def ends(self) -> tuple[str, str]:
        """The worst and the best group, by observed over expected events."""
        kind = "responders" if self.is_response else "events"
        excess = (self.groups[kind] / self.groups[f"expected_{kind}"]).astype(float).dropna()
        excess *= -1 if self.is_response else 1
        return excess.idxmax(), excess.idxmin()

    def order(self) -> str:
        worst, best = ends = list(self.ends())[:: -1 if self.is_response else 1]
        first, last = (words.group(name, self.results.noun) for name in (worst, best))
        first = first if first == worst else words.capital(first)  # a given name keeps its case
        shown = f" ({figures})" if (figures := self._of_groups(ends)) else ""
        if endpoint_words.is_stratified(self.results, self.cohort) and figures.endswith(_TURNED):
            first = f"Within cohorts, {words.group(worst, self.results.noun)}"
        if self.is_response:
            return f"{first} responds most often and {last} least{shown}."
        if self.has_competing and self.family != "gray":
            return f"{first} has the highest and {last} the lowest."
        return f"{first} fares worst and {last} best{shown}."

    def _of_groups(self, names: list[str]) -> str:
        """Their rates, incidences or medians, which need not be in the order of the test."""
        is_crude = endpoint_words.is_stratified(self.results, self.cohort)
        crude = ", in all cohorts together" * is_crude
        if self.is_response:
            values = self.groups.loc[names, "rate"]
            text = words.join(f"{rate:.0%}" for rate in values) + crude
        elif self.has_competing:
            rows = endpoint_words.incidence_at(self.table("cumulative_incidence"))
            if not len(last := rows[rows["days"] == rows["days"].max()].set_index("subtype")):
                return ""
            values = last.loc[names, "estimate"]
            text = words.join(f"{share:.0%}" for share in values)
            text += f" by {words.months(last['days'].iloc[0])}{crude}"
        else:
            medians = self.groups.loc[names, "median_days"].astype(float) / words.DAYS_PER_MONTH
            if not medians.count():
                return ""
            told = ["not reached" if pd.isna(m) else f"{m:.1f} months" for m in medians]
            text, values = f"medians {words.join(told)}", -medians
        is_turned = bool(values.iloc[0] < values.iloc[1])
        return text + _TURNED * is_turned

    def ratio(self, model: str) -> Iterator[Finding]:
        """That of the only two groups."""
        claim = "odds_ratio" if self.is_response else "hazard_ratio"
        rows = self.table(f"{claim}s", model=model, variable="subtype")
        rows = rows.rename(columns={"odds_ratio": "hr", "responders": "events"})
        if len(rows) == 1 and pd.notna((row := rows.iloc[0])["hr"]):
            ratio = words.ratio_text(row["hr"], row["lower"], row["upper"])
            kind = "cause-specific " * self.has_competing + claim.replace("_", " ")
            text = f"The {model} {kind} of {row['level']} against {row['reference']} is {ratio}."
            if self.family == "gray" and model == "unadjusted":
                text += " It compares the rates in those who have had neither event."
            figures = row[["lower", "upper", "p_value", "patients", "events"]]
            yield self.finding(claim, text, model=model, estimate=row["hr"], **figures)

    def definition(self) -> Iterator[Finding]:
        """Its landmark, cut-off and the like."""
        if notes := endpoint_words.notes(self.results, self.cohort, self.endpoint):
            yield self.finding("endpoint", " ".join(notes))

    def adjusted(self) -> Iterator[Finding]:
        """Whether a difference that was shown is more than the covariates'."""
        screen = self.table("covariate_screen")
        named = [*self.results.settings["covariates"]]
        if not named or self.answer != "yes":
            return
        reasons = dict.fromkeys(named, "not recorded in every cohort")
        recorded = {row.covariate.lower(): row.reason for row in screen.itertuples()}
        reasons |= {name: recorded[name.lower()] for name in named if name.lower() in recorded}
        lacking = {n: why for n, why in reasons.items() if pd.notna(why) and why not in IMPLIED}
        causes = "; ".join(
            f"{words.join((name for name in lacking if lacking[name] == why), 'or')} ({why})"
            for why in dict.fromkeys(lacking.values())
        )
        if not (held := words.join(name for name in reasons if name not in lacking)):
            yield self.finding("adjusted_survival", f"Not adjusted for {causes}.", "not_testable")
            return
        test = self.table("survival_tests", test="likelihood_ratio", term="subtype").iloc[0]
        answer = answer_to(test["p_value"])
        model = "logistic" if self.is_response else "Cox"
        figures = f"{model} model, {words.p_text(test['p_value'])}; {self.counted(test)}"
        text = {
            "yes": f"The difference remains after adjusting for {held} ({figures}).",
            "not_shown": f"The difference is no longer significant after adjusting for {held} "
            f"({figures}).",
            "not_testable": f"The difference cannot be told apart from that of {held}.",
        }[answer]
        if self.family == "gray" and answer != "not_testable":  # The model is of another quantity.
            shown = "differs" if answer == "yes" else "is not shown to differ"
            text = f"Adjusted for {held}, the cause-specific hazard {shown} ({figures})."
        text += _missing(screen, self.test["patients"] - test["patients"])
        text += f" Not adjusted for {causes}." if lacking else ""
        yield self.finding("adjusted_survival", text, answer, model="adjusted", **test[_TEST])
        yield from self.ratio("adjusted")


_WITHIN = " within cohorts"


def findings(results: Results) -> Iterator[Finding]:
    tests = deciding(results.table("survival_tests", cohort="discovery"))
    if not len(tests):
        return
    for row in tests.sort_values("is_primary", ascending=False, kind="stable").itertuples():
        if row.evidence == "apparent":
            continue
        found = Comparison(results, Topic.OUTCOME, "discovery", row.endpoint, row.evidence)
        yield from _primary(found) if row.is_primary else [_secondary(found)]


def _primary(found: Comparison) -> Iterator[Finding]:
    results, name = found.results, found.name
    where = f"between the {results.nouns}{_where(results)}"
    if found.answer == "yes":
        text = f"Yes: {name} differs {where} ({found.figures}). {found.order()}"
    elif found.answer == "not_shown":
        text = f"No evidence of a difference in {name} {where} ({found.figures})."
    else:
        text = f"That cannot be tested: {found.obstacle()}"
    yield found.tested("survival", text)
    yield from found.ratio("unadjusted")
    yield from found.definition()
    yield found.finding(
        "evidence", " ".join([*_caveats(found), words.evidence_text(found.evidence)])
    )
    yield from _within_cohorts(found)
    yield from found.adjusted()


def _secondary(found: Comparison) -> Finding:
    name = found.name
    if found.answer == "yes":
        text = f"Yes for {name}, a secondary endpoint ({found.figures}). {found.order()}"
    elif found.answer == "not_shown":
        text = f"Not shown for {name}, a secondary endpoint ({found.figures})."
    else:
        text = f"Not tested: {found.obstacle()}"
    notes = endpoint_words.notes(found.results, found.cohort, found.endpoint)
    return found.tested("secondary_survival", " ".join([text, *notes]))


def _where(results: Results) -> str:
    if len(results.table("study_cohorts", role="discovery")) < 2:
        return ""
    return ", with the cohorts pooled" if results.settings["pool_cohorts"] else _WITHIN


def _within_cohorts(found: Comparison) -> Iterator[Finding]:
    """Pooled groups may differ only as their cohorts do."""
    tests = found.table("survival_tests", test=f"{found.family}_within_cohorts")
    if not len(tests):
        return
    test, cohorts = tests.iloc[0], found.results.table("study_cohorts", role="discovery")["cohort"]
    answer, figure = (
        answer_to(test["p_value"]),
        words.test_p_text(found.test["test"], test["p_value"]),
    )
    within = (
        f"within each cohort ({words.join(sorted(cohorts))})"
        if len(cohorts) < 5
        else "within each cohort"
    )
    text = {
        "yes": f"Yes {within}: {figure}.",
        "not_shown": f"Not shown {within}: {figure}.",
        "not_testable": f"Not testable {within}: none holds two groups.",
    }[answer]
    if answer == "yes":
        pairs = permutations(found.groups.index, 2)  # A given name may itself hold " vs ".
        worst, best = next(pair for pair in pairs if " vs ".join(pair) == test["term"])
        worst, best = (best, worst) if found.is_response else (worst, best)
        is_turned = found.answer == "yes" and (best, worst) == found.ends()
        text += f" There {worst} fares worst and {best} best{', the other way round' * is_turned}."
    elif found.answer == "yes":
        text += " So the pooled difference may be that between the cohorts."
    yield found.finding("survival_within_cohorts", text, answer, **test[_TEST])


def _missing(screen: pd.DataFrame, left_out: int) -> str:
    imputed = screen[screen["is_imputed"]]
    if len(imputed):
        counts = words.join(f"{row.missing:,} of {row.covariate}" for row in imputed.itertuples())
        return f" Missing values were multiply imputed: {counts}."
    return (
        f" Left out for a missing covariate: {words.count(left_out, 'patient')}."
        if left_out
        else ""
    )


def _caveats(found: Comparison) -> list[str]:
    """What the evidence level alone does not tell."""
    results, caveats = found.results, []
    if found.evidence == "cross_validated":
        if problem := results.summary("held_out").get("problem"):
            caveats.append(
                f"The procedure could not be refitted on half of the patients: {problem}."
            )
        apparent = deciding(replace(found, evidence="apparent").table("survival_tests"))
        for row in apparent.itertuples():
            p_text = words.test_p_text(row.test, row.p_value)
            caveats.append(f"The apparent {p_text}, from all patients, is no evidence.")
    for factor in results.table("structure", verdict="follows_batch").get("batch_factor", []):
        if not results.has("splits"):  # a tree has set that split aside
            caveats.append(f"The groups follow {factor}, so this compares its levels too.")
    if "outcome" in results.artefacts["patients"].marks:
        caveats.append("An outcome chose the patients, so this need not hold for others.")
    is_from_file = any("labels" in own for own in results.settings.get("learners", {}).values())
    if is_from_file and found.evidence != "unverified":
        caveats.append("Some labels came from a file; whether outcomes shaped them is not known.")
    return caveats
