"""The network demo: simulated blood cohorts whose subtypes differ in wiring, not in expression."""

import numpy as np
import pandas as pd

from subtype_assets.methods.seeds import generator
from subtype_assets.methods.simulate.network import BloodCohort, simulate_blood

_SEED = 1
_UNRELATED_VARIABLES = 95
_FOLLOW_UP_DAYS = 2200

_SHARED = """\
discovery: blood_first
reference:                       # healthy lungs at both visits
  - fev1_percent_2 is not null
  - least(fev1_percent_1, fev1_percent_2) >= 80
  - greatest(emphysema_percent_1, emphysema_percent_2) < 5
  - fev1_percent_1 - fev1_percent_2 < 5
compare_with: planted_subtype
"""
_NETWORK = f"""\
# A study of simulated data. Each of four planted subtypes rewires its own genes.
title: Network demo on simulated blood
preset: network
{_SHARED}validation: blood_second         # measured on another platform
"""
_EXPRESSION = f"""\
# The same simulated cases and clustering without the network. It should find nothing.
title: Plain expression in the network demo's simulated blood
{_SHARED}preset: consensus
learners:
  louvain: {{components: 6}}
k: 4
variables: [age, sex]
"""


def files() -> dict[str, str]:
    study = simulate_blood(_SEED)
    return {
        "studies/demo_network.yaml": _NETWORK,
        "studies/demo_network_expression.yaml": _EXPRESSION,
        **cohort_files("blood_first", study.discovery),
        **cohort_files("blood_second", study.validation),
    }


def cohort_files(name: str, cohort: BloodCohort) -> dict[str, str]:
    random, stem = generator(_SEED, name), f"data/demo/{name}"
    ids = pd.Index([f"{name}_{n:04d}" for n in range(len(cohort.values))], name="subject")
    genes = pd.Index([f"SIM{n + 1:04d}" for n in range(cohort.values.shape[1])], name="gene")
    expression = pd.DataFrame(cohort.values.T, genes, ids)
    return {
        f"{stem}.expression.tsv": expression.to_csv(sep="\t", float_format="%.3f"),
        f"{stem}.subjects.tsv": _subjects(cohort, ids, random).to_csv(sep="\t"),
        f"{stem}.visits.tsv": _visits(cohort, ids, random).to_csv(sep="\t"),
        f"cohorts/{name}.yaml": f"""\
# Simulated subjects.
views:
  mrna: {{path: ../{stem}.expression.tsv, scale: log2}}
clinical:
  - ../{stem}.subjects.tsv
  - {{path: ../{stem}.visits.tsv, by_visit: visit}}
endpoints:
  os: {{time: os_days, event: os_event, unit: days}}
""",
    }


def _subjects(cohort: BloodCohort, ids: pd.Index, random: np.random.Generator) -> pd.DataFrame:
    """The third subtype is the sickest. Most variables have nothing to do with the subtypes."""
    n, is_severe = len(ids), cohort.subtypes == 2
    death = random.exponential(np.where(is_severe, 2000, 7000))
    seen = random.uniform(0.6, 1, n) * _FOLLOW_UP_DAYS
    columns = {
        "planted_subtype": [f"planted {s + 1}" if s >= 0 else None for s in cohort.subtypes],
        "age": random.normal(68, 7, n).round(),
        "sex": random.choice(["female", "male"], n),
        "walk_metres": random.normal(430 - 80 * is_severe, 70).round(),
        "neutrophil_percent": random.normal(58 + 7 * is_severe, 7).round(1),
        "inhaled_steroids": np.where(random.random(n) < 0.1 + 0.3 * is_severe, "yes", "no"),
        "os_days": np.ceil(np.minimum(death, seen)),
        "os_event": (death < seen).astype(int),
    }
    for number in range(1, _UNRELATED_VARIABLES + 1):
        unrelated = (
            random.normal(size=n).round(2) if number % 3 else random.choice(["yes", "no"], n)
        )
        columns[f"unrelated_{number:02d}"] = unrelated
    return pd.DataFrame(columns, ids)


def _visits(cohort: BloodCohort, ids: pd.Index, random: np.random.Generator) -> pd.DataFrame:
    """Two visits. Each case fails one of the reference conditions, drawn at random."""
    n = len(ids)
    fault = np.where(cohort.is_reference, 0, random.choice([1, 2, 3, 4], n, p=[0.1, 0.6, 0.2, 0.1]))
    fev1 = np.where(fault == 2, random.uniform(35, 78, n), random.uniform(92, 115, n))
    decline = np.where(fault == 4, random.uniform(6, 11, n), random.uniform(-3, 4, n))
    emphysema = np.where(fault == 3, random.uniform(6, 25, n), random.uniform(0, 4, n))
    first = pd.DataFrame({"visit": 1, "fev1_percent": fev1, "emphysema_percent": emphysema}, ids)
    second = first.assign(
        visit=2,
        fev1_percent=fev1 - decline,
        emphysema_percent=emphysema + random.uniform(0, 0.8, n),
    )
    return pd.concat([first, second[fault != 1]]).round(1)
