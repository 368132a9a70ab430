"""Within an id space, one id is one person. By default it is the cohort's name, or TCGA's."""

from subtype_assets.store.ledger import Ledger

TCGA = "tcga"


def declared_space(ledger: Ledger, cohort: str) -> str | None:
    """The `id_space` of the cohort's last version."""
    versions = ledger.history(f"cohorts/{cohort}")
    last = versions[-1].artefacts[versions[-1].head] if versions else None
    return last.params["outline"]["id_space"] if last else None


def pair_of(one: str, other: str) -> str:
    return "/".join(sorted([one, other]))


def linked(ledger: Ledger, one: str, other: str) -> bool | None:
    """Whether one id means one person in two cohorts, if `subtype link` has said."""
    entry = ledger.latest("link", pair_of(one, other))
    return entry["is_same"] if entry else None


def cohorts_of(ledger: Ledger) -> list[str]:
    """Every cohort that has ever had a version."""
    return [s.split("/")[1] for s in ledger.subjects("commit") if s.startswith("cohorts/")]
