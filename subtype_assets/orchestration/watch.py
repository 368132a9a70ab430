"""What the sensor decides: which cohorts and studies are due for a refresh."""

from collections.abc import Sequence
from typing import NamedTuple

from subtype_assets.orchestration.settling import change_times, changed_at, is_recent
from subtype_assets.orchestration.survey import survey
from subtype_assets.steps.graph.lake import build_graph, removed_scopes
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import digest, scope_of


class Memory(NamedTuple):
    """Hashes kept between ticks.

    Attributes
    ----------
    state
        Of the lake as it was last acted on.
    shown
        Of each fault that a run has already failed with.
    reloaded
        Of the graph that the code server was last asked to load.
    """

    state: str = ""
    shown: Sequence[str] = ()
    reloaded: str = ""


class Watch:
    """One look at a lake. It reads no data file that may still be growing.

    Attributes
    ----------
    unsettled
        Scopes with a file that was touched a moment ago, and those that use them.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.ledger = Ledger(layout)
        self.graph = graph = build_graph(layout, self.ledger)
        self._times = change_times(layout, graph)
        recent = {scope for scope, moment in self._times.items() if is_recent(moment)}
        keys = {node.key for scope in recent for node in graph.scopes.get(scope, [])}
        faults = {graph.problems[scope] for scope in recent & graph.problems.keys()}
        self.unsettled = recent | {scope_of(key) for key in graph.downstream(keys)}
        self.unsettled |= {scope for scope, fault in graph.problems.items() if fault in faults}
        self._removed = removed_scopes(layout, self.ledger)
        # An editor may save a file by removing it first.
        self.unsettled |= {
            s for s in self._removed if is_recent(changed_at(layout.root / s.split("/")[0]))
        }

    def due(self, memory: Memory, loaded_at: float) -> tuple[list[str], Memory]:
        """The scopes to refresh now, and what to remember.

        Nothing is asked for twice unless a file has changed, the definitions were loaded again or
        a run has made progress. So a run that dies without a trace is not repeated for ever.
        """
        done = {(e.kind, e.subject) for e in self.ledger.listing if e.kind not in ("run", "reuse")}
        state = digest(
            [loaded_at, self.graph.shape(), self._times, sorted(self.unsettled), len(done)]
        )
        if state == memory.state or self.layout.is_locked():
            return [], memory
        settled = sorted(self._times.keys() - self.unsettled)
        scopes = set(self._removed) - self.unsettled
        shown = {digest([s, self.graph.problems.get(s)]) for s in self.unsettled} & {*memory.shown}
        if settled:
            found = survey(self.layout, settled)
            blocked = {scope_of(key) for key in found.graph.downstream(set(found.failures))}
            scopes |= {scope_of(entry.asset) for entry in found.stale} - blocked
            faults = {digest([*fault]): fault[0] for fault in found.graph.problems.items()}
            scopes |= {scope for fault, scope in faults.items() if fault not in memory.shown}
            shown |= faults.keys()
        return sorted(scopes - self.unsettled), memory._replace(state=state, shown=sorted(shown))
