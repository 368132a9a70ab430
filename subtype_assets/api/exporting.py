"""Verbs that turn results into frames, figures and files for a paper."""

from pathlib import Path

from subtype_assets.api.base import Verbs
from subtype_assets.api.study import Study
from subtype_assets.store import history
from subtype_assets.store.ledger import Ledger


class Exporting(Verbs):
    def results(self, study: str, at: int | str | None = None) -> Study:
        """A study's findings, tables and figures: now, or as of a run's number or a release.

        Parameters
        ----------
        study
            The study's name.
        at
            A run's number or a release. Default: the current results.

        Returns
        -------
        Study
            It keeps to that version, whatever is run later.

        Examples
        --------
        >>> lake.results("demo", at="demo@1").findings["Are there subtypes?"]
        ['Yes, 2: A (36) and B (24)...']
        """
        self._require_folder()
        return Study(self.layout, history.current(Ledger(self.layout), f"studies/{study}", at))

    def export(
        self, study: str, out: str | Path | None = None, at: int | str | None = None
    ) -> Path:
        """Write a study's figures, tables (CSV, Excel, Word) and calls (AnnData, ADaM).

        Parameters
        ----------
        study
            The study's name.
        out
            The folder. Default: exports/STUDY in the lake.
        at
            A run's number or a release. Default: the current results.

        Returns
        -------
        Path
            The folder.

        Examples
        --------
        >>> (lake.export("demo", "for_paper") / "tables.docx").exists()
        True
        """
        from subtype_assets.api.opened import Opened
        from subtype_assets.report.export import export_study

        commit = history.current(Ledger(self.layout), f"studies/{study}", at)
        folder = Path(out) if out else self.layout.make_exports() / study
        source = f"release {at}" if "@" in str(at) else f"study {study}, run {commit.run}"
        opened = Opened(self.layout, commit)
        export_study(commit, opened.results, opened, folder, source)
        return folder
