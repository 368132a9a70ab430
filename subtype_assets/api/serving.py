"""The verb that serves Dagster's UI."""

from collections.abc import Callable

from subtype_assets.api.base import Verbs


class Serving(Verbs):
    def ui(
        self, port: int = 3000, read_only: bool = False, on_ready: Callable[[str], None] = print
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
        """
        from subtype_assets.orchestration.services import serve

        if read_only:
            self._require_definitions()
        self.layout.create()
        serve(self.layout, port, read_only, on_ready)
