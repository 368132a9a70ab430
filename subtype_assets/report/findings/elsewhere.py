"""Whether what discovery found holds in other cohorts."""

from collections.abc import Iterator

import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.report import words
from subtype_assets.report.findings import replication
from subtype_assets.report.findings.record import Finding, Topic
from subtype_assets.report.results import Results


def findings(results: Results) -> Iterator[Finding]:
    if results.has("platforms"):
        yield from replication.findings(results)
        yield _calls(results)
        yield from _recurrence(results)
        yield from _traits(results)
    if release := results.settings["release"]:
        text = f"The model is the release {release}, with {len(results.groups)} {results.nouns}."
        yield Finding(Topic.ELSEWHERE, "release", text, groups=results.groups)


def _calls(results: Results) -> Finding:
    platforms = results.table("platforms").sort_values("cohort")
    refused = platforms[platforms["transfer"] == "none"]
    used = platforms[platforms["transfer"] != "none"]
    sentences = []
    if len(used):
        called = f"{used['called'].sum():,} of {words.count(used['patients'].sum(), 'patient')}"
        model = "released model" if results.settings["release"] else "classifier"
        sentences.append(f"The {model} called {called} in {words.count(len(used), 'cohort')}.")
    withheld = refused["problem"].astype(str).str.contains("`case_mix", regex=False)
    if withheld.any():
        sentences.append(
            f"Calls are withheld in {words.join(refused['cohort'][withheld])}: on another platform "
            "they depend on the mix of subtypes, which its data leave open. Declare `case_mix`."
        )
    if len(refused := refused[~withheld]):
        sentences.append(f"Not evaluable: {words.join(refused['cohort'])}.")
    summaries = [results.summary(f"validation_samples/{cohort}") for cohort in platforms["cohort"]]
    if shared := sum(summary["shared_with_discovery"] for summary in summaries):
        sentences.append(f"Left out for being in discovery: {words.count(shared, 'patient')}.")
    return Finding(Topic.ELSEWHERE, "calls", " ".join(sentences), patients=used["called"].sum())


def _recurrence(results: Results) -> Iterator[Finding]:
    tested = results.table("recurrence", is_compared=True).dropna(subset="p_value")
    if len(tested):
        yield Finding(Topic.ELSEWHERE, "in_group_proportion", in_group_text(tested))


def in_group_text(tested: pd.DataFrame) -> str:
    """The shares come first: random borders also fall into a wide gap, so the test can miss it."""
    ends = dict.fromkeys(f"{end:.0%}" for end in tested["in_group_proportion"].agg(["min", "max"]))
    text = f"Of a group's patients, {' to '.join(ends)} have their nearest neighbour in that group."
    weak = "not count against the groups: even a wide gap can fail this test."
    if not (shown := (tested["fdr"] < ALPHA).sum()):
        return f"{text} That is not shown to be more than random borders give, which does {weak}"
    text += (
        f" That is more than random borders give in {shown} of "
        f"{words.count(len(tested), 'check')}; a cut through a continuum can do that too."
    )
    return text + f" The rest do {weak}" * bool(shown < len(tested))


def leading_traits(results: Results) -> pd.DataFrame:
    """The levels of one variable mirror each other, so each variable counts once in a cohort."""
    traits = results.table("clinical_recurrence")
    order = traits["discovery_z"].abs().round(6).sort_values(ascending=False, kind="stable").index
    return traits.loc[order].drop_duplicates(["cohort", "variable"])


def _traits(results: Results) -> Iterator[Finding]:
    if not results.has("clinical_recurrence"):
        return
    leading = leading_traits(results)
    agrees = leading["is_same_direction"].astype(bool)
    text = (
        f"Clinical traits that mark them in discovery, and were not clustered, point the same way "
        f"in {agrees.sum()} of {words.count(len(leading), 'check')}, significantly in "
        f"{(agrees & (leading['fdr'] < ALPHA)).sum()}."
    )
    yield Finding(Topic.ELSEWHERE, "clinical_traits", text)
