"""What a refresh costs, by the real command: on the lung example, and in a lake of many studies."""

import gzip
import shutil
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.speed.lakes import write_files
from benchmarks.speed.session import ROOT, SUBTYPE, Record, Session, real_data
from subtype_assets import Lake
from subtype_assets.ingest.demo.consensus import cohort_files
from subtype_assets.methods.simulate.tumours import Disease
from subtype_assets.specs.study import parse_study

_COUNTS, _CLINICAL = "TCGA-LUAD.htseq_counts.tsv.gz", "clinical.tsv"
_HELD_BACK = 50


def run(session: Session) -> None:
    lake = session.work / "lakes/growing"
    story = (cold, more_patients, idle, follow_up, one_setting)
    session.story({f"refresh/{step.__name__}": step for step in story}, session, lake)
    session.case("refresh/status_1", _status, session, 1, 2)
    session.case("refresh/status_50", _status, session, 50, 20)
    session.case("refresh/import_dagster", session.time_import, "dagster")


def cold(session: Session, lake: Path) -> Record:
    """The example, on its own copies of two files, less some adenocarcinoma patients."""
    session.fresh_folder(lake.name)
    for name in ("studies/nsclc.yaml", "cohorts/tcga_luad.yaml", "cohorts/tcga_lusc.yaml"):
        text = (ROOT / "examples/nsclc" / name).read_text()
        for own in (_COUNTS, _CLINICAL):
            text = text.replace(f"${{SUBTYPE_DATA}}/lung/tcga/{own}", f"../{own}")
        (lake / name).parent.mkdir(exist_ok=True)
        (lake / name).write_text(text)
    shutil.copyfile(real_data() / "lung/tcga" / _CLINICAL, lake / _CLINICAL)
    with gzip.open(real_data() / "lung/tcga" / _COUNTS, "rt") as whole:
        header = next(whole).rstrip("\n").split("\t")
        late = sorted({name[:12] for name in header[1:] if name[13:15] == "01"})[-_HELD_BACK:]
        kept = [column for column, sample in enumerate(header) if sample[:12] not in late]
        whole.seek(0)
        with gzip.open(lake / _COUNTS, "wt", compresslevel=1) as part:
            for row in (line.rstrip("\n").split("\t") for line in whole):
                print(*(row[column] for column in kept), sep="\t", file=part)
    return _run(session, lake)


def more_patients(session: Session, lake: Path) -> Record:
    shutil.copyfile(real_data() / "lung/tcga" / _COUNTS, lake / _COUNTS)
    record, moves = _run(session, lake), Lake(lake).diff("nsclc").details
    names = " to ".join("".join(sorted(moves[s].dropna().unique())) for s in ("before", "after"))
    counts = ", ".join(f"{n} {change}" for change, n in moves["change"].value_counts().items())
    return record | {"note": f"names {names}; {counts}"}


def idle(session: Session, lake: Path) -> Record:
    return session.time(SUBTYPE, "run", "--lake", lake, repeats=5)


def follow_up(session: Session, lake: Path) -> Record:
    extend_follow_up(lake / _CLINICAL, "pfi", "os")
    return _run(session, lake) | _learners_built(lake)


def one_setting(session: Session, lake: Path) -> Record:
    study = lake / "studies/nsclc.yaml"
    learners = parse_study(study.read_text(), study.name).learners | {"snf": {"neighbours": 30}}
    study.write_text(study.read_text() + yaml.safe_dump({"learners": learners}, sort_keys=False))
    return _run(session, lake) | _learners_built(lake)


def extend_follow_up(path: Path, *endpoints: str) -> None:
    """Everyone who was censored is seen again, 90 days later."""
    clinical = pd.read_csv(path, sep="\t", dtype=str)
    for endpoint in endpoints:
        days = clinical[f"{endpoint}_days"].astype(float)
        is_censored = clinical[f"{endpoint}_event"].astype(float) == 0
        clinical[f"{endpoint}_days"] = days + 90 * is_censored
    clinical.to_csv(path, sep="\t", index=False)


def _run(session: Session, lake: Path) -> Record:
    return session.time(SUBTYPE, "run", "--lake", lake)


def _learners_built(lake: Path) -> Record:
    last = "select asset from builds where not reused and run = (select max(run) from builds)"
    built = [key for key in Lake(lake).sql(last)["asset"] if "/base_partitions/" in key]
    return {"note": f"learners built: {', '.join(Path(key).name for key in built) or 'none'}"}


def _status(session: Session, studies: int, cohorts: int) -> Record:
    """For an up-to-date lake of simulated cohorts, each study being of two."""
    disease, lake = Disease(n_genes=300), session.fresh_folder("many")
    files = {"data/demo/genes.tsv": disease.genes.to_csv(sep="\t", index=False)}
    for number in range(cohorts):
        files |= cohort_files(f"c{number}", disease.batch(f"c{number}", 40, 0.0))
    for number in range(studies):
        pair = [f"c{number % cohorts}", f"c{(number + 1) % cohorts}"]
        settings = {"preset": "consensus", "discovery": pair, "correct": False}
        files[f"studies/s{number}.yaml"] = yaml.safe_dump(settings)
    write_files(lake, files)
    _run(session, lake)
    return session.time(SUBTYPE, "status", "--lake", lake, repeats=5)
