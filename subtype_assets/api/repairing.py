"""The verb that mends a lake."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from subtype_assets.api.building import Building
from subtype_assets.store import history
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.releases import seal


@dataclass(frozen=True)
class Repair:
    """What a repair did. Files are named by their paths within the lake.

    Attributes
    ----------
    restored
        Files that are again as the ledger records them.
    lost
        Why each of the others could not be made so. Nothing stands in their place.
    republished
        The cohorts and studies whose current results had such a file, and were published anew.
    problems
        What is still wrong.
    """

    restored: list[str]
    lost: dict[str, str]
    republished: list[str]
    problems: list[str]


class Repairing(Building):
    def repair(self, progress: Callable[[str], None] = lambda step: None) -> Repair:
        """Rebuild missing or damaged tables, kept sources, reports and release files.

        Parameters
        ----------
        progress
            Called with the key of each asset as work on it begins.

        Returns
        -------
        Repair
            The files that were `restored`, and those that are `lost`.

        Examples
        --------
        >>> Path("data_lake/releases/demo@1.json").unlink()
        >>> lake.repair().restored
        ['releases/demo@1.json']
        """
        from subtype_assets.audit.repair import restore
        from subtype_assets.audit.verification import verify
        from subtype_assets.steps.graph.lake import build_graph
        from subtype_assets.store.sources import stored_files

        self._require_definitions()
        layout = self.layout
        settings = [node.params for node in build_graph(layout, Ledger(layout)).nodes.values()]
        done = restore(layout, settings, _as_released, progress)
        restored, problems = done.files, []
        heads = {head.scope: head for head in Ledger(layout).heads()}
        incomplete = [
            scope
            for scope, head in heads.items()
            if not all(p.exists() for m in head.artefacts.values() for p in stored_files(layout, m))
        ]
        if incomplete:
            run = self.run(*incomplete, reason="repair", progress=progress, check=False)
            first, problems = done, run.problems
            done = restore(layout, settings, _as_released, progress)  # the run may have helped
            restored = sorted({*restored, *first.lost} - done.lost.keys())
        now = {head.scope: head.number for head in Ledger(layout).heads()}
        republished = [s for s in incomplete if now.get(s, 0) > heads[s].number]
        return Repair(restored, done.lost, republished, problems + verify(layout).breaks)


def _as_released(ledger: Ledger, entry: Entry) -> Iterator[bytes]:
    """The release's file, as each version of the product that the lake has seen would head it."""
    from importlib.metadata import version

    from subtype_assets.audit.plans.plan import Plan
    from subtype_assets.steps.transfer.release import gather_release
    from subtype_assets.store.objects import Objects

    manifest = history.current(ledger, f"studies/{entry['study']}", entry["run"])
    content = gather_release(manifest, Objects(ledger.layout))[0]
    content |= {"plan": Plan.of(manifest).to_json()} if "plan" in entry else {}
    for product in {version("subtype-assets"), *(run["product"] for run in ledger.entries("run"))}:
        yield seal({"name": entry["subject"], "product": product} | content)
