"""The graph of a whole lake, from its YAML files. A faulty file costs only what depends on it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from subtype_assets.errors import InputError, suggest
from subtype_assets.specs.base import parse_yaml
from subtype_assets.specs.study import StudySpec, parse_study
from subtype_assets.steps.graph.analyses import add_analyses
from subtype_assets.steps.graph.catalogue import Catalogue, definitions_in, read_definition
from subtype_assets.steps.graph.cohort import KEPT_FILES
from subtype_assets.steps.graph.idle import refuse_idle
from subtype_assets.steps.graph.study import StudyGraph
from subtype_assets.store.graph import Graph
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger


def build_graph(
    layout: Layout,
    ledger: Ledger,
    names: Sequence[str] = (),
    failed: Collection[str] = (),
    checks_methods: bool = False,
    plan_only: bool = False,
) -> Graph:
    """The nodes of the named studies or cohorts (default: all), and of all that they use.

    Parameters
    ----------
    names
        NAME is a study if there is one, else a cohort. studies/NAME and cohorts/NAME say which.
    failed
        Scopes that could not be built. A study that only validates in one goes on without it.
    checks_methods
        Whether to refuse idle settings, and check those of learners, which means importing them.
    plan_only
        Whether the studies leave their validation cohorts unread.
    """
    catalogue = Catalogue(layout, ledger, failed, plan_only)
    studies = definitions_in(layout.studies)
    known = {f"cohorts/{name}" for name in catalogue.files} | {f"studies/{n}" for n in studies}
    wanted = {_scope_named(ledger, name, known) for name in names} or known
    for name in catalogue.files:
        if f"cohorts/{name}" in wanted:
            with suppress(InputError):  # the catalogue has recorded it
                catalogue.current(name)
    built: dict[str, StudyGraph] = {}

    def add_study(name: str, children: tuple[str, ...] = ()) -> None:
        """After the study that it lies within, if any."""
        scope, where = f"studies/{name}", f"studies/{studies[name].name}"
        if name in built or scope in catalogue.graph.problems:
            return
        try:
            if name.lower() == "index":
                raise InputError("reports/index.html lists the studies. Rename this one.")
            text = read_definition(studies[name])
            spec = parse_study(text, where)
            parent = parent_of(spec.parent, (*children, name)) if spec.parent else None
            study = plan(name, parent, spec, checks_methods)
            if checks_methods and KEPT_FILES.get() is None:  # A replay spells out every default.
                refuse_idle(study, parse_yaml(text, where), partial(plan, name, parent))
        except Exception as error:  # whatever it is, it costs only this study and those within it
            catalogue.add_problem(scope, where, error)
        else:
            catalogue.graph.add_scope(study.nodes)
            built[name] = study

    def plan(
        name: str, parent: StudyGraph | None, spec: StudySpec, checks: bool = False
    ) -> StudyGraph:
        study = StudyGraph(name, spec, catalogue, checks, parent)
        add_analyses(study)
        return study

    def parent_of(name: str, children: tuple[str, ...]) -> StudyGraph:
        if name not in studies:
            raise InputError(f'`within` names no study "{name}". {suggest(name, studies)}')
        if name in children:
            circle = " in ".join([*children[children.index(name) :], name])
            raise InputError(f"`within` goes in a circle: {circle}. Remove it from one of them.")
        add_study(name, children)
        if name not in built:
            raise InputError(catalogue.graph.problems[f"studies/{name}"])
        return built[name]

    for name in studies:
        if f"studies/{name}" in wanted:
            add_study(name)
    return catalogue.graph


def _scope_named(ledger: Ledger, name: str, known: Collection[str]) -> str:
    for scope in (name, f"studies/{name}", f"cohorts/{name}"):
        if scope in known:
            return scope
    if name.startswith(("studies/", "cohorts/")) and ledger.history(name):
        return name  # its file was removed
    advice = suggest(name, {scope.split("/")[1] for scope in known})
    raise InputError(f'The lake at {ledger.layout.root} has no study "{name}". {advice}')


def removed_scopes(layout: Layout, ledger: Ledger, names: Sequence[str] = ()) -> list[str]:
    """Those of these scopes (default: all) that have current results but no longer a YAML file."""
    defined = {
        folder.name: definitions_in(folder).keys() for folder in (layout.cohorts, layout.studies)
    }
    scopes = (
        scope.split("/") for scope in ledger.subjects("commit") if not names or scope in names
    )
    return [
        f"{kind}/{name}"
        for kind, name in scopes
        if kind in defined and name not in defined[kind] and ledger.head(f"{kind}/{name}")
    ]
