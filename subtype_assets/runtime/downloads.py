"""Bringing cohorts' remote sources up to date, and recording what came."""

from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from subtype_assets.errors import InputError, SubtypeError
from subtype_assets.runtime.references import fetch_references
from subtype_assets.specs.base import parse_yaml
from subtype_assets.specs.study import parse_study
from subtype_assets.steps.graph.catalogue import definitions_in, read_definition
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import digest

if TYPE_CHECKING:
    from subtype_assets.ingest.remote.delivery import Delivery


def fetch_sources(
    layout: Layout, names: Sequence[str] = (), only_missing: bool = False
) -> list[str]:
    """Fetch for these cohorts, or those of these studies (default: all); give what failed.

    The named gene sets of the studies are fetched too, if the lake lacks them.

    It takes the lake's lock, so call it before a run and not within one. A source that is
    unchanged or cannot be reached changes nothing.
    """
    problems = []
    for name, source in sources_of(layout, names).items():
        from subtype_assets.ingest.remote.delivery import current_delivery

        try:
            delivery = current_delivery(layout.downloads / name)
            if not (only_missing and delivery and delivery.is_of(source)):
                fetch_source(layout, name, source)
        except SubtypeError as error:
            problems.append(f"cohorts/{name}: {error}")
    return problems + fetch_references(layout, names)


def fetch_source(layout: Layout, name: str, source: str) -> "Delivery":
    from subtype_assets.ingest.remote.fetch import fetch

    delivery = fetch(source, layout.downloads / name)
    if Ledger(layout).erasures:
        from subtype_assets.steps.cohorts.delivered import screen_download

        with layout.lock():
            screen_download(layout, name)
    files = digest([file.sha256 for file in delivery.files])
    last = Ledger(layout).latest("fetch", f"cohorts/{name}")
    if not last or last["checksums"] != files:
        with layout.lock():
            facts = {"source": delivery.source, "release": delivery.release, "checksums": files}
            Ledger(layout).append("fetch", f"cohorts/{name}", files=len(delivery.files), **facts)
    return delivery


def sources_of(layout: Layout, names: Sequence[str] = ()) -> dict[str, str]:
    """A file that cannot be read is passed over here; the run reports it."""
    sources = {}
    for name, path in definitions_in(layout.cohorts).items():
        with suppress(InputError):
            if "source" in (text := read_definition(path)):
                sources[name] = parse_yaml(text, name).get("source")
    patterns = list(names) or ["*"]
    studies, waiting = definitions_in(layout.studies) if sources else {}, list(names)
    while waiting:
        with suppress(InputError):
            if file := studies.pop(name := waiting.pop(), None):
                study = parse_study(read_definition(file), name)
                patterns += [*study.discovery, *study.validation]
                waiting += [study.parent] if study.parent else []
    wanted = (name for name in sources if any(fnmatchcase(name, p) for p in patterns))
    return {name: str(sources[name]) for name in wanted if sources[name]}
