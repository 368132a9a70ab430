"""Whole commands, by the clock on every core, each beside what it is measured against."""

import gzip
import shutil
import time
from pathlib import Path

import yaml

from benchmarks.speed.inputs import HALLMARK, LUNG_COUNTS
from benchmarks.speed.interfaces import time_verb
from benchmarks.speed.session import ROOT, SUBTYPE, Record, Session, real_data
from subtype_assets.ingest.demo.files import write_demo

_MORE_SETS = ("genesets/go_bp.v7.5.1.symbols.gmt.gz", "genesets/reactome.v7.5.1.symbols.gmt")
_GENES = {"path": "${SUBTYPE_DATA}/lung/genes_gencode_v22.tsv.gz", "symbol": "symbol_v36"}


def run(session: Session) -> None:
    def case(name: str, measure, *arguments) -> None:
        session.case(f"study/{name}", measure, session, *arguments)

    for module in ("pandas", "dagster"):
        case(f"import_{module}", Session.time_import, module)
    case("help", _quick, SUBTYPE, "--help")
    case("demo", _best_of, 2, _demo)  # The first of the two compiles any kernel that is not cached.
    case("demo_python", _best_of, 2, _demo_in_python)
    case("demo_dagster", _demo_as_job)
    case("floor", _best_of, 2, Session.call, floor)
    case("lung", _example, "lung", "nsclc", "nsclc")
    case("lung_more_sets", _lung_with_more_sets)
    case("add_validation", _add_validation)
    case("classify", _classify)
    case("sha256sum", _checksums)
    case("verify", _verify)
    case("verify_start", _quick, SUBTYPE, "audit", "verify", "--help")
    case("network", _example, "network", "network", "lung_network")
    case("trial", _trial)
    case("read_pandas", Session.call, read_with_pandas)
    case("read", _read, None)
    case("read_once", _read, 1)
    case("read_tenfold", _read, 10)
    case("plain_script", _plain_script)
    case("first_run", _first_run)


def _quick(session: Session, *command: str | Path) -> Record:
    return session.time(*command, repeats=5)


def _best_of(session: Session, count: int, measure, *arguments) -> Record:
    runs = [measure(session, *arguments) for _ in range(count)]
    return min(runs, key=lambda record: record["seconds"])


def _demo(session: Session, **variables: str) -> Record:
    return session.time(SUBTYPE, "demo", "--lake", session.fresh_folder("demo"), **variables)


def _first_run(session: Session) -> Record:
    return _demo(session, NUMBA_CACHE_DIR=str(session.fresh_folder("kernels")))


def _demo_in_python(session: Session) -> Record:
    return time_verb(session, "python", session.fresh_folder("demo"), "demo")


def _demo_as_job(session: Session) -> Record:
    lake = session.fresh_folder("demo")
    write_demo(lake, "tree")
    return time_verb(session, "dagster", lake, "run")


def _trial(session: Session) -> Record:
    lake = session.fresh_folder("trial")
    write_demo(lake, "quality-of-life")
    return time_verb(session, "command", lake, "run")


def _example(session: Session, name: str, example: str, study: str, **settings) -> Record:
    """A study of examples/, from an empty lake."""
    lake = session.fresh_folder(name)
    built = shutil.ignore_patterns("store", "reports", "releases", "exports")
    shutil.copytree(ROOT / "examples" / example, lake, ignore=built, dirs_exist_ok=True)
    _edit(lake / f"studies/{study}.yaml", settings)
    return session.time(SUBTYPE, "run", study, "--lake", lake)


def _edit(path: Path, settings: dict) -> None:
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | settings, sort_keys=False))


def _lung_with_more_sets(session: Session) -> Record:
    files = [str(real_data() / path) for path in (HALLMARK, *_MORE_SETS)]
    return _example(session, "more_sets", "nsclc", "nsclc", gene_sets=files)


def _built_lung(session: Session) -> Path:
    """The lake of the cold run, brought up to date if the code has changed since."""
    lake = session.work / "lakes/lung"
    if not lake.exists():
        _example(session, "lung", "nsclc", "nsclc")
    session.time(SUBTYPE, "run", "nsclc", "--lake", lake)
    return lake


