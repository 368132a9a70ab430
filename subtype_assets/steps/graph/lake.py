"""The graph of a whole lake, from its YAML files. A faulty file costs only what depends on it."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from subtype_assets.errors import InputError, suggest
from subtype_assets.specs.study import parse_study
from subtype_assets.steps.graph.analyses import add_analyses
from subtype_assets.steps.graph.catalogue import Catalogue, definitions_in, read_definition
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
) -> Graph:
    """The nodes of the named studies or cohorts (default: all), and of the cohorts they use.

    Parameters
    ----------
    names
        NAME is a study if there is one, else a cohort. studies/NAME and cohorts/NAME say which.
    failed
        Scopes that could not be built. A study that only validates in one goes on without it.
    checks_methods
        Whether to check learners' settings too, which means importing them.
    """
    catalogue = Catalogue(layout, ledger, failed)
    studies = definitions_in(layout.studies)
    known = {f"cohorts/{name}" for name in catalogue.files} | {f"studies/{n}" for n in studies}
    wanted = {_scope_named(ledger, name, known) for name in names} or known
    for name in catalogue.files:
        if f"cohorts/{name}" in wanted:
            with suppress(InputError):  # the catalogue has recorded it
                catalogue.current(name)
    for name, path in studies.items():
        if f"studies/{name}" in wanted:
            where = f"studies/{path.name}"
            try:
                if name.lower() == "index":
                    raise InputError("reports/index.html lists the studies. Rename this one.")
                spec = parse_study(read_definition(path), where)
                study = StudyGraph(name, spec, catalogue, checks_methods)
                add_analyses(study)
            except Exception as error:  # whatever it is, it costs only this study
                catalogue.add_problem(f"studies/{name}", where, error)
            else:
                catalogue.graph.add_scope(study.nodes)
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
