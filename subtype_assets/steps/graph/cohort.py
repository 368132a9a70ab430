"""The nodes of a cohort: one for each part, and one that numbers its versions."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from subtype_assets.errors import InputError
from subtype_assets.specs.base import expand, parse_yaml, validate
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.steps.graph.delivery import with_delivery
from subtype_assets.steps.graph.outcome_names import OUTCOME
from subtype_assets.store.graph import Node

if TYPE_CHECKING:
    from subtype_assets.steps.graph.catalogue import Catalogue

_DESCRIPTIONS = {
    "samples": "One row is a sample of any view, normals included, with its patient and type.",
    "clinical": "One row is a patient's clinical variables, after rename, recode and group.",
    "endpoints": "One row is a patient's time to event or censoring, in days, for one endpoint.",
    "mutations": "One row is a non-silent mutation. Beside it: the samples that were sequenced.",
}


@dataclass(frozen=True)
class Outline:
    """What studies need to know of a cohort to plan their steps. Each version records its own."""

    parts: list[str]
    scales: dict[str, str]
    endpoints: list[str]
    outcome_columns: list[str]
    treatment: dict[str, Any] | None
    batch: str | None
    id_space: str | None


@dataclass(frozen=True)
class Cohort:
    """A cohort as a study uses it. `scope` is cohorts/NAME or, if pinned, cohorts/NAME@VERSION."""

    name: str
    scope: str
    outline: Outline

    def key(self, part: str) -> str:
        return f"{self.scope}/{part}"

    @property
    def origin(self) -> dict[str, Any]:
        """What a step needs, beside the tables, to tell who its patients are."""
        outline = self.outline
        arm = outline.treatment and outline.treatment["arm"]
        return {"batch": outline.batch, "id_space": outline.id_space, "arm": arm}


def locate(folder: Path, written: str) -> Path:
    """The file or folder that a YAML file in `folder` names."""
    path = folder / expand(written)
    if not path.exists():
        raise InputError(
            f'the file "{written}" does not exist. Restore it or correct the path, which is '
            f"relative to the lake's folder {folder.name}/."
        )
    return path


def add_cohort(catalogue: "Catalogue", name: str, text: str, where: str) -> Cohort:
    given = with_delivery(catalogue.layout, name, parse_yaml(text, where))
    spec = validate(CohortSpec, given, where, text)
    parts = spec.parts()
    outline = Outline(
        parts=sorted(parts),
        scales={view: settings.scale for view, settings in spec.views.items()},
        endpoints=list(spec.endpoints),
        outcome_columns=spec.outcome_columns(),
        treatment=spec.treatment.model_dump() if spec.treatment else None,
        batch=spec.batch,
        id_space=spec.id_space,
    )
    cohort = Cohort(name, f"cohorts/{name}", outline)
    views = {f"view/{view}": cohort.key(view) for view in spec.views}
    nodes = [
        Node(
            cohort.key(part),
            f"subtype_assets.steps.cohort:{'view' if part in spec.views else part}",
            _DESCRIPTIONS.get(part, "One row is a sample's values in this view, as delivered."),
            params={"part": part, "settings": parts[part].settings},
            inputs=views if part == "samples" else {},
            files={path: locate(catalogue.layout.cohorts, path) for path in parts[part].paths},
            context={"spec": spec},
            marks=(OUTCOME,) if part == "endpoints" else (),
            is_gate=True,
        )
        for part in dict.fromkeys([*spec.views, *parts])
    ]
    version = Node(
        cohort.key("version"),
        "subtype_assets.steps.cohort_version:build",
        "One row is the cohort's current version. Each change in its content gets a new number.",
        params={
            "outline": asdict(outline),
            "definition": spec.model_dump(mode="json", exclude_defaults=True, exclude={"source"}),
        },
        inputs={part: cohort.key(part) for part in parts},
        commits=True,
        is_gate=True,
    )
    catalogue.graph.add_scope([*nodes, version])
    if spec.refresh:
        catalogue.graph.schedules[cohort.scope] = spec.refresh
    return cohort
