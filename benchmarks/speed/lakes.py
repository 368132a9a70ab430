"""Simulated lakes of any size, each with one study that uses what its preset offers.

Each study is named `study`. Its discovery has as many patients as were asked for, and a validation
cohort has half as many. What was planted is in the column `planted_subtype`.
"""

from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.speed.inputs import SEED
from benchmarks.speed.session import Record
from subtype_assets import Lake
from subtype_assets.ingest.demo import consensus, gene_pairs, network, quality_of_life
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.simulate.network import simulate_blood
from subtype_assets.methods.simulate.trials import CONTROL, Truth, simulate_trial
from subtype_assets.methods.simulate.tumours import Disease

Files = dict[str, str]

_GENES = 2000
_TUMOURS = {
    "preset": "consensus",
    "discovery": ["first"],
    "compare_with": ["planted_subtype"],
    "covariates": ["age", "sex", "stage"],
    "gene_sets": ["../data/sets.gmt"],
}


def write_files(root: Path, files: Files) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def write_lake(folder: str, name: str, patients: int) -> None:
    write_files(Path(folder), STUDIES[name](patients))


def _study(settings: dict) -> Files:
    return {"studies/study.yaml": yaml.safe_dump(settings)}


def _shared(disease: Disease) -> Files:
    sets = ["\t".join([name, "simulated", *genes]) for name, genes in disease.gene_sets().items()]
    genes = disease.genes.to_csv(sep="\t", index=False)
    return {"data/demo/genes.tsv": genes, "data/sets.gmt": "\n".join(sets)}


def _consensus(patients: int) -> Files:
    """Two batches. The cohort that validates waits in later/ until it is moved to cohorts/."""
    disease, files = Disease(SEED, _GENES), {}
    for name in ("first", "second", "elsewhere"):
        files |= consensus.cohort_files(name, disease.batch(name, patients // 2))
    files["later/elsewhere.yaml"] = files.pop("cohorts/elsewhere.yaml")
    settings = {"discovery": ["first", "second"], "validation": ["else*"], "guide": "histology"}
    return files | _shared(disease) | _study(_TUMOURS | settings | {"k": [3, 4, 5]})


def _two_views(patients: int, settings: dict) -> Files:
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
    return files | _shared(disease) | _study(_TUMOURS | settings | {"k": 4})


def _gene_pairs(patients: int) -> Files:
    files = gene_pairs.files(SEED, patients, patients // 2)
    files["studies/study.yaml"] = files.pop("studies/demo_gene_pairs.yaml")
    return files


def _network(patients: int) -> Files:
    blood = simulate_blood(SEED, cases=patients)
    settings = {"preset": "network", "discovery": ["first"], "validation": ["elsewhere"]}
    settings |= {"reference": "planted_subtype is null", "compare_with": ["planted_subtype"]}
    return (
        network.cohort_files("first", blood.discovery)
        | network.cohort_files("elsewhere", blood.validation)
        | _study(settings)
    )


def _quality_of_life(patients: int) -> Files:
    files = {}
    for name, treated in (("first", patients), ("elsewhere", patients // 4)):
        trial = simulate_trial(name, {"drug": treated, CONTROL: treated}, Truth(), SEED)
        files |= quality_of_life.wide_files(name, trial, has_lc13=True)
    settings = {"preset": "quality_of_life", "discovery": ["first"], "validation": ["elsewhere"]}
    settings |= {"where": "arm = 'drug'", "compare_with": ["planted_subtype"]}
    return files | _study(settings | {"endpoints": ["os", "pfs"], "covariates": ["age", "ecog"]})


STUDIES = {
    "consensus": _consensus,
    "weslr": lambda patients: _two_views(patients, {"preset": "weslr"}),
    "gene_pairs": _gene_pairs,
    "network": _network,
    "quality_of_life": _quality_of_life,
    "other_learners": lambda patients: _two_views(
        patients, {"learners": ["nmf", "subtype_gan"], "seeds": 1, "ensemble": "clustomics"}
    ),
}


def summarise(folder: str) -> Record:
    """A hash of the labels, how well they recover what was planted, and each asset's seconds."""
    lake = Lake(folder)
    labels = lake.sql("select cohort, patient, subtype from labels order by all")
    assets = lake.sql("select asset, seconds from builds order by seconds desc")
    found = {"answer": sha256(labels.to_csv().encode()).hexdigest()[:16]}
    if "planted_subtype" in lake.sql("from clinical limit 0"):
        both = lake.sql("from labels join clinical using (cohort, patient)")
        codes = (pd.factorize(both[name])[0] for name in ("subtype", "planted_subtype"))
        found["recovery"] = adjusted_rand(*codes)
    return found | {"assets": dict(assets.to_numpy())}
