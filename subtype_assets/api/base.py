"""What every group of verbs shares: the lake's folders."""

from pathlib import Path

from subtype_assets.errors import InputError
from subtype_assets.store.layout import Layout

_HOW_TO_START = "Name another with --lake, or begin with `subtype add` or `subtype demo`."


class Verbs:
    """Each verb imports what it needs when it is called, so that none waits for another's."""

    def __init__(self, root: str | Path | None = None) -> None:
        self.layout = Layout(root)

    def __repr__(self) -> str:
        return f"Lake({str(self.layout.root)!r})"

    def _prune_erased(self) -> bool:
        """Take erased figures out of the lake's own Dagster history. False if a run is at work."""
        from subtype_assets.audit.erasure.purge import UNPRUNED

        if (self.layout.dagster / UNPRUNED).exists():
            from subtype_assets.orchestration.instance import prune

            prune(self.layout)
        return not (self.layout.dagster / UNPRUNED).exists()

    def _require_folder(self) -> None:
        if not self.layout.root.is_dir():
            raise InputError(f"There is no lake at {self.layout.root}. {_HOW_TO_START}")

    def _require_definitions(self) -> None:
        folders = self.layout.cohorts, self.layout.studies, self.layout.ledger
        if not any(folder.is_dir() for folder in folders):
            raise InputError(f"The lake at {self.layout.root} has no cohort yet. {_HOW_TO_START}")
