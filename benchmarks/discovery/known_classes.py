"""The default study on real cohorts whose classes are known, beside the peers' recorded labels."""

import os
from pathlib import Path

import pandas as pd
import yaml
from sklearn.metrics import adjusted_rand_score

from benchmarks.validity.suite import markdown
from subtype_assets import Lake

NODES = 30
PEERS = ("kmeans", "ccp_pam", "ccp_hc", "mclust", "atc_skmeans")


def data(*parts):
    return Path(os.environ["SUBTYPE_DATA"], *parts)


def cohorts():
    """Every third cohort with classes, in alphabetical order, was set aside from development."""
    index = pd.read_table(data("known_classes", "INDEX.tsv"), index_col="name").sort_index()
    with_classes = index.index[index["group"] == "classes"]
    index.loc[with_classes, "group"] = "development"
    index.loc[with_classes[1::3], "group"] = "set aside"
    return index


def known(name):
    table = pd.read_table(data("known_classes", name, "samples.tsv"), dtype=str)
    return table.set_index("patient")["known"].dropna()


def default_study(root, name, scale, with_columns):
    """A lake with the cohort's matrix, perhaps its other columns, and a study with no settings."""
    for folder in ("cohorts", "studies"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    matrix = {"path": str(data("known_classes", name, "matrix.tsv.gz")), "scale": scale}
    cohort = {"views": {"assay": matrix}}
    samples = pd.read_table(data("known_classes", name, "samples.tsv"), dtype=str)
    if with_columns and samples.shape[1] > 2:
        samples.drop(columns="known").to_csv(root / "clinical.tsv", sep="\t", index=False)
        cohort["clinical"] = "../clinical.tsv"
    (root / "cohorts" / "cohort.yaml").write_text(yaml.safe_dump(cohort))
    (root / "studies" / "study.yaml").write_text("discovery: cohort\n")
    return Lake(root)


def classes_found(classes, groups):
    """Classes of five or more patients that one of the groups matches with an F1 of 0.8."""
    members = [set(own.index) for _, own in classes.groupby(classes) if len(own) >= 5]
    groups = [set(group) & set(classes.index) for group in groups]
    return sum(
        any(2 * len(own & group) >= 0.8 * (len(own) + len(group)) for group in groups)
        for own in members
    )


def agreement(classes, labels):
    """The adjusted Rand index. A patient with no label is a group of one."""
    alone = pd.Series(classes.index, classes.index) + " alone"
    return adjusted_rand_score(classes, labels.astype(str).reindex(classes.index).fillna(alone))


def ours(lake, classes):
    labels = lake.sql("select patient, subtype from labels").set_index("patient")["subtype"]
    members = lake.sql("select node, patient from memberships where node <> 'all'")
    nodes = sorted((own["patient"] for _, own in members.groupby("node")), key=len, reverse=True)
    [[verdict, p_value]] = lake.sql("select verdict, p_value from structure").to_numpy()
    return {
        "verdict": verdict,
        "p": p_value,
        "k": labels.nunique(),
        "tree ARI": agreement(classes, labels),
        "tree found": classes_found(classes, nodes[:NODES]),
    }


def peers(name, classes):
    path = data().parent / "oracles" / "known_classes" / f"{name}.csv.gz"
    recorded = pd.read_csv(path, dtype=str, index_col="patient")
    scores = {}
    for peer in PEERS:
        levels = [recorded[column].dropna() for column in recorded if column.startswith(f"{peer} ")]
        groups = [own.index for labels in levels for _, own in labels.groupby(labels)]
        scores[f"{peer} ARI"] = agreement(classes, recorded[f"{peer} own"].dropna())
        scores[f"{peer} found"] = classes_found(classes, groups)
    return scores


def score(work, name, cohort, with_columns):
    lake = default_study(work / name, name, cohort["scale"], with_columns)
    lake.run()
    classes = known(name)
    count = (classes.value_counts() >= 5).sum()
    row = {"cohort": name, "group": cohort["group"], "classes": count} | ours(lake, classes)
    return row if cohort["group"].startswith("one_tissue") else row | peers(name, classes)


def tables(work, only, with_columns):
    index = cohorts().filter(regex=only, axis=0)
    scores = [score(work, name, cohort, with_columns) for name, cohort in index.iterrows()]
    rows = [
        [row["cohort"], row["group"], row["verdict"], f"{row['p']:.1g}", row["k"]]
        + (
            [f"{row['tree ARI']:.2f}", f"{row['tree found']} of {row['classes']}"]
            if "kmeans ARI" in row
            else ["", ""]
        )
        for row in scores
    ]
    yield markdown(["Cohort", "Group", "Verdict", "p", "Groups", "ARI", "Classes found"], rows)
    if with_classes := [row for row in scores if "kmeans ARI" in row]:
        yield _summary(pd.DataFrame(with_classes))


def _summary(scores):
    parts = dict(list(scores.groupby("group"))) | {"all": scores}
    header = [f"{name} ({len(own)}; {own['classes'].sum()})" for name, own in parts.items()]

    def cell(own, method):
        return f"{own[f'{method} ARI'].mean():.3f}; {own[f'{method} found'].sum()}"

    rows = [[name, *(cell(own, name) for own in parts.values())] for name in ("tree", *PEERS)]
    return markdown(["Mean ARI; classes found", *header], rows)
