"""A team's Dagster in this process, with a lake as its guest."""

import dagster as dg

from subtype_assets.orchestration import build_lake_defs
from subtype_assets.orchestration.command import QUIET


def key(text):
    return dg.AssetKey.from_user_string(text)


class Deployment:
    def __init__(self, lake, *own, instance=None):
        self.lake, self.own, self.cursor = lake, list(own), None
        self.instance = instance or dg.DagsterInstance.ephemeral()
        self.load()

    def load(self):
        theirs = dg.Definitions(self.own)
        self.defs = dg.Definitions.merge(build_lake_defs(self.lake), theirs)

    def materialise(self, *keys):
        """These assets, as with the UI's button; by default all."""
        job = self.defs.resolve_implicit_global_asset_job_def()
        return self._execute(job, list(map(key, keys)) or None)

    def refresh(self, request=None):
        job = self.defs.resolve_job_def("refresh")
        return self._execute(job, *([request.asset_selection, request.tags] if request else []))

    def tick(self):
        """The run that the sensor asks for, if any."""
        context = dg.build_sensor_context(self.instance, self.cursor, definitions=self.defs)
        tick = self.defs.resolve_sensor_def("files_changed").evaluate_tick(context)
        self.cursor = tick.cursor or self.cursor
        return next(iter(tick.run_requests), None)

    def last(self, text):
        event = self.instance.get_latest_materialization_event(key(text))
        return event and event.asset_materialization

    def events(self, text):
        return len(self.instance.fetch_materializations(key(text), 100).records)

    def marked(self):
        """The assets that say that they are out of date."""
        held = (asset.to_user_string() for asset in self.instance.get_asset_keys())
        return {text for text in held if (e := self.last(text)) and "out of date" in e.metadata}

    def _execute(self, job, selection=None, tags=None):
        return job.execute_in_process(
            QUIET, self.instance, asset_selection=selection, tags=tags, raise_on_error=False
        )


def failures(result):
    errors = (event.step_failure_data.error for event in result.get_step_failure_events())
    return [(error.cause or error).message for error in errors]
