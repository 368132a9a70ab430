"""Simulated tumours with four planted subtypes in two histologies, measured in batches."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Ints
from subtype_assets.methods.seeds import generator

_PROGRAMMES = ("CELL_CYCLE", "IMMUNE_RESPONSE", "LIPID_METABOLISM", "EPITHELIAL_ADHESION")
_SHARES = (0.32, 0.27, 0.23, 0.18)
_HAZARDS_PER_YEAR = (0.12, 0.45, 0.25, 0.10)
_STAGES = ("I", "II", "III")


@dataclass(frozen=True)
class Tumours:
    """One batch: read counts (genes by patients), a clinical table and mutation calls."""

    counts: pd.DataFrame
    clinical: pd.DataFrame
    mutations: pd.DataFrame


class Disease:
    """What all batches share: the genes, and the programme of genes that each subtype raises."""

    def __init__(self, seed: int = 1, n_genes: int = 1200) -> None:
        random = generator(seed, "disease")
        self._seed = seed
        names = [f"SIM{number:05d}" for number in range(1, n_genes + 1)]
        self.genes = pd.DataFrame(
            {
                "gene_id": names,
                "symbol": names,
                "biotype": "protein_coding",
                "length": random.integers(800, 8000, n_genes),
            }
        )
        self._base = random.normal(5, 1.5, n_genes)
        self._modules = random.permutation(n_genes)[: 5 * (n_genes // 20)].reshape(5, -1)
        self._effects = np.zeros((4, n_genes))
        for subtype in range(4):
            self._effects[subtype, self._modules[subtype]] = 1.4
        self._effects[2:, self._modules[4]] = 1.6  # what the two histologies differ in

    def gene_sets(self) -> dict[str, list[str]]:
        """The four programmes, and sets drawn at random from the other genes."""
        random, symbols = generator(self._seed, "sets"), self.genes["symbol"].to_numpy()
        planted = {name: self._modules[index] for index, name in enumerate(_PROGRAMMES)}
        others = np.setdiff1d(np.arange(len(symbols)), self._modules)
        drawn = {f"RANDOM_{n}": random.permutation(others)[:40] for n in range(1, 13)}
        return {f"SIMULATED_{name}": sorted(symbols[g]) for name, g in (planted | drawn).items()}

    def batch(self, name: str, n_patients: int, batch_effect: float = 0.5) -> Tumours:
        random = generator(self._seed, "batch", name)
        subtypes = random.choice(4, n_patients, p=_SHARES)
        patients = [f"{name}-{number:05d}" for number in range(1, n_patients + 1)]
        shift = random.normal(0, batch_effect, len(self._base))
        level = (self._base + shift + self._effects)[subtypes]
        level += random.normal(0, 0.6, level.shape)
        depth = random.uniform(0.7, 1.4, (n_patients, 1))
        counts = random.poisson(2**level * depth * self.genes["length"].to_numpy() / 1000)
        return Tumours(
            pd.DataFrame(counts.T, self.genes["gene_id"], patients),
            _clinical(random, patients, subtypes),
            self._mutations(random, patients, subtypes),
        )

    def _mutations(
        self, random: np.random.Generator, patients: list[str], subtypes: Ints
    ) -> pd.DataFrame:
        """The first four genes each drive one subtype; the next 36 are passengers."""
        chance = np.full((len(patients), 40), 0.08)
        chance[np.arange(len(patients)), subtypes] = 0.55
        rows, genes = np.nonzero(random.random(chance.shape) < chance)
        return pd.DataFrame(
            {
                "Hugo_Symbol": self.genes["symbol"].to_numpy()[genes],
                "Variant_Classification": "Missense_Mutation",
                "Tumor_Sample_Barcode": np.array(patients)[rows],
            }
        )


def _clinical(random: np.random.Generator, patients: list[str], subtypes: Ints) -> pd.DataFrame:
    n = len(patients)
    stage = random.choice(3, n, p=(0.5, 0.3, 0.2))
    years = random.exponential(1 / (np.array(_HAZARDS_PER_YEAR)[subtypes] * 1.5**stage))
    follow_up = random.uniform(1, 8, n)
    return pd.DataFrame(
        {
            "patient": patients,
            "planted_subtype": [f"planted {subtype + 1}" for subtype in subtypes],
            "histology": np.where(subtypes < 2, "glandular", "squamous"),
            "age": np.round(random.normal(66, 9, n) - 5 * (subtypes == 1)),
            "sex": np.where(random.random(n) < np.where(subtypes < 2, 0.55, 0.3), "female", "male"),
            "stage": np.array(_STAGES)[stage],
            "pfi_days": np.ceil(np.minimum(years, follow_up) * 365.25),
            "pfi_event": (years <= follow_up).astype(int),
        }
    )
