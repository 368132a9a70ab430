"""What the steps that learn or judge a signature all start from."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Texts
from subtype_assets.methods.signatures.signature import Procedure
from subtype_assets.methods.signatures.validation import MIN_PATIENTS
from subtype_assets.methods.survival.covariates import unusable_covariates
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.terms import complete_cases, design, encode_table
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import pick, project, sample_variables
from subtype_assets.steps.loading import KEY, load_columns, load_follow_up, load_patients
from subtype_assets.steps.signature.candidates import load_candidates
from subtype_assets.store.step import Inputs, Result


@dataclass(frozen=True)
class SignatureTraining:
    """The discovery patients who have follow-up, with their values in the candidate genes."""

    patients: pd.DataFrame
    x: Floats
    genes: Texts
    outcome: Outcome
    procedure: Procedure

    @classmethod
    def load(cls, inputs: Inputs, view: str, endpoint: str, procedure: dict[str, Any]) -> Self:
        patients, x, genes = load_candidates(inputs, view)
        follow_up = load_follow_up(inputs, patients, endpoint)
        known = follow_up.known
        if known.sum() < MIN_PATIENTS:
            raise InputError(
                f'{known.sum()} discovery patients have the endpoint "{endpoint}", and a signature '
                f"needs {MIN_PATIENTS}. Put another first in `endpoints`, or widen `where`."
            )
        followed = patients[known].reset_index(drop=True)
        return cls(followed, x[known], genes, follow_up.outcome, Procedure(**procedure))

    @property
    def arguments(self) -> tuple[Floats, Texts, Outcome, Procedure]:
        """What the methods take first."""
        return self.x, self.genes, self.outcome, self.procedure

    def clinical(self, inputs: Inputs) -> pd.DataFrame:
        """`usable_clinical` of the columns that the signature should improve on."""
        table = load_columns(inputs, "signature_clinical", self.patients)
        return usable_clinical(self.outcome, table)


def usable_clinical(outcome: Outcome, table: pd.DataFrame) -> pd.DataFrame:
    """The columns that a model can use, in the rows that have them all. The index is kept."""
    table = table.drop(columns=list(unusable_covariates(outcome, table, [])))
    return table[complete_cases(table)]


def model_columns(clinical: pd.DataFrame, outcome: Outcome) -> Floats:
    """Complete clinical columns as numbers and indicators."""
    return design(list(encode_table(clinical, outcome.event).values()), len(outcome))


def project_stage(inputs: Inputs) -> Result:
    """The stage if any cohort has one, and else no column."""
    if any(pick(sample_variables(inputs, c), ["stage"]).size for c in inputs.under("samples")):
        return project(inputs, ["stage"], "signature_clinical")
    return Result({tables.COLUMNS: load_patients(inputs)[KEY]}, {"columns": []})