def _add_validation(session: Session) -> Record:
    """The first validation cohort: it is read, calibrated and tested, and the report is redrawn."""
    lake = session.fresh_folder("validated")
    shutil.copytree(_built_lung(session), lake, dirs_exist_ok=True)
    _edit(lake / "studies/nsclc.yaml", {"validation": ["array_gse50081"]})
    return session.time(SUBTYPE, "run", "nsclc", "--lake", lake)


def _classify(session: Session) -> Record:
    lake, patient = _built_lung(session), session.fresh_folder("patient") / "counts.tsv"
    with gzip.open(real_data() / LUNG_COUNTS[0], "rt") as counts:
        patient.write_text("".join("\t".join(row.split("\t", 2)[:2]) + "\n" for row in counts))
    session.time(SUBTYPE, "release", "nsclc", "--lake", lake, "--reason", "Benchmark")
    return _quick(session, SUBTYPE, "classify", "nsclc@1", patient, "--lake", lake)


def _verify(session: Session) -> Record:
    return _quick(session, SUBTYPE, "audit", "verify", "--lake", _built_lung(session))


def _checksums(session: Session) -> Record:
    lake = _built_lung(session)
    folders = [
        lake / part
        for part in ("store/objects", "store/sources", "store/ledger", "store/details", "releases")
    ]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return _quick(session, "sha256sum", *files)


def _plain_script(session: Session) -> Record:
    from benchmarks.speed.plain_study import main

    return session.call(main)


def floor() -> None:
    """The least that any such study does: read the counts, log them, decompose the Gram matrix."""
    import numpy as np

    values = np.log2(1 + np.hstack(_read_counts()).T)
    values -= values.mean(axis=0)
    np.linalg.eigh(values @ values.T)


def _read_counts() -> list:
    import pandas as pd

    return [pd.read_csv(real_data() / path, sep="\t", index_col=0) for path in LUNG_COUNTS]


def read_with_pandas() -> Record:
    _read_counts()
    started = time.perf_counter()
    _read_counts()
    return {"seconds": time.perf_counter() - started}


def _read(session: Session, copies: int | None) -> Record:
    """Both count files as delivered; or one, unzipped, with each gene's row `copies` times."""
    if copies is None:
        views = [{"path": str(real_data() / path), "genes": _GENES} for path in LUNG_COUNTS]
    else:
        views = [{"path": str(session.prepared(f"rows_{copies}", repeat_rows, copies) / "n.tsv")}]
    lake = session.fresh_folder("reading")
    (lake / "cohorts").mkdir()
    for number, view in enumerate(views):
        cohort = {"views": {"mrna": view | {"scale": "counts"}}}
        (lake / f"cohorts/counts_{number}.yaml").write_text(yaml.safe_dump(cohort))
    return session.call(read_into_lake, lake)


def repeat_rows(folder: str, copies: int) -> None:
    header, *rows = gzip.decompress((real_data() / LUNG_COUNTS[0]).read_bytes()).splitlines(True)
    with Path(folder, "n.tsv").open("wb") as file:
        file.write(header)
        file.writelines(b"G%d_%b" % (copy, row) for copy in range(copies) for row in rows)


def read_into_lake(folder: str) -> Record:
    """Parsing, checking, hashing and storing each view. A tiny cohort first pays for start-up."""
    from subtype_assets import Lake

    Path(folder, "tiny.tsv").write_text("gene\tS1\tS2\nTP53\t1\t2\nEGFR\t3\t4\nKRAS\t5\t6\n")
    Path(folder, "cohorts/tiny.yaml").write_text("views: {rna: {path: ../tiny.tsv, scale: counts}}")
    lake = Lake(folder)
    lake.run("tiny")
    lake.run()
    built = lake.sql("select sum(seconds) from builds where asset like '%/mrna'")
    return {"seconds": float(built.iloc[0, 0])}
