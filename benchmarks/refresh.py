"""What a refresh costs: `python -m benchmarks.refresh` prints a Markdown table.

The lung rows need SUBTYPE_DATA. Every time is that of the real command, start-up included.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from subtype_assets import Lake
from subtype_assets.ingest.demo.consensus import cohort_files
from subtype_assets.methods.simulate.tumours import Disease
from subtype_assets.specs.study import parse_study

Row = tuple[str, float, str]

_EXAMPLE = Path(__file__).parents[1] / "examples" / "nsclc"
_SUBTYPE = Path(sys.executable).with_name("subtype")
_COUNTS, _CLINICAL = "TCGA-LUAD.htseq_counts.tsv.gz", "clinical.tsv"
_HELD_BACK = 50


def timed(*command: str | Path, repeats: int = 1) -> tuple[float, str]:
    """The least time that the command took, and what it printed."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        printed = subprocess.check_output(command, text=True)
        seconds.append(time.perf_counter() - started)
    return min(seconds), printed


def run(root: Path, repeats: int = 1) -> tuple[float, list[str]]:
    """The time, and the study's assets that were built."""
    seconds, printed = timed(_SUBTYPE, "run", "--json", "--lake", root, repeats=repeats)
    built = json.loads(printed)["built"]
    return seconds, [key.split("/", 2)[2] for key in built if key.startswith("studies/")]


def lung_lake(root: Path, tcga: Path) -> None:
    """The example, on its own copies of two files, less some adenocarcinoma patients."""
    for name in ("studies/nsclc.yaml", "cohorts/tcga_luad.yaml", "cohorts/tcga_lusc.yaml"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_EXAMPLE / name, root / name)
    for path in (root / "cohorts").iterdir():
        text = path.read_text()
        for name in (_COUNTS, _CLINICAL):
            text = text.replace(f"${{SUBTYPE_DATA}}/lung/tcga/{name}", f"../{name}")
        path.write_text(text)
    shutil.copyfile(tcga / _CLINICAL, root / _CLINICAL)
    with gzip.open(tcga / _COUNTS, "rt") as whole:
        rows = [line.rstrip("\n").split("\t") for line in whole]
    late = sorted({sample[:12] for sample in rows[0][1:] if sample[13:15] == "01"})[-_HELD_BACK:]
    kept = [column for column, sample in enumerate(rows[0]) if sample[:12] not in late]
    with gzip.open(root / _COUNTS, "wt", compresslevel=1) as part:
        part.writelines("\t".join([row[column] for column in kept]) + "\n" for row in rows)


def lung_rows(root: Path, tcga: Path) -> Iterator[Row]:
    lung_lake(root, tcga)
    cold, built = run(root)
    yield f"Lung study less {_HELD_BACK} patients, cold", cold, f"{len(built)} of its assets built"

    shutil.copyfile(tcga / _COUNTS, root / _COUNTS)
    seconds, _ = run(root)
    moves = Lake(root).diff("nsclc").details
    names = " to ".join("".join(sorted(moves[s].dropna().unique())) for s in ("before", "after"))
    counts = ", ".join(f"{n} {change}" for change, n in moves["change"].value_counts().items())
    yield f"{_HELD_BACK} patients come", seconds, f"names {names}; {counts}"

    seconds, built = run(root, repeats=5)
    yield "Nothing changed", seconds, f"{len(built)} built"

    clinical = pd.read_csv(root / _CLINICAL, sep="\t", dtype=str)
    for endpoint in ("pfi", "os"):
        days = clinical[f"{endpoint}_days"].astype(float)
        is_censored = clinical[f"{endpoint}_event"].astype(float) == 0
        clinical[f"{endpoint}_days"] = days + 90 * is_censored
    clinical.to_csv(root / _CLINICAL, sep="\t", index=False)
    seconds, built = run(root)
    yield "90 days more follow-up", seconds, f"{seconds / cold:.0%} of cold; {', '.join(built)}"

    study = root / "studies" / "nsclc.yaml"
    learners = parse_study(study.read_text(), study.name).learners | {"snf": {"neighbours": 30}}
    study.write_text(study.read_text() + yaml.safe_dump({"learners": learners}, sort_keys=False))
    seconds, built = run(root)
    rebuilt = [name.split("/")[1] for name in built if name.startswith("base_partitions/")]
    yield "One setting of SNF", seconds, f"learners built: {', '.join(rebuilt)}"


def status_seconds(root: Path, studies: int, cohorts: int) -> float:
    """For an up-to-date lake of simulated cohorts, each study being of two."""
    disease = Disease(n_genes=300)
    files = {"data/demo/genes.tsv": disease.genes.to_csv(sep="\t", index=False)}
    for number in range(cohorts):
        files |= cohort_files(f"c{number}", disease.batch(f"c{number}", 40, 0.0))
    for number in range(studies):
        pair = [f"c{number % cohorts}", f"c{(number + 1) % cohorts}"]
        files[f"studies/s{number}.yaml"] = yaml.safe_dump({"discovery": pair, "correct": False})
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    run(root)
    return timed(_SUBTYPE, "status", "--lake", root, repeats=5)[0]


def rows(scratch: Path) -> Iterator[Row]:
    yield "`import dagster`", timed(sys.executable, "-c", "import dagster", repeats=5)[0], ""
    if data := os.environ.get("SUBTYPE_DATA"):
        yield from lung_rows(scratch / "lung", Path(data) / "lung" / "tcga")
    one = status_seconds(scratch / "one", 1, 2)
    yield "`status`, 1 study of 2 cohorts", one, ""
    many = status_seconds(scratch / "many", 50, 20)
    yield "`status`, 50 studies of 20 cohorts", many, f"{many / one:.1f} times one study"


if __name__ == "__main__":
    print("| Case | Seconds | Result |\n|---|---:|---|")
    with TemporaryDirectory() as folder:
        for case, seconds, result in rows(Path(folder)):
            print(f"| {case} | {seconds:.2f} | {result} |", flush=True)
