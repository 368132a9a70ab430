"""Taking erased patients out of a download as soon as it has come."""

from subtype_assets.audit.erasure.downloads import UnfitDownload
from subtype_assets.audit.erasure.erased_files import redact_named
from subtype_assets.audit.people.removals import SCREEN
from subtype_assets.errors import InputError
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.run import call_step
from subtype_assets.store.step import Inputs


def screen_download(layout: Layout, cohort: str) -> None:
    """Needs the lock. A cohort that cannot be read yet is screened by its first run."""
    redact_named(layout, cohort)
    try:
        graph = build_graph(layout, Ledger(layout), [f"cohorts/{cohort}"])
        if node := graph.nodes.get(f"cohorts/{cohort}/{SCREEN}"):
            call_step(node, Inputs(node, {}, Objects(layout), {}, []))
    except UnfitDownload:
        raise
    except InputError:
        return
