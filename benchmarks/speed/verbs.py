"""Each verb through each interface at each size, `export` beside its study, and the presets."""

import shlex
import shutil
import sys
from functools import partial
from hashlib import sha256

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.speed.cases import SUBTYPE, Case
from benchmarks.speed.lakes import STUDIES, write_lake
from benchmarks.speed.stopwatch import measure
from subtype_assets import Lake

SIZES = (100, 1000, 10_000)
INTERFACES = ("python", "command", "dagster")
PRESETS = [name for name in STUDIES if name != "tree"]

_QUERY = "'select subtype, count(*) from labels group by all'"
_COUNTS, _PATIENT = "'{lake}/data/demo/elsewhere.counts.tsv'", "'first-00001'"
# A call on `Lake` and the same command, in the order in which they are made.
VERBS = {
    "status": ("status()", "status"),
    "sql": (f"sql({_QUERY})", f"sql {_QUERY}"),
    "diff": ("diff('study')", "diff study"),
    "table": (
        "results('study').table('table_1').to_csv('{lake}/table.csv')",
        "table study table_1 --out '{lake}/table.csv'",
    ),
    "figure": (
        "results('study').figure('heat_map').savefig('{lake}/figure.pdf')",
        "figure study heat_map --out '{lake}/figure.pdf'",
    ),
    "export": ("export('study')", "export study"),
    "release": ("release('study')", "release study"),
    "sample-size": ("sample_size('study@1')", "sample-size study@1"),
    "classify": (
        f"classify('study@1', {_COUNTS}, like='elsewhere')",
        f"classify study@1 {_COUNTS} --like elsewhere",
    ),
    "audit verify": ("verify()", "audit verify"),
    "audit explain": (f"explain('study', {_PATIENT})", f"audit explain study --patient {_PATIENT}"),
    "audit export": (
        "export_bundle('study@1', with_data=True)",
        "audit export study@1 --with-data",
    ),
    "audit replay": ("replay('study@1')", "audit replay study@1"),
    "repair": ("repair()", "repair"),
    "withdraw": (
        f"withdraw('first', {_PATIENT}, 'Test')",
        f"withdraw first {_PATIENT} --reason Test",
    ),
    "erase": (f"erase('first', {_PATIENT}, 'Test')", f"erase first {_PATIENT} --reason Test --yes"),
    "clean": ("clean()", "clean"),
    "add": (f"add('added', {_COUNTS})", f"add added {_COUNTS}"),
}


def _extend_follow_up(lake):
    """Everyone in one cohort who was censored is seen again, 90 days later."""
    path = lake / "data/demo/first.clinical.tsv"
    clinical = pd.read_table(path)
    clinical["pfi_days"] += 90 * (clinical["pfi_event"] == 0)
    clinical.to_csv(path, sep="\t", index=False)


# What changes in the lake before each run.
BUILDS = {
    "cold": lambda lake: None,
    "nothing changed": lambda lake: None,
    "new follow-up": _extend_follow_up,
    "new validation cohort": lambda lake: shutil.copy(
        lake / "later/elsewhere.yaml", lake / "cohorts"
    ),
}


def cases(is_tiny):
    sizes = SIZES[:1] if is_tiny else SIZES
    found = {
        "export": Case(
            partial(_steps, ["cold", "export"], "command"), (write_lake, "tree", sizes[-1])
        )
    }
    for size in sizes:
        for interface in INTERFACES:
            steps = [*BUILDS] if interface == "dagster" else [*BUILDS, *VERBS]
            found[f"verbs/{size}/{interface}"] = Case(
                partial(_steps, steps, interface), (write_lake, "tree", size)
            )
    for size in sizes[:2]:
        for name in PRESETS:
            found[f"presets/{size}/{name}"] = Case(
                partial(_steps, ["cold"], "command"), (write_lake, name, size)
            )
    return found


def _steps(steps, interface, lake, source):
    shutil.copytree(source, lake, dirs_exist_ok=True)
    for step in steps:
        try:
            if step in BUILDS:
                BUILDS[step](lake)
                yield step, _build(interface, lake) | _answer(Lake(lake))
            else:
                costs = _call(interface, lake, *VERBS[step])
                yield step, costs | (_exported(lake) if step == "export" else {})
        except RuntimeError as error:
            yield step, {"error": str(error)}


def _call(interface, lake, method, words):
    if interface == "command":
        return measure(SUBTYPE, *shlex.split(words.format(lake=lake)), "--lake", lake)
    program = "from subtype_assets import Lake; Lake('{lake}')." + method
    return measure(sys.executable, "-c", program.format(lake=lake))


def _build(interface, lake):
    if interface != "dagster":
        return _call(interface, lake, "run()", "run")
    variables = {"SUBTYPE_LAKE": str(lake), "DAGSTER_HOME": str(lake / "store/dagster")}
    if not (lake / "store").exists():
        measure(sys.executable, "-m", "subtype_assets.orchestration.instance", **variables)
    job = ("job", "execute", "-m", "subtype_assets.definitions", "-j", "refresh")
    return measure(SUBTYPE.with_name("dagster"), *job, **variables)


def _answer(lake):
    """A hash of the labels, and how well they recover any planted subtypes."""
    labels = lake.sql("from labels join clinical using (cohort, patient) order by cohort, patient")
    answer = {"labels": sha256(labels[["patient", "subtype"]].to_csv().encode()).hexdigest()[:16]}
    if "planted_subtype" in labels:
        both = labels[["planted_subtype", "subtype"]].astype(str).to_numpy().T
        answer["ari"] = adjusted_rand_score(*both)
    return answer


def _exported(lake):
    return {"files": sum(path.is_file() for path in (lake / "exports").rglob("*"))}
