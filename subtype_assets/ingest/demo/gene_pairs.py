"""The gene-pair demo: a planted signature, a second cohort, cell types and cell lines."""

from subtype_assets.methods.simulate.gene_pairs import DRIVER, PairCohort, PairDisease

_FOLDER = "data/demo/pairs"
_STUDY = f"""\
# A study of simulated data. Risk follows three planted pairs: SIM001 and SIM002, SIM003 and
# SIM004, SIM005 and SIM006. The cell types, cell lines and drugs are simulated too.
title: Gene-pair demo on simulated tumours
preset: gene_pairs
discovery: [demo_pairs]
validation: [demo_pairs_elsewhere]
where: "not mutated('{DRIVER}')"
features: {{genes: ../{_FOLDER}/genes.txt, measured_in: validation}}
covariates: [age, sex, stage]
immune: ../{_FOLDER}/cell_signature.tsv
drugs:
  expression: ../{_FOLDER}/cell_lines.tsv
  response: ../{_FOLDER}/log_ic50.tsv
"""


def files(seed: int = 1, patients: int = 260, elsewhere: int = 120) -> dict[str, str]:
    disease = PairDisease(seed)
    lines, response = disease.cell_lines()
    return {
        "studies/demo_gene_pairs.yaml": _STUDY,
        f"{_FOLDER}/genes.txt": "\n".join(disease.gene_list) + "\n",
        f"{_FOLDER}/cell_signature.tsv": disease.cell_signature.round(2).to_csv(sep="\t"),
        f"{_FOLDER}/cell_lines.tsv": lines.to_csv(sep="\t"),
        f"{_FOLDER}/log_ic50.tsv": response.to_csv(sep="\t"),
        **cohort_files("demo_pairs", disease.cohort("east", patients, normals=40)),
        **cohort_files("demo_pairs_elsewhere", disease.cohort("west", elsewhere)),
    }


def cohort_files(name: str, cohort: PairCohort) -> dict[str, str]:
    stem = f"{_FOLDER}/{name}"
    return {
        f"{stem}.log2.tsv": cohort.expression.to_csv(sep="\t"),
        f"{stem}.samples.tsv": cohort.samples.to_csv(sep="\t", index=False),
        f"{stem}.clinical.tsv": cohort.clinical.to_csv(sep="\t", index=False),
        f"{stem}.maf": cohort.mutations.to_csv(sep="\t", index=False),
        f"cohorts/{name}.yaml": f"""\
# Simulated patients.
views:
  mrna: {{path: ../{stem}.log2.tsv, scale: log2}}
samples: ../{stem}.samples.tsv
clinical: ../{stem}.clinical.tsv
endpoints:
  os: {{time: os_days, event: os_event, unit: days}}
mutations: ../{stem}.maf
""",
    }
