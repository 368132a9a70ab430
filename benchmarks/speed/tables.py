"""The results as the Markdown tables of docs/benchmarks.md."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import features, targets
from benchmarks.speed.methods import INPUTS, case_name
from benchmarks.speed.ours import METHODS
from benchmarks.speed.peers import HIGHER_TARGETS, PEERS, RECORDED, YARDSTICK
from benchmarks.speed.session import Record
from benchmarks.speed.targets import figure

Results = dict[str, Record]

START, END = "<!-- python -m benchmarks writes from here -->", "<!-- to here -->"

_TITLES = {
    "100": "100 simulated patients",
    "1000": "1,000 simulated patients",
    "10000": "10,000 simulated patients",
    "stand_in": "MOVICS's ten on the stand-in",
    "brca_769": "769 breast tumours",
    "lung": "970 lung tumours",
}
_HEADER = ["Method", "Seconds", "MB", "Peer", "Its seconds", "Its MB", "Times as fast", "Agreement"]
_HEADER += ["ARI with known classes", "Target"]
_MISSED = "**missed**"


def write(results: Results, page: Path) -> None:
    before, _, rest = page.read_text().partition(START)
    page.write_text(f"{before}{START}\n\n{render(results)}\n\n{END}{rest.partition(END)[2]}")


def render(results: Results) -> str:
    from benchmarks.validity.suite import markdown

    if not results:
        return "Nothing has been measured."
    failures = [[f"`{name}`"] for name, record in results.items() if "error" in record]
    sections = [
        ("Studies and commands", targets.HEADER, list(targets.rows(results, "study"))),
        ("Refreshing", targets.HEADER, list(targets.rows(results, "refresh"))),
        ("Each interface at each size", features.HEADER, list(features.rows(results))),
        ("Scale", targets.HEADER, list(targets.rows(results, "scale"))),
        *((_TITLES[source], _HEADER, _method_rows(results, source)) for source in INPUTS),
        ("Cases that failed to run", ["Case"], failures),
    ]
    tables = [
        f"### {title}\n\n{markdown(header, rows)}" for title, header, rows in sections if rows
    ]
    return "\n\n".join([_machine(results), *tables])


def _machine(results: Results) -> str:
    machine = results["machine"]
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    text = (
        f"{machine['processor']}, {machine['cores']} cores, {machine['memory_gb']} GB. {versions}."
    )
    scale = _recorded_scale(results)
    return text + (f" Recorded times are multiplied by {scale:.2f}." if scale else "")


def _recorded_scale(results: Results) -> float | None:
    ward = results.get(case_name("hierarchical", "lung", PEERS["hierarchical"][0]), {})
    return None if ward.get("is_capped") or "seconds" not in ward else ward["seconds"] / YARDSTICK


def _method_rows(results: Results, source: str) -> list[list[str]]:
    rows, timed = [], {}
    for method in METHODS:
        if "seconds" in (ours := results.get(case_name(method, source), {})):
            timed[method] = ours
            for peer, theirs in list(_peers(results, method, source)) or [("", {})]:
                rows.append(_row(f"`{method}`", ours, peer, theirs, HIGHER_TARGETS.get(method, 0)))
    if source == "stand_in" and timed.keys() == RECORDED[source].keys():
        recorded = sum(next(_peers(results, method, source))[1]["seconds"] for method in timed)
        ours = {
            "seconds": sum(record["seconds"] for record in timed.values()),
            "is_capped": any(record.get("is_capped") for record in timed.values()),
        }
        rows.append(_row("**all ten**", ours, "R MOVICS (recorded)", {"seconds": recorded}, 50))
    return rows


def _peers(results: Results, method: str, source: str) -> Iterator[tuple[str, Record]]:
    for peer in PEERS.get(method, []):
        if "seconds" in (record := results.get(case_name(method, source, peer), {})):
            yield peer.name, record
    if recorded := RECORDED.get(source, {}).get(method):
        scale = _recorded_scale(results)
        label = "recorded" if scale else "recorded, not scaled"
        yield f"R {recorded[0]} ({label})", {"seconds": recorded[1] * (scale or 1)}


def _row(method: str, ours: Record, peer: str, theirs: Record, wanted: float = 0) -> list[str]:
    recovery = " / ".join(f"{who['recovery']:.2f}" for who in (ours, theirs) if "recovery" in who)
    if not theirs:
        return [method, *_cost(ours), "", "", "", "", "", recovery, ""]
    ratio, verdict = _judge(ours, theirs, peer.startswith("R "), wanted)
    return [
        method,
        *_cost(ours),
        peer,
        *_cost(theirs),
        ratio,
        _agreement(theirs),
        recovery,
        verdict,
    ]


def _cost(record: Record) -> list[str]:
    mark = "> " * record.get("is_capped", False) + "~" * ("share" in record)
    return [
        mark + figure(record["seconds"]),
        figure(record["peak_mb"]) if "peak_mb" in record else "",
    ]


def _judge(ours: Record, theirs: Record, is_r: bool, wanted: float) -> tuple[str, str]:
    """A peer that was stopped gives a lower bound, which can meet a target but not miss one."""
    ratio, is_bound = theirs["seconds"] / ours["seconds"], theirs.get("is_capped", False)
    wanted = wanted or (10 if is_r and (is_bound or theirs["seconds"] > 10) else 2)
    if ours.get("is_capped"):
        return "", f"{wanted}×: open"
    verdict = "met" if ratio >= wanted else "open" if is_bound else _MISSED
    if ours.get("recovery", 1) < theirs.get("recovery", 0) - 0.05:
        verdict = f"{_MISSED}, answers worse"
    return "> " * is_bound + figure(ratio), f"{wanted}×: {verdict}"


def _agreement(record: Record) -> str:
    forms = {"ari": "ARI {:.2f}", "jaccard": "edges {:.2f}", "difference": "within {:.0e}"}
    return "".join(form.format(record[name]) for name, form in forms.items() if name in record)
