"""A validation cohort's values as the locked model sees them, for steps that describe it."""

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.transfer.model import LockedView, Platform
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import load_state
from subtype_assets.steps.transfer.calls import gather, load_assigned
from subtype_assets.steps.transfer.model import load_model
from subtype_assets.steps.transfer.validation_patients import VALIDATION_SAMPLES
from subtype_assets.store.step import Inputs


def load_measured(inputs: Inputs, cohort: str) -> tuple[Groups, list[tuple[LockedView, Floats]]]:
    """The calls, and each view that has a route: a row for each patient, in discovery's columns.

    The inputs are those of `StudyGraph.as_called`.
    """
    calls = load_assigned(inputs, f"assignments/{cohort}")
    platform = load_state(inputs, f"assignments/{cohort}", "platform", Platform)
    used = inputs.frame(f"validation_samples/{cohort}", VALIDATION_SAMPLES)
    used, views = used[used["role"] == "validation"], []
    for view in [] if platform.refusal else load_model(inputs).views:
        if route := platform.routes.get(view.delivered):
            alias = f"view/{view.delivered}/{cohort}"
            values = view.harmonise(gather(inputs, alias, view, used, calls.patients), route)
            views.append((view, view.stage.transform(values) if view.stage else values))
    return calls, views
