"""What the analyses of a study use to add their nodes."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from subtype_assets.audit.plans.plan import Plan
from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.registry import LEARNERS, outside_learners
from subtype_assets.specs.study import StudySpec
from subtype_assets.steps.graph.catalogue import Catalogue
from subtype_assets.steps.graph.cohort import Cohort
from subtype_assets.steps.graph.inheritance import inherit
from subtype_assets.steps.graph.outcome_names import OUTCOME, is_outcome_name
from subtype_assets.steps.graph.references import locate_file
from subtype_assets.store.graph import Node
from subtype_assets.store.history import released

_EXPRESSION_NAMES = ("mrna", "rna", "rnaseq", "expression")


class StudyGraph:
    """The nodes of one study, in the order added.

    Attributes
    ----------
    parent
        The study that `within` names.
    stage
        The part of the workflow that nodes are now added to; a group in Dagster's UI.
    sources
        Inputs named harmonised/VIEW: the views that are clustered.
    all_endpoints
        The first is primary. `endpoints` are the times to events, and `responses` the others.
    skipped
        What each analysis that cannot be done would need. The report lists them.
    awaited
        The definition of each validation cohort that is left unread while the plan is locked.
    """

    def __init__(
        self,
        name: str,
        spec: StudySpec,
        catalogue: Catalogue,
        checks_methods: bool,
        parent: "StudyGraph | None" = None,
    ) -> None:
        self.name = name
        self._released_endpoints: list[str] = []
        self.spec = spec
        self.parent = parent
        self.catalogue = catalogue
        self.checks_methods = checks_methods
        self.stage = ""
        self.sources: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self.awaited: dict[str, dict[str, Any]] = {}
        self._nodes: dict[str, Node] = {}
        self.discovery = [catalogue.get(written) for written in catalogue.match(spec.discovery)]
        if spec.discovery and not self.discovery:
            raise InputError(f"no cohort matches `discovery`. {suggest('', catalogue.files)}")
        if parent and not spec.discovery:
            self.discovery = parent.discovery
        self.validation = self._validation_cohorts()
        if spec.release:
            self._inherit(spec.release)
        self.views = self._views()
        self.all_endpoints = self._endpoints()
        self.responses = self._responses()
        self.endpoints = [name for name in self.all_endpoints if name not in self.responses]

    @property
    def nodes(self) -> list[Node]:
        return list(self._nodes.values())

    @property
    def prepared(self) -> dict[str, str]:
        """The inputs that `load_prepared` reads."""
        return self.sources | self.each("prepared")

    def key(self, artefact: str) -> str:
        return f"studies/{self.name}/{artefact}"

    def add(self, artefact: str, step: str, description: str, **node: Any) -> str:
        """Add a node and give its key. `step` is "module:function" within `steps`."""
        key = self.key(artefact)
        step = f"subtype_assets.steps.{step}"
        for cohort in [*self.discovery, *self.validation]:  # whoever lists patients must bar some
            listings = {cohort.key("samples"), cohort.key("clinical")}
            if listings.intersection(node.get("inputs", {}).values()):
                node["inputs"] = node["inputs"] | cohort.screen
        self._nodes[key] = Node(key, step, description, stage=self.stage, **node)
        self._nodes[key].plugins.update(self._plugins(json.dumps(node.get("params"))))
        return key

    def _plugins(self, params: str) -> dict[str, str]:
        """A step can make only the learners that its parameters name."""
        methods = {str(given.get("method", name)) for name, given in self.spec.learners.items()}
        named = [m for m in sorted(methods - LEARNERS.keys()) if json.dumps(m) in params]
        found = filter(None, (outside_learners().get(method) for method in named))
        return {entry.value: entry.dist.name for entry in found if entry.dist}

    def own(self, *artefacts: str) -> dict[str, str]:
        """Inputs for those of the study's artefacts that exist, each under its own name."""
        return {name: self.key(name) for name in artefacts if self.key(name) in self._nodes}

    def each(self, folder: str) -> dict[str, str]:
        """Inputs for every artefact in a folder, such as "prepared", each under its own name."""
        start = len(self.key(""))
        return {key[start:]: key for key in self._nodes if key.startswith(self.key(f"{folder}/"))}

    def parts(self, part: str, cohorts: Sequence[Cohort] | None = None) -> dict[str, str]:
        """Inputs named PART/COHORT for each cohort (default: discovery) that has this part."""
        chosen = self.discovery if cohorts is None else cohorts
        return {f"{part}/{c.name}": c.key(part) for c in chosen if part in c.outline.parts}

    def measured(self, view: str) -> dict[str, str]:
        """Inputs named measured/COHORT: the view in each validation cohort that has it."""
        cohorts = [cohort for cohort in self.validation if view in cohort.outline.scales]
        return {f"measured/{cohort.name}": cohort.key(view) for cohort in cohorts}

    def as_called(self, cohort: Cohort) -> dict[str, str]:
        """The inputs that `load_measured` reads of a validation cohort."""
        name, held = cohort.name, [view for view in self.views if view in cohort.outline.scales]
        inputs = self.own("model", f"assignments/{name}", f"validation_samples/{name}")
        return inputs | {f"view/{view}/{name}": cohort.key(view) for view in held}

    def held_by(self, cohorts: Sequence[Cohort]) -> list[str]:
        """The study's endpoints, of either kind, that any of these cohorts has."""
        return [e for e in self.all_endpoints if any(e in c.outline.all_endpoints for c in cohorts)]

    @property
    def discovery_endpoints(self) -> list[str]:
        return [e for e in self.endpoints if any(e in c.outline.endpoints for c in self.discovery)]

    @property
    def expression_view(self) -> str | None:
        """The view that gene sets and signatures apply to: by its name, or else by its scale."""
        scales = {v: scale for c in self.discovery for v, scale in c.outline.scales.items()}
        named = [view for view in self.views if view.lower() in _EXPRESSION_NAMES]
        scaled = [view for view in self.views if scales[view] in ("counts", "tpm", "log2")]
        return next(iter(named + scaled), None)

    def primary_endpoint(self, needed_by: str) -> str:
        if not self.discovery_endpoints:
            kind = "a time to an event" if self.responses else "an endpoint"
            raise InputError(f"{needed_by} needs {kind}. Declare one in the cohort's file.")
        return self.discovery_endpoints[0]

    def files(self, *written: str) -> dict[str, Path]:
        return {path: locate_file(self.catalogue.ledger, path) for path in written}

    @property
    def outcome_columns(self) -> set[str]:
        """Those that the discovery cohorts declare."""
        return {name for cohort in self.discovery for name in cohort.outline.outcome_columns}

    def is_outcome(self, column: str) -> bool:
        return is_outcome_name(column, self.outcome_columns)

    def marks_of(self, columns: Iterable[str]) -> tuple[str, ...]:
        return (OUTCOME,) if any(map(self.is_outcome, columns)) else ()

    def is_marked(self, key: str) -> bool:
        """Whether an outcome lies upstream of one of this study's nodes."""
        node = self._nodes.get(key) or self.catalogue.graph.nodes.get(key)
        if not node:
            return OUTCOME in self.catalogue.graph.pinned[key].marks
        whole = (source for source in node.inputs.values() if source not in node.narrowed)
        return OUTCOME in node.marks or any(map(self.is_marked, whole))

    def add_columns(self, artefact: str, columns: Sequence[str], description: str) -> str:
        """A projection: the named clinical or sample columns of the study's patients, no others."""
        return self.add(
            artefact,
            "data.columns:project",
            description,
            inputs=self.own("patients") | self.parts("samples") | self.parts("clinical"),
            params={"columns": list(columns), "setting": artefact},
            marks=self.marks_of(columns),
            builds_first=True,
        )

    def _validation_cohorts(self) -> list[Cohort]:
        used = {cohort.name for cohort in self.discovery}
        cohorts = []
        for written in self.catalogue.match(self.spec.validation):
            if written.partition("@")[0] in used and written not in self.spec.validation:
                continue  # a pattern does not take in the discovery cohorts
            if self.catalogue.plan_only:
                self.awaited[written.partition("@")[0]] = self.catalogue.declared(written)
                self.skipped[f"Validation in {written}"] = "The plan was locked without reading it."
                continue
            cohort = self.catalogue.last_good(written)
            if not cohort or cohort.scope != f"cohorts/{written}":
                fate = "Its last good version is used." if cohort else "It is left out."
                needs = f"The cohort's present files cannot be read. {fate}"
                self.skipped[f"Validation in {written}"] = needs
            cohorts += [cohort] if cohort else []
        return cohorts

    def _views(self) -> list[str]:
        held = sorted({view for cohort in self.discovery for view in cohort.outline.scales})
        for view in [*self.spec.views, *self.spec.features.per_view] if self.discovery else []:
            if view not in held:
                raise InputError(f'no discovery cohort has a view "{view}". {suggest(view, held)}')
        views = sorted(set(self.spec.views)) or held
        if views and not any(all(v in c.outline.scales for c in self.discovery) for v in views):
            has = "; ".join(f"{c.name} has {', '.join(c.outline.scales)}" for c in self.discovery)
            raise InputError(
                f"the discovery cohorts share none of the study's views ({has}). "
                "Give the same kind of data the same view name in each cohort."
            )
        return views

    def _inherit(self, release: str) -> None:
        commit = released(self.catalogue.ledger, release).commit
        locked = Plan.of(commit)
        if locked.release:
            raise InputError(
                f"{release} holds no model of its own. Name {locked.release}, which it validates."
            )
        self.spec = inherit(self.spec, commit, self.catalogue.layout)
        self._released_endpoints = locked.endpoints

    def _endpoints(self) -> list[str]:
        cohorts = [*self.discovery, *self.validation]
        declared = [name for cohort in cohorts for name in cohort.outline.all_endpoints]
        declared += [name for own in self.awaited.values() for name in own.get("endpoints", {})]
        declared += [] if cohorts or self.awaited else self.spec.endpoints  # none has come yet
        held = list(dict.fromkeys([*self._released_endpoints, *declared]))
        for name in self.spec.endpoints:
            if name not in held:
                raise InputError(f'no cohort has an endpoint "{name}". {suggest(name, held)}')
        return list(dict.fromkeys(self.spec.endpoints)) or held

    def _responses(self) -> list[str]:
        cohorts = [*self.discovery, *self.validation]
        binary = {name: c.name for c in cohorts for name in c.outline.responses}
        timed = {name: c.name for c in cohorts for name in c.outline.endpoints}
        for name in self.all_endpoints:
            if name in binary and name in timed:
                raise InputError(
                    f'the endpoint "{name}" is a response in "{binary[name]}" and a time to an '
                    f'event in "{timed[name]}". Give the two different names.'
                )
        return [name for name in self.all_endpoints if name in binary]
