"""Simulated tumours whose risk follows three pairs of genes, with cell types and cell lines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.seeds import generator

GENES = [f"SIM{number:03d}" for number in range(1, 198)] + ["PDCD1", "CD274", "CTLA4"]
PLANTED = {("SIM001", "SIM002"): 1.1, ("SIM003", "SIM004"): -1.1, ("SIM005", "SIM006"): 1.1}
DRIVER = "SIM100"

_CELL_TYPES = ("simulated T cells", "simulated B cells", "simulated macrophages")
_DIFFERING = 30  # the first genes, raised in tumours
_LISTED = 90
_MARKERS = slice(137, 197)
_LINES = 120


@dataclass(frozen=True)
class PairCohort:
    """Log2 expression (genes by samples), and the tables that describe the samples."""

    expression: pd.DataFrame
    samples: pd.DataFrame
    clinical: pd.DataFrame
    mutations: pd.DataFrame
    fractions: pd.DataFrame


class PairDisease:
    """What all cohorts share: the genes' levels, and the profiles of three cell types."""

    def __init__(self, seed: int = 1) -> None:
        random = generator(seed, "pair disease")
        self._seed = seed
        self._base = random.normal(6, 1, len(GENES))
        self._base[:_DIFFERING] = np.repeat(random.normal(6, 0.7, _DIFFERING // 2), 2)
        self.gene_list = GENES[:_LISTED]
        markers = GENES[_MARKERS]
        is_own = np.arange(len(markers))[:, None] % 3 == np.arange(3)
        profiles = random.lognormal(3, 0.4, is_own.shape) * (1 + 15 * is_own)
        self.cell_signature = pd.DataFrame(profiles, pd.Index(markers, name="gene"), _CELL_TYPES)

    def cohort(self, name: str, patients: int, normals: int = 0, effect: float = 1) -> PairCohort:
        """`effect` scales the planted coefficients; at 0, only stage bears on survival."""
        random = generator(self._seed, "pair cohort", name)
        ids = [f"{name}-{number:04d}" for number in range(1, patients + 1)]
        levels = self._base + random.normal(0, 1, (patients + normals, len(GENES)))
        levels[patients:, :_DIFFERING] -= 2.5
        tumours = dict(zip(GENES, levels[:patients].T, strict=True))
        risk = sum(beta * (tumours[a] > tumours[b]) for (a, b), beta in PLANTED.items())
        risk = np.append(risk - np.mean(risk), np.zeros(normals))
        weights = random.gamma(4 * np.exp(np.outer(risk, [-0.4, 0, 0.3])))
        fractions = weights / weights.sum(axis=1, keepdims=True)
        mixed = np.log2(fractions @ self.cell_signature.to_numpy().T)
        levels[:, _MARKERS] = mixed + random.normal(0, 0.2, mixed.shape)
        levels[:, GENES.index("CD274")] += 0.6 * risk
        samples = pd.DataFrame(
            {
                "sample": [f"{i}-T" for i in ids] + [f"{i}-N" for i in ids[:normals]],
                "patient": ids + ids[:normals],
                "sample_type": ["tumour"] * patients + ["normal"] * normals,
            }
        )
        return PairCohort(
            pd.DataFrame(levels.T.round(3), pd.Index(GENES, name="gene"), samples["sample"]),
            samples,
            _clinical(random, ids, effect * risk[:patients]),
            _mutations(random, samples["sample"][:patients]),
            pd.DataFrame(fractions[:patients], ids, _CELL_TYPES),
        )

    def cell_lines(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Genes by lines, and lines by two drugs: one follows the planted genes, one nothing."""
        random = generator(self._seed, "cell lines")
        names = pd.Index([f"line-{number:03d}" for number in range(1, _LINES + 1)], name="line")
        genes = pd.Index(GENES[:40], name="gene")
        expression = pd.DataFrame(random.normal(8, 1.3, (len(genes), _LINES)), genes, names)
        lean = sum(
            beta * (expression.loc[a] - expression.loc[b]) for (a, b), beta in PLANTED.items()
        )
        response = {
            "simulated_predictable": random.normal(-0.4 * lean, 0.8),
            "simulated_noise": random.normal(0, 1.5, _LINES),
        }
        return expression.round(3), pd.DataFrame(response, names).round(3)


def _clinical(random: np.random.Generator, ids: list[str], risk: Floats) -> pd.DataFrame:
    stage = random.choice(3, len(ids), p=(0.45, 0.3, 0.25))
    years = random.exponential(1 / (0.14 * np.exp(risk) * 1.6**stage))
    follow_up = random.uniform(2, 9, len(ids))
    return pd.DataFrame(
        {
            "patient": ids,
            "age": np.round(random.normal(64, 9, len(ids))),
            "sex": random.choice(["female", "male"], len(ids)),
            "stage": np.array(["I", "II", "III"])[stage],
            "os_days": np.ceil(np.minimum(years, follow_up) * 365.25),
            "os_event": (years <= follow_up).astype(int),
        }
    )


def _mutations(random: np.random.Generator, samples: pd.Series) -> pd.DataFrame:
    """The driver and nineteen passengers, none of which bears on anything."""
    rows, genes = np.nonzero(random.random((len(samples), 20)) < 0.2)
    return pd.DataFrame(
        {
            "Hugo_Symbol": np.array(GENES)[GENES.index(DRIVER) + genes],
            "Variant_Classification": "Missense_Mutation",
            "Tumor_Sample_Barcode": samples.to_numpy()[rows],
        }
    )
