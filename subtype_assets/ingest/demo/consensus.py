"""The main demo: two batches of simulated tumours, and a tree or a consensus of them."""

from subtype_assets.methods.simulate.tumours import Disease, Tumours

_STUDY = """\
# A study of simulated data, in which four subtypes were planted.
title: Demo on simulated tumours{method}
discovery: [demo_north, demo_south]
guide: histology
compare_with: [planted_subtype]
covariates: [age, sex, stage]
gene_sets: [../data/demo/simulated_sets.gmt]
"""


def tree_files() -> dict[str, str]:
    return {"studies/demo.yaml": _STUDY.format(method="")} | _data()


def files() -> dict[str, str]:
    method = ", by consensus\npreset: consensus\nk: [3, 4, 5]"
    return {"studies/demo_consensus.yaml": _STUDY.format(method=method)} | _data()


def _data() -> dict[str, str]:
    disease = Disease()
    sets = disease.gene_sets().items()
    return {
        "data/demo/genes.tsv": disease.genes.to_csv(sep="\t", index=False),
        "data/demo/simulated_sets.gmt": "".join(
            "\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets
        ),
        **cohort_files("demo_north", disease.batch("north", 140)),
        **cohort_files("demo_south", disease.batch("south", 100)),
    }


def cohort_files(name: str, tumours: Tumours) -> dict[str, str]:
    stem = f"data/demo/{name}"
    return {
        f"{stem}.counts.tsv": tumours.counts.to_csv(sep="\t"),
        f"{stem}.clinical.tsv": tumours.clinical.to_csv(sep="\t", index=False),
        f"{stem}.maf": tumours.mutations.to_csv(sep="\t", index=False),
        f"cohorts/{name}.yaml": f"""\
# Simulated patients.
views:
  mrna: {{path: ../{stem}.counts.tsv, scale: counts, genes: ../data/demo/genes.tsv}}
clinical: ../{stem}.clinical.tsv
endpoints:
  pfi: {{time: pfi_days, event: pfi_event, unit: days}}
mutations: ../{stem}.maf
""",
    }
