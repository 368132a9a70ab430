"""The verb that turns results into files for a paper."""

from pathlib import Path

from subtype_assets.api.base import Verbs
from subtype_assets.store import history
from subtype_assets.store.ledger import Ledger


class Exporting(Verbs):
    def export(
        self, study: str, out: str | Path | None = None, at: int | str | None = None
    ) -> Path:
        """Write a study's figures, tables (CSV, Excel, Word) and calls (AnnData, ADaM).

        Parameters
        ----------
        out
            The folder, which is also returned. Default: exports/STUDY in the lake.
        at
            A run's number or a release. Default: the current results.
        """
        from subtype_assets.audit.withdrawn import has_withdrawn, withdrawn_of
        from subtype_assets.report.export import export_study
        from subtype_assets.store.objects import Objects

        ledger = Ledger(self.layout)
        manifest = history.current(ledger, f"studies/{study}", at)
        folder = Path(out) if out else self.layout.make_exports() / study
        tokens = withdrawn_of(ledger, manifest)
        source = f"release {at}" if "@" in str(at) else f"study {study}, run {manifest.run}"
        objects = Objects(self.layout)
        export_study(manifest, objects, folder, source, lambda t: t[~has_withdrawn(t, tokens)])
        return folder
