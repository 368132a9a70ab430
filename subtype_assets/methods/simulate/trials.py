"""Simulated lung cancer trials with baseline questionnaires, and a known truth behind them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.prepare.questionnaire import C30_SCALES, LC13_SCALES
from subtype_assets.methods.seeds import generator

CONTROL = "chemotherapy"

_BURDENED_SHARE = 1 / 3
_UNRELATED = ("DI", "FI", "LCHR", "LCPN")  # scales that say nothing of how ill a patient is
_RARE = ("NV", "DI", "CF", "LCHA", "LCSM", "LCDS", "LCHR")


@dataclass(frozen=True)
class Truth:
    """What is planted. A third of patients are "burdened", and the others "well".

    Attributes
    ----------
    gap
        How far apart the two lie in severity, in standard deviations within a group. With 0
        there is only a continuum.
    severity_hr
        The hazard ratio for one standard deviation of severity in all patients.
    treatment_hr
        Treatment against control in the well and in the burdened.
    """

    gap: float = 6.0
    severity_hr: float = 1.35
    treatment_hr: tuple[float, float] = (0.6, 1.0)


@dataclass(frozen=True)
class SimulatedTrial:
    """A row for each patient in both: clinical data, and the answers q1 to q42."""

    subjects: pd.DataFrame
    items: pd.DataFrame


def simulate_trial(
    name: str, arms: Mapping[str, int], truth: Truth, seed: int = 1, incomplete: float = 0.05
) -> SimulatedTrial:
    """Each arm gets the given number of complete questionnaires, and a share more with gaps."""
    random = generator(seed, "trial", name)
    extra = [round(size * incomplete) for size in arms.values()]
    arm = np.repeat([*arms, *arms], [*arms.values(), *extra])
    order = random.permutation(len(arm))
    arm, has_gaps = arm[order], order >= sum(arms.values())
    is_burdened = random.random(len(arm)) < _BURDENED_SHARE
    spread = np.sqrt(1 + truth.gap**2 * _BURDENED_SHARE * (1 - _BURDENED_SHARE))
    severity = (random.normal(size=len(arm)) + truth.gap * (is_burdened - _BURDENED_SHARE)) / spread

    patients = pd.Index([f"{name}-{n:05d}" for n in range(1, len(arm) + 1)], name="patient")
    items = pd.DataFrame(_answers(random, severity), patients)
    skipped = random.integers(30, size=(len(arm), 1)) == np.arange(items.shape[1])
    subjects = pd.DataFrame(
        {
            "arm": arm,
            "planted_subtype": np.where(is_burdened, "burdened", "well"),
            "age": random.normal(63, 9, len(arm)).round(),
            "sex": random.choice(["female", "male"], len(arm), p=(0.4, 0.6)),
            "ecog": (0.5 * severity + random.normal(size=len(arm)) > -0.3).astype(int),
            "pd_l1": random.choice(["negative", "positive"], len(arm)),
        },
        patients,
    )
    effect = np.where(arm == CONTROL, 1, np.take(truth.treatment_hr, is_burdened.astype(int)))
    hazard = truth.severity_hr**severity * 1.3 ** subjects["ecog"].to_numpy() * effect
    return SimulatedTrial(
        subjects.assign(**_outcomes(random, hazard)),
        items.mask(skipped & has_gaps[:, None]).astype("Int64"),
    )


def _answers(random: np.random.Generator, severity: Floats) -> dict[str, np.ndarray]:
    """Ordinal answers: cuts through severity, plus noise of the scale's own and of the item's."""
    answers = {}
    for scale, numbers in (C30_SCALES | LC13_SCALES).items():
        loading = 0.0 if scale in _UNRELATED else 0.8
        level = loading * severity + random.normal(0, 0.4, len(severity))
        for number in numbers:
            felt = level + random.normal(0, 0.45, len(severity))
            if scale == "QL2":
                answers[number] = 7 - np.digitize(felt, (-1.4, -0.7, 0, 0.7, 1.4, 2))
            else:
                answers[number] = 1 + np.digitize(felt - 0.7 * (scale in _RARE), (-0.2, 0.9, 1.8))
    return {f"q{number}": answers[number] for number in sorted(answers)}


def _outcomes(random: np.random.Generator, hazard: Floats) -> dict[str, np.ndarray]:
    """Exponential times to death and to progression, in days, and a best response to match."""
    n = len(hazard)
    death = random.exponential(480 / hazard)
    progression = np.minimum(random.exponential(300 / hazard), death)
    followed = random.uniform(500, 1000, n)
    shrinks = random.random(n)
    response = np.select(
        [shrinks > 0.97, progression < 60, shrinks < 0.02, shrinks < 0.25],
        ["NE", "PD", "CR", "PR"],
        "SD",
    )
    return {
        "os_days": np.ceil(np.minimum(death, followed)),
        "os_event": (death <= followed).astype(int),
        "pfs_days": np.ceil(np.minimum(progression, followed)),
        "pfs_event": (progression <= followed).astype(int),
        "best_response": response,
    }
