"""Every method beside its peers: CPU seconds on one thread, peak memory and agreement."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.speed import inputs
from benchmarks.speed.contender import Contender
from benchmarks.speed.ours import CLUSTERINGS, METHODS
from benchmarks.speed.peers import HIGHER_TARGETS, PEERS, RECORDED, Peer
from benchmarks.speed.session import Record, Session
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.registry import LEARNERS

SIZES = ("100", "1000", "10000")
REAL = {
    "stand_in": inputs.write_stand_in,
    "brca_769": inputs.write_breast,
    "lung": inputs.write_lung,
}
INPUTS = (*SIZES, *REAL)

_OUR_CAP = 60
_LEAST_CAP = 3
_QUICK_PEERS = ("kmeans", "hierarchical", "spectral")  # whose Python peers finish on real data


def case_name(method: str, source: str, peer: Peer | None = None) -> str:
    return f"methods/{method}/{source}/{peer.name if peer else 'ours'}"


def is_run(method: str, source: str, peer: Peer | None = None) -> bool:
    if source in SIZES:
        return True
    if peer:
        return method in _QUICK_PEERS and bool(peer.run) and source != "stand_in"
    if source == "brca_769":
        return method in LEARNERS
    is_learner = source == "lung" and method in LEARNERS and method != "pfa"  # It needs two views.
    return is_learner or method in RECORDED[source]


def run(session: Session) -> None:
    session.prepared("tiny", inputs.write_simulated, 80, 300)
    for source in session.inputs:
        with suppress(RuntimeError):  # Each case that needs the input will report this.
            _folder(session, source)
    with ThreadPoolExecutor(session.cores) as pool:
        list(pool.map(lambda method: _run_method(session, method), METHODS))


def _folder(session: Session, source: str) -> Path:
    if source in SIZES:
        return session.prepared(source, inputs.write_simulated, int(source))
    return session.prepared(source, REAL[source])


def _run_method(session: Session, method: str) -> None:
    for peer in [None, *PEERS.get(method, [])]:
        contender = Contender(method, peer, session.work / "inputs/tiny", session.environment(1))
        try:
            for source in INPUTS:
                if source in session.inputs and is_run(method, source, peer):
                    name = case_name(method, source, peer)
                    session.case(name, _measure, session, contender, method, source, peer)
        finally:
            contender.stop()


def _measure(
    session: Session, contender: Contender, method: str, source: str, peer: Peer | None
) -> Record:
    folder = _folder(session, source)
    answer, our_answer = (session.work / case_name(method, source, who) for who in (peer, None))
    answer.parent.mkdir(parents=True, exist_ok=True)
    ours = session.results.get(case_name(method, source), {})
    if peer and (bound := _known_bound(session, method, source, peer)):
        return {"seconds": bound, "is_capped": True}
    record = contender.time(folder, answer, _cap(session, source, ours) if peer else _OUR_CAP)
    if peer and source in SIZES and (share := peer.share(int(source))) < 1:
        record |= {"seconds": record["seconds"] / share, "share": share}
    if record.get("is_capped"):
        return record
    found = np.fromfile(answer)
    if method in CLUSTERINGS:
        record["recovery"] = _rand(found, np.load(folder / "classes.npy"))
    if peer and "seconds" in ours and not ours.get("is_capped"):
        record |= _agreement(method, np.fromfile(our_answer), found)
    return record


def _known_bound(session: Session, method: str, source: str, peer: Peer) -> float | None:
    """Where a peer was stopped on fewer patients, if another try could not settle more."""
    if source not in SIZES[1:]:
        return None
    smaller = session.results.get(case_name(method, SIZES[SIZES.index(source) - 1], peer), {})
    ours = session.results.get(case_name(method, source), {}).get("seconds", 0)
    needed = ours * HIGHER_TARGETS.get(method, 2 if peer.run else 10)
    reachable = session.cap / min(1, peer.share(int(source)))
    if smaller.get("is_capped") and not smaller["seconds"] < needed < reachable:
        return smaller["seconds"]
    return None


def _cap(session: Session, source: str, ours: Record) -> float:
    """On simulated data a peer is stopped early once it has lost by more than any target asks."""
    if source not in SIZES or "seconds" not in ours:
        return session.cap
    return min(session.cap, max(_LEAST_CAP, 21 * ours["seconds"]))


def _agreement(method: str, ours: np.ndarray, theirs: np.ndarray) -> Record:
    """A peer that did part of a loop is compared on that part."""
    if method in CLUSTERINGS:
        return {"ari": _rand(ours, theirs)}
    if method == "network_search":
        return {"jaccard": float(np.minimum(ours, theirs).sum() / np.maximum(ours, theirs).sum())}
    return {"difference": float(np.abs(ours[: len(theirs)] - theirs).max() / np.abs(theirs).max())}


def _rand(first: np.ndarray, second: np.ndarray) -> float:
    return adjusted_rand(first.astype(np.int64), second.astype(np.int64))
