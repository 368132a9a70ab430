"""Whether a study that has been released, or validates a release, keeps to the locked plan."""

from collections.abc import Iterator, Sequence

from subtype_assets.report import words
from subtype_assets.report.findings.record import Finding, Topic
from subtype_assets.report.results import Results

_MOST_NAMED = 6


def findings(results: Results) -> Iterator[Finding]:
    if not results.has("locks"):
        return
    lock, found = results.table("locks")["release"].iloc[-1], results.table("deviations")
    new, earlier = found[found["released_in"].isna()], found.dropna(subset="released_in")
    if len(new):
        text = f"No. {words.count(len(new), 'deviation')} from the plan locked in {lock}: "
        yield Finding(Topic.PLAN, "plan", text + _listed(list(new["text"])), "no")
    elif len(earlier):
        yield Finding(Topic.PLAN, "plan", f"In part: only as amended, in {lock}.", "partly")
    else:
        yield Finding(Topic.PLAN, "plan", f"Yes: nothing departs from {lock}.", "yes")
    if len(earlier):
        names = words.join(earlier["released_in"].unique())
        text = f"Amended in {names}: {_listed(list(earlier['text'].unique()))}"
        yield Finding(Topic.PLAN, "amendments", text)


def _listed(texts: Sequence[str]) -> str:
    rest = len(texts) - _MOST_NAMED
    more = [f"and {rest} more, in the view `deviations`"] if rest > 0 else []
    return "; ".join([*texts[:_MOST_NAMED], *more]) + "."
