"""The default study on the examples' real cohorts: several views, and the lung tumours."""

import shutil
import time
from pathlib import Path

import pandas as pd
import yaml
from sklearn.metrics import adjusted_rand_score

from benchmarks.discovery.known_classes import data
from benchmarks.validity.suite import markdown
from subtype_assets import Lake
from subtype_assets.methods.seeds import generator

EXAMPLES = Path(__file__).parents[2] / "examples"
CLASSES = {"brca_348": "pam50", "brca_769": "pam50", "cesc_124": "histology"}


def _copy(example, root):
    shutil.rmtree(root, ignore_errors=True)
    for folder in ("cohorts", "studies"):
        shutil.copytree(EXAMPLES / example / folder, root / folder)
    return Lake(root)


def _labels(lake, study):
    found = lake.sql(f"select patient, subtype from labels where study = '{study}'")
    return found.set_index("patient")["subtype"]


def multiomics_table(work):
    """`python -m benchmarks.multiomics` gives each single learner's ARI on the same cohorts."""
    lake, rows = _copy("multiomics", work / "multiomics"), []
    for name, column in CLASSES.items():
        (work / "multiomics/studies" / f"{name}.yaml").write_text(f"discovery: {name}\n")
        lake.run(name)
        labels = _labels(lake, name)
        clinical = pd.read_table(data("multiomics", name, "clinical.tsv"), index_col=0)
        classes = clinical[column].reindex(labels.index).dropna()
        rows.append([name, labels.nunique(), adjusted_rand_score(classes, labels[classes.index])])
    rows.append(["Mean", "", sum(row[2] for row in rows) / len(rows)])
    return markdown(["Cohort", "Groups", "ARI"], [[*row[:2], f"{row[2]:.2f}"] for row in rows])


def lung_table(work, runs):
    """The time of a cold build under each preset, and who moves when the last 5% are added."""
    rows = []
    for study in ("nsclc", "nsclc_tree"):
        lake = _copy("nsclc", work / study)
        started = time.process_time()
        lake.run(study)
        rows.append([f"`{study}`: CPU seconds", f"{time.process_time() - started:.0f}"])
    rows.append(["Verdict", lake.sql("select verdict from structure")["verdict"][0]])
    whole = _labels(lake, study)
    for run in range(runs):
        late = whole.sample(frac=0.05 / 1.05, random_state=generator(run, "late")).index
        before = _labels(_without(late, work / "fewer"), study)
        table = pd.crosstab(before, whole[before.index])
        moved = 1 - min(table.max(axis=0).sum(), table.max(axis=1).sum()) / len(before)
        rows.append([f"Moved, from {len(table)} groups to {table.shape[1]}", f"{moved:.1%}"])
    return markdown(["Lung tumours", ""], rows)


def _without(patients, root):
    lake = _copy("nsclc", root)
    for path in (root / "cohorts").glob("tcga_*.yaml"):
        cohort = yaml.safe_load(path.read_text())
        counts = pd.read_table(data(cohort["views"]["mrna"]["path"].split("/", 1)[1]), index_col=0)
        counts = counts.loc[:, ~counts.columns.str[:12].isin(patients)]
        counts.to_parquet(root / f"{path.stem}.parquet")
        cohort["views"]["mrna"]["path"] = f"../{path.stem}.parquet"
        path.write_text(yaml.safe_dump(cohort))
    lake.run("nsclc_tree")
    return lake
