"""Simulated lakes of any size, each with one study that uses what its preset offers.

Each study is named `study`. Its discovery has as many patients as were asked for. What was
planted is in the column `planted_subtype`.
"""

from functools import partial

import numpy as np
import pandas as pd
import yaml

from benchmarks.speed.large import SEED
from subtype_assets.ingest.demo import consensus, gene_pairs, network, quality_of_life
from subtype_assets.methods.simulate.network import simulate_blood
from subtype_assets.methods.simulate.trials import CONTROL, Truth, simulate_trial
from subtype_assets.methods.simulate.tumours import Disease

_GENES = 2000
_TUMOURS = {
    "discovery": ["first"],
    "compare_with": ["planted_subtype"],
    "covariates": ["age", "sex", "stage"],
    "gene_sets": ["../data/sets.gmt"],
}


def write_lake(root, name, patients):
    for path, text in STUDIES[name](patients).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def _study(settings):
    return {"studies/study.yaml": yaml.safe_dump(settings)}


def _shared(disease):
    sets = ["\t".join([name, "simulated", *genes]) for name, genes in disease.gene_sets().items()]
    genes = disease.genes.to_csv(sep="\t", index=False)
    return {"data/demo/genes.tsv": genes, "data/sets.gmt": "\n".join(sets)}


def _two_batches(patients, settings):
    """The cohort that validates waits in later/ until it is moved to cohorts/."""
    disease, files = Disease(SEED, _GENES), {}
    for name in ("first", "second", "elsewhere"):
        files |= consensus.cohort_files(name, disease.batch(name, patients // 2))
    files["later/elsewhere.yaml"] = files.pop("cohorts/elsewhere.yaml")
    cohorts = {"discovery": ["first", "second"], "validation": ["else*"], "guide": "histology"}
    return files | _shared(disease) | _study(_TUMOURS | cohorts | settings)


def _weslr(patients):
    """Counts, and 500 methylation probes of which a tenth differ in each subtype."""
    disease, random = Disease(SEED, _GENES), np.random.default_rng([SEED, patients])
    tumours = disease.batch("first", patients)
    planted = pd.factorize(tumours.clinical["planted_subtype"])[0]
    logits = (random.normal(0, 1, 500) + (random.random((4, 500)) < 0.1))[planted]
    betas = 1 / (1 + np.exp(-random.normal(logits, 0.5)))
    probes = pd.Index([f"cg{probe:08}" for probe in range(500)], name="probe")
    files = consensus.cohort_files("first", tumours)
    files["data/betas.tsv"] = pd.DataFrame(betas.T, probes, tumours.counts.columns).to_csv(
        sep="\t", float_format="%.3f"
    )
    cohort = yaml.safe_load(files["cohorts/first.yaml"])
    cohort["views"]["methylation"] = {"path": "../data/betas.tsv", "scale": "beta"}
    files["cohorts/first.yaml"] = yaml.safe_dump(cohort)
    return files | _shared(disease) | _study(_TUMOURS | {"preset": "weslr", "k": 4})


def _gene_pairs(patients):
    files = gene_pairs.files(SEED, patients, patients // 2)
    files["studies/study.yaml"] = files.pop("studies/demo_gene_pairs.yaml")
    return files


def _network(patients):
    blood = simulate_blood(SEED, cases=patients)
    settings = {"preset": "network", "discovery": ["first"], "validation": ["elsewhere"]}
    settings |= {"reference": "planted_subtype is null", "compare_with": ["planted_subtype"]}
    return (
        network.cohort_files("first", blood.discovery)
        | network.cohort_files("elsewhere", blood.validation)
        | _study(settings)
    )


def _quality_of_life(patients):
    files = {}
    for name, treated in (("first", patients), ("elsewhere", patients // 4)):
        trial = simulate_trial(name, {"drug": treated, CONTROL: treated}, Truth(), SEED)
        files |= quality_of_life.wide_files(name, trial, has_lc13=True)
    settings = {"preset": "quality_of_life", "discovery": ["first"], "validation": ["elsewhere"]}
    settings |= {"where": "arm = 'drug'", "compare_with": ["planted_subtype"]}
    return files | _study(settings | {"endpoints": ["os", "pfs"], "covariates": ["age", "ecog"]})


STUDIES = {
    "tree": partial(_two_batches, settings={}),
    "consensus": partial(_two_batches, settings={"preset": "consensus", "k": [3, 4, 5]}),
    "weslr": _weslr,
    "gene_pairs": _gene_pairs,
    "network": _network,
    "quality_of_life": _quality_of_life,
}
