"""The nodes of a cohort: one for each part, and one that numbers its versions."""

import json
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from subtype_assets.audit.people.removals import (
    SCREEN,
    Removed,
    all_erased,
    removed_from,
    screen_settings,
)
from subtype_assets.errors import InputError
from subtype_assets.specs.base import expand, parse_yaml, validate
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.steps.graph.delivery import with_delivery
from subtype_assets.steps.graph.outcome_names import OUTCOME, is_outcome_name, names_in
from subtype_assets.store.graph import Graph, Node
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import Manifest

# During a replay: the only files that can be read, by cohort ("" for the study) and written path.
KEPT_FILES: ContextVar[dict[tuple[str, str], Path] | None] = ContextVar("kept", default=None)

# What a report says of an endpoint, beyond what its rows show.
_TOLD = {"unit", "landmark", "cutoff", "blank"}
_DESCRIPTIONS = {
    "samples": "One row is a sample of any view, normals included, with its patient and type.",
    "clinical": "One row is a patient's clinical variables, after rename, recode and group.",
    "endpoints": "One row is a patient's time to event or censoring, in days, for one endpoint. "
    "Beside it: responses.",
    "mutations": "One row is a non-silent mutation. Beside it: the samples that were sequenced.",
    "qol_scores": "One row is a patient's score on one scale of a questionnaire, at one visit.",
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
    responses: list[str] = field(default_factory=list)
    definitions: list[dict[str, Any]] = field(default_factory=list)

    @property
    def all_endpoints(self) -> list[str]:
        """Times to events and responses, in the order of the cohort's file."""
        return [own["name"] for own in self.definitions] or self.endpoints

    def definition(self, endpoint: str) -> dict[str, Any]:
        return next((d for d in self.definitions if d["name"] == endpoint), {"name": endpoint})


@dataclass(frozen=True)
class Cohort:
    """A cohort as a study uses it. `scope` is cohorts/NAME or, if pinned, cohorts/NAME@VERSION."""

    name: str
    scope: str
    outline: Outline
    removed: Removed = field(default_factory=Removed)
    is_screened: bool = False

    @classmethod
    def pinned(cls, ledger: Ledger, manifest: Manifest) -> "Cohort":
        """An earlier version. Patients who have withdrawn since are barred from it too."""
        outline = Outline(**manifest.artefacts[manifest.head].params["outline"])
        scope = f"{manifest.scope}@{manifest.summary['version']}"
        removed = removed_from(ledger, manifest.name, outline.id_space)
        return cls(
            manifest.name, scope, outline, removed, f"{manifest.scope}/{SCREEN}" in manifest.own
        )

    def key(self, part: str) -> str:
        return f"{self.scope}/{part}"

    @property
    def screen(self) -> dict[str, str]:
        """The input that tells of removed patients whom the cohort has under other names."""
        return {f"{SCREEN}/{self.name}": self.key(SCREEN)} if self.is_screened else {}

    @property
    def origin(self) -> dict[str, Any]:
        """What a step needs, beside the tables, to tell who its patients are."""
        outline = self.outline
        arm = outline.treatment and outline.treatment["arm"]
        origin = {"batch": outline.batch, "id_space": outline.id_space, "arm": arm}
        return origin | ({"withdrawn": self.removed.withdrawn} if self.removed.withdrawn else {})


def locate(folder: Path, written: str, cohort: str = "") -> Path:
    """The file or folder that a YAML file in `folder` names."""
    if (kept := KEPT_FILES.get()) is not None:
        if (cohort, written) not in kept:
            raise InputError(f'"{written}" is not among the kept sources, and no other is read.')
        return kept[cohort, written]
    path = folder / expand(written)
    if not path.exists():
        raise InputError(
            f'the file "{written}" does not exist. Restore it or correct the path, which is '
            f"relative to the lake's folder {folder.name}/."
        )
    return path


def add_cohort(graph: Graph, ledger: Ledger, name: str, text: str, where: str) -> Cohort:
    given = with_delivery(ledger.layout, name, parse_yaml(text, where))
    spec = validate(CohortSpec, given, where, text)
    removed = removed_from(ledger, name, spec.id_space)
    parts = spec.parts(knows_patients=bool(ledger.erasures))
    outline = Outline(
        parts=sorted(parts),
        scales={view: settings.scale for view, settings in spec.views.items()},
        endpoints=[name for name, own in spec.endpoints.items() if not own.response],
        responses=[name for name, own in spec.endpoints.items() if own.response],
        definitions=[
            {"name": name} | own.model_dump(mode="json", include=_TOLD)
            for name, own in spec.endpoints.items()
        ],
        outcome_columns=spec.outcome_columns(),
        treatment=spec.treatment.model_dump() if spec.treatment else None,
        batch=spec.batch,
        id_space=spec.id_space,
    )
    screening = screen_settings(ledger, name, spec.id_space)
    cohort = Cohort(name, f"cohorts/{name}", outline, removed, bool(screening))
    screen = cohort.screen if ledger.erasures else {}
    erased = {"erased": removed.erased} if removed.erased else {}
    views = {f"view/{view}": cohort.key(view) for view in spec.views}
    nodes = [
        Node(
            cohort.key(part),
            f"subtype_assets.steps.cohorts.parts:{'view' if part in spec.views else part}",
            _DESCRIPTIONS.get(part, "One row is a sample's values in this view, as delivered."),
            params={"part": part, "settings": parts[part].settings} | erased,
            inputs=(views if part == "samples" else {}) | screen,
            files={p: locate(ledger.layout.cohorts, p, name) for p in parts[part].paths},
            marks=(OUTCOME,) if _reads_outcome(spec, part) else (),
            builds_first=True,
        )
        for part in parts
    ]
    version = Node(
        cohort.key("version"),
        "subtype_assets.steps.cohorts.version:build",
        "One row is the cohort's current version. Each change in its content gets a new number.",
        params={
            "outline": asdict(outline),
            "definition": definition_of(ledger, spec),
        },
        inputs={part: cohort.key(part) for part in parts} | cohort.screen,
        commits=True,
        builds_first=True,
    )
    if screening:
        first = Node(
            cohort.key(SCREEN),
            "subtype_assets.steps.cohorts.removals:build",
            "One row is the keyed hash of a removed patient who is here under another name.",
            params={"cohort": name, "parts": {n: p.settings for n, p in parts.items()}} | screening,
            files={written: path for node in nodes for written, path in node.files.items()},
            keeps_files=False,
            builds_first=True,
        )
        nodes.insert(0, first)
    graph.add_scope([*nodes, version])
    if spec.refresh:
        graph.schedules[cohort.scope] = spec.refresh
    return cohort


def definition_of(ledger: Ledger, spec: CohortSpec) -> dict[str, Any]:
    settings = spec.model_dump(mode="json", exclude_defaults=True, exclude={"source"})
    return without_erased(ledger, settings)


def without_erased(ledger: Ledger, definition: Any) -> Any:
    """Settings as they may be stored, when a condition still names an erased patient."""
    if not (tokens := all_erased(ledger)):
        return definition
    from subtype_assets.audit.people.tokens import Tokens

    text = json.dumps(definition, ensure_ascii=False)
    return json.loads(Tokens(ledger.layout, tokens).named_in([text]).scrub(text))


def _reads_outcome(spec: CohortSpec, part: str) -> bool:
    """The endpoints do, and so does a table of samples that `rows` chooses by an outcome."""
    tables = (
        [spec.samples, *spec.population_tables()] if part == "samples" else [spec.views.get(part)]
    )
    names = [name for table in tables if table and table.rows for name in names_in(table.rows)]
    named = (name for name in names if name.upper() != "AVAL")  # any ADaM table's values
    is_outcome = part in ("endpoints", "qol_scores")
    return is_outcome or any(is_outcome_name(n, spec.outcome_columns()) for n in named)
