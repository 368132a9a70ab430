"""Within an id space, one id is one person. By default it is the cohort's name, or TCGA's."""

from subtype_assets.store.ledger import Ledger

TCGA = "tcga"


def declared_space(ledger: Ledger, cohort: str) -> str | None:
    """The `id_space` of the cohort's last version."""
    versions = ledger.history(f"cohorts/{cohort}")
    last = versions[-1].artefacts[versions[-1].head] if versions else None
    return last.params["outline"]["id_space"] if last else None
