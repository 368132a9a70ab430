"""A simulated multi-omics cohort with three planted groups, whose markers are known."""

import numpy as np
import pandas as pd

from subtype_assets_tests.lakes import write

GROUPS = 3
MARKED = 20  # group g raises features 20g to 20g + 19 of every view


def add_cohort(lake, name, patients=75, views=("mrna", "mirna", "flags", "cnv"), seed=0):
    """A fifth of the patients lack miRNA. Gives the clinical table."""
    random = np.random.default_rng(seed)
    ids = [f"{name}-{n:03d}" for n in range(patients)]
    group = np.arange(patients) % GROUPS

    def raised(width):
        return np.arange(width) // MARKED == group[:, None]

    def noise(width):
        return random.normal(size=(patients, width))

    counts = random.poisson(200 * 2 ** (2.5 * raised(600) + 0.4 * noise(600)))
    gains = np.arange(100) < 10 * (group[:, None] + 1)
    every = {
        "mrna": ("G", "counts", counts),
        "mirna": ("mir", "log2", (6 + 2 * raised(60) + noise(60)).round(2)),
        "flags": ("F", "binary", (random.random((patients, 60)) < 0.1 + 0.7 * raised(60)) * 1),
        "cnv": ("C", "numeric", (0.8 * gains + 0.03 * noise(100)).round(3)),
    }
    described = {}
    for view in views:
        prefix, scale, values = every[view]
        table = pd.DataFrame(values.T, columns=ids)
        table = table[ids[patients // 5 :]] if view == "mirna" else table
        table.insert(0, "feature", [f"{prefix}{n}x" for n in range(len(table))])
        write(lake, f"cohorts/{name}.{view}.tsv", table)
        described[view] = {"path": f"{name}.{view}.tsv", "scale": scale}
    clinical = pd.DataFrame(
        {
            "patient": ids,
            "planted": [f"p{g}" for g in group],
            "os_days": random.exponential(2000 / 4.0**group).round() + 1,
            "os_event": (random.random(patients) < 0.8) * 1,
        }
    )
    write(lake, f"cohorts/{name}.clinical.tsv", clinical)
    calls = [
        (patient, f"G{gene}x", "Missense_Mutation")
        for patient, g in zip(ids, group, strict=True)
        for gene in range(100 * g, 100 * g + 19 * (g + 1))
    ]
    columns = ["Tumor_Sample_Barcode", "Hugo_Symbol", "Variant_Classification"]
    write(lake, f"cohorts/{name}.maf", pd.DataFrame(calls, columns=columns))
    settings = {
        "views": described,
        "clinical": f"{name}.clinical.tsv",
        "endpoints": {"os": {"time": "os_days", "event": "os_event", "unit": "days"}},
        "mutations": f"{name}.maf",
        "batch": "one",
    }
    write(lake, f"cohorts/{name}.yaml", settings)
    return clinical


def add_gene_sets(lake, path, prefix):
    """Sets of 20 consecutive genes, so that PREFIX0 to PREFIX2 are the planted groups' markers."""
    rows = [
        "\t".join([f"{prefix}{n}", "simulated", *(f"G{MARKED * n + g}x" for g in range(MARKED))])
        for n in range(12)
    ]
    write(lake, path, "\n".join(rows) + "\n")


def add_targets(lake, path):
    """Each miRNA targets the genes that its own group raises, and five others."""
    rows = []
    for n in range(GROUPS * MARKED):
        first = n // MARKED * MARKED
        genes = [*range(first, first + MARKED), *range(60 + 5 * n, 65 + 5 * n)]
        rows.append("\t".join([f"MIR{n}X_5P", "simulated", *(f"G{g}x" for g in genes)]))
    write(lake, path, "\n".join(rows) + "\n")


def planted_of(lake, study):
    """The planted group, 0 to 2, that most of each subtype's patients belong to."""
    table = lake.sql(
        "select subtype, mode(planted) as planted from labels join clinical using (cohort, patient)"
        f" where study = '{study}' group by all"
    )
    return {row.subtype: int(row.planted[1]) for row in table.itertuples()}
