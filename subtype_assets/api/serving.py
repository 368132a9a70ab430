"""The verb that serves Dagster's UI."""

from collections.abc import Callable
from urllib.parse import quote

from subtype_assets.api.base import Verbs


class Serving(Verbs):
    def ui(
        self,
        port: int = 3000,
        read_only: bool = False,
        on_ready: Callable[[str], None] = print,
        report_port: int = 0,
    ) -> None:
        """Serve Dagster's UI on loopback, with the sensor and schedules, until interrupted.

        Parameters
        ----------
        port
            0 takes any that is free.
        read_only
            Whether to only show the lake: nothing can be launched, and nothing is watched.
        on_ready
            Called with the address once the UI answers.
        report_port
            Where the reports are served, for the UI's links to them.

        Examples
        --------
        >>> lake.ui(port=3000)  # doctest: +SKIP
        """
        from subtype_assets.orchestration.services import serve

        if read_only:
            self._require_definitions()
        self.layout.create()
        serve(self.layout, port, report_port, read_only, on_ready)

    def start_page(self) -> str:
        """Where to open the UI.

        Returns
        -------
        str
            The path to the findings of the only study, or else to the list of studies.

        Examples
        --------
        >>> lake.start_page()
        '/assets/studies/demo/report'
        """
        from subtype_assets.specs.lake import read_lake
        from subtype_assets.steps.graph.catalogue import definitions_in

        prefix = read_lake(self.layout.root / "lake.yaml").key_prefix
        studies = f"{prefix}/studies" if prefix else "studies"
        if len(names := [*definitions_in(self.layout.studies)]) == 1:
            return quote(f"/assets/{studies}/{names[0]}/report")
        return "/assets?asset-selection=" + quote(f'key:"{studies}/*/report"', safe="")
