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
    failed
        Scopes that could not be built. A study that only validates in one goes on without it.
    checks_methods
        Whether to check learners' settings too, which means importing them.
    """
    catalogue = Catalogue(layout, ledger, failed)
    studies = definitions_in(layout.studies)
    known = studies.keys() | catalogue.files.keys()
    for name in names:
        if name not in known:
            raise InputError(
                f'The lake at {layout.root} has no study "{name}". {suggest(name, known)}'
            )
    for name in catalogue.files:
        if not names or (name in names and name not in studies):
            with suppress(InputError):  # the catalogue has recorded it
                catalogue.current(name)
    for name, path in studies.items():
        if not names or name in names:
            where = f"studies/{path.name}"
            try:
                spec = parse_study(read_definition(path), where)
                study = StudyGraph(name, spec, catalogue, checks_methods)
                add_analyses(study)
            except InputError as error:
                catalogue.add_problem(f"studies/{name}", where, error)
            else:
                catalogue.graph.add_scope(study.nodes)
    return catalogue.graph


def removed_scopes(layout: Layout, ledger: Ledger) -> list[str]:
    """Cohorts and studies that have current results but no longer a YAML file."""
    defined = {
        folder.name: definitions_in(folder).keys() for folder in (layout.cohorts, layout.studies)
    }
    scopes = (scope.split("/") for scope in ledger.subjects("commit"))
    return [
        f"{kind}/{name}"
        for kind, name in scopes
        if kind in defined and name not in defined[kind] and ledger.head(f"{kind}/{name}")
    ]
