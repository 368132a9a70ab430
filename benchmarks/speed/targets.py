"""The targets for whole commands, and the table that says which were met."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks.speed.session import Record


@dataclass(frozen=True)
class Target:
    """A case's time is at most `most` times that of the case `base`, or `least` times shorter."""

    what: str
    case: str
    base: str | None = None
    most: float | None = None
    least: float | None = None
    gigabytes: float | None = None
    recovery: float | None = None


BASES = {
    "floor": "the floor",
    "lung": "the lung study",
    "plain_script": "the plain script (extrapolated)",
    "plain_script_short": "the plain script with our 5 SOM epochs (extrapolated)",
    "import_dagster": "`import dagster`",
    "import_pandas": "`import pandas`",
    "read_pandas": "`pandas.read_csv`",
    "read_once": "a tenth of it",
    "sha256sum": "`sha256sum`",
    "expression_1000": "1,000 patients",
    "cold": "the cold run",
    "status_1": "one study",
    "workers_1_3000": "one worker",
    "workers_1_10000": "one worker",
}
TARGETS = {
    "study": [
        Target("Lung study, cold", "lung", "floor", most=10, gigabytes=3),
        Target("Lung study, cold", "lung", "plain_script", least=20),
        Target("Lung study, cold", "lung", "plain_script_short", least=20),
        Target("With GO and Reactome", "lung_more_sets", "lung", most=2),
        Target("Adding a validation cohort", "add_validation", "lung", most=0.25),
        Target("Network preset on the lung tumours, cold", "network", "lung", most=2),
        Target("Quality-of-life preset at the paper's size, cold", "trial", "lung", most=1),
        Target("`subtype demo`", "demo", "import_dagster", most=10),
        Target("The demo from Python", "demo_python", "import_dagster", most=10),
        Target("The demo by `dagster job execute`", "demo_dagster", "import_dagster"),
        Target("The demo's first run, which compiles kernels", "first_run", "import_dagster"),
        Target("`subtype classify`, one patient", "classify", "import_pandas", most=1.5),
        Target("`subtype --help`", "help", "import_pandas", most=1),
        Target("Lung counts into the lake, start-up aside", "read", "read_pandas", most=1),
        Target("Ten times the counts, start-up aside", "read_tenfold", "read_once", most=12),
        Target("`subtype audit verify`, start-up aside", "verify_net", "sha256sum", most=2),
    ],
    "refresh": [
        Target("The lung study less 50 patients, cold", "cold"),
        Target("The 50 patients come", "more_patients", "cold"),
        Target("Nothing changed", "idle", "import_dagster", most=1),
        Target("90 days more follow-up", "follow_up", "cold", most=0.25),
        Target("One setting of SNF", "one_setting", "cold"),
        Target("`status` of 50 simulated studies of 20 cohorts", "status_50", "status_1", most=2),
    ],
    "scale": [
        Target("1,000 patients by 20,000 genes", "expression_1000", recovery=0.9),
        Target("10,000 by 20,000", "expression_10000", "expression_1000", 15, None, 8, 0.9),
        Target("1,000 by 450,000 methylation probes", "methylation", gigabytes=8),
        Target("Quality-of-life preset on 50,000 patients", "trial", gigabytes=8),
        Target("A million gene pairs by 500 patients", "million_pairs", gigabytes=2),
        Target(
            "3,000 resamples on two Dask workers", "workers_2_3000", "workers_1_3000", least=1.6
        ),
        Target(
            "10,000 resamples on two Dask workers", "workers_2_10000", "workers_1_10000", least=1.6
        ),
    ],
}
HEADER = ["Case", "Seconds", "Peak GB", "Beside", "Its seconds", "Result", "Target", ""]


def figure(number: float) -> str:
    return (
        f"{number:,.0f}" if number >= 100 else f"{number:.3g}" if number >= 1 else f"{number:.2g}"
    )


def rows(results: dict[str, Record], group: str) -> Iterator[list[str]]:
    timed = _with_derived(
        {
            name.removeprefix(f"{group}/"): record
            for name, record in results.items()
            if name.startswith(f"{group}/") and "seconds" in record
        }
    )
    for target in TARGETS[group]:
        if ours := timed.get(target.case):
            yield _row(target, ours, timed.get(target.base))


def _with_derived(timed: dict[str, Record]) -> dict[str, Record]:
    if script := timed.get("plain_script"):
        timed["plain_script_short"] = {"seconds": script["with_our_som_steps"]}
    if (whole := timed.get("verify")) and (start := timed.get("verify_start")):
        timed["verify_net"] = whole | {"seconds": whole["seconds"] - start["seconds"]}
    return timed


def _row(target: Target, ours: Record, base: Record | None) -> list[str]:
    ratio = ours["seconds"] / base["seconds"] if base else None
    gigabytes = ours["peak_mb"] / 1000
    found = (
        [f"{figure(1 / ratio)}× as fast" if target.least else f"{figure(ratio)}×"] if base else []
    )
    found += [f"ARI {ours['recovery']:.2f}"] if "recovery" in ours else []
    found += [ours["note"]] if "note" in ours else []
    demands: list[tuple[float | None, str, Callable[[], bool]]] = [
        (target.most, "at most {}×", lambda: ratio <= target.most),
        (target.least, "at least {}×", lambda: 1 / ratio >= target.least),
        (target.gigabytes, "under {} GB", lambda: gigabytes < target.gigabytes),
        (target.recovery, "ARI {}", lambda: ours["recovery"] >= target.recovery),
    ]
    asked = [(words.format(limit), holds) for limit, words, holds in demands if limit]
    if not asked or (target.base and not base):
        verdict = "not compared" if asked else ""
    else:
        verdict = "met" if all(holds() for _, holds in asked) else "**missed**"
    beside = [BASES[target.base], figure(base["seconds"])] if base else ["", ""]
    wanted = ", ".join(words for words, _ in asked)
    measured = [figure(ours["seconds"]), figure(gigabytes)]
    return [target.what, *measured, *beside, ", ".join(found), wanted, verdict]
