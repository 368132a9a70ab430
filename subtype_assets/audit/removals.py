"""Which withdrawals and erasures bear on a cohort. The planner reads this, so it stays light."""

from dataclasses import dataclass, field

from subtype_assets.audit.id_spaces import TCGA, declared_space
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Entry, Ledger

STAGING = "erasing"


@dataclass(frozen=True)
class Removed:
    """Keyed hashes of the patients, and of their samples, who left a cohort's id space."""

    withdrawn: list[str] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)


def removed_from(
    ledger: Ledger, cohort: str, id_space: str | None, before: float = float("inf")
) -> Removed:
    """`id_space` is the one that the cohort declares. `before` is an entry's number.

    An entry holds the tokens of the `patient` and, for each of its `cohorts`, of their samples.
    """
    spaces = {id_space} if id_space else {cohort, TCGA}  # only the data tell which default holds

    def applies(entry: Entry) -> bool:
        if cohort in entry["cohorts"] or entry["id_space"] in spaces:
            return True
        # The patient's own cohorts may have joined another id space since.
        names = entry["cohorts"] if entry["id_space"] else []
        return any(declared_space(ledger, name) in spaces for name in names)

    def tokens(kind: str) -> list[str]:
        entries = [e for e in ledger.entries(kind) if e["number"] < before and applies(e)]
        lists = [e["patient"] + e["cohorts"].get(cohort, []) for e in entries]
        return sorted({token for listed in lists for token in listed})

    return Removed(tokens("withdrawal"), tokens("erasure"))


def unfinished_erasures(ledger: Ledger) -> list[Entry]:
    return [e for e in ledger.erasures if not ledger.about("purge", str(e["number"]))]


def finish_erasures(layout: Layout) -> None:
    """Complete an erasure that was killed. It takes the lock only if there is one."""
    if (layout.store / STAGING).exists():
        from subtype_assets.audit.erasure import finish

        with layout.lock():
            finish(layout, Ledger(layout))
