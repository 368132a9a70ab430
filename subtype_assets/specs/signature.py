"""The settings of gene-pair signatures, immune profiles and predicted drug response."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from subtype_assets.specs.base import Spec
from subtype_assets.specs.cohort_blocks import Values
from subtype_assets.units import DAYS

CHECKPOINTS = ["PDCD1", "CD274", "CTLA4", "PDCD1LG2", "LAG3", "HAVCR2", "TIGIT"]

Years = Annotated[
    list[Annotated[float, Field(gt=0, le=50)]],
    Field(min_length=1, max_length=4),
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
]


class SignatureSpec(Spec):
    """How a risk signature is learned from pairs of genes, and how it is judged."""

    max_fdr: float = Field(0.05, gt=0, le=1, description="For tumour against reference.")
    min_log2_fold_change: float = Field(1, ge=0, description="For tumour against reference.")
    min_prevalence: float = Field(
        0.2, ge=0, le=0.5, description="The least share of patients with a pair's rarer order."
    )
    max_p: float = Field(
        0.05, gt=0, le=1, description="For the Cox screen of single pairs, and for `backward`."
    )
    selection: Literal["lasso", "stepwise", "backward"] = Field(
        "lasso", description="How the signature is chosen from the screened pairs."
    )
    max_pairs: int = Field(20, ge=1, le=100, description="Never more than half the events.")
    cut_off: Literal["median", "youden"] = Field(
        "median", description="Where `high` begins. Youden's is taken at the last horizon."
    )
    horizon_years: Years = Field([3, 5], description="When AUC and calibration are measured.")
    clinical: Values | None = Field(
        None, description="The columns to improve on, and the nomogram's. Default: stage, if any."
    )
    repeats: int = Field(5, ge=1, le=100, description="Repeats of five-fold cross-validation.")
    shuffles: int = Field(20, ge=1, le=1000, description="Refits on shuffled outcomes.")

    @property
    def horizon_days(self) -> list[float]:
        return sorted({DAYS["years"] * years for years in self.horizon_years})


class Immune(Spec):
    """Cell-type fractions and checkpoint genes. A bare path is taken as `signature`."""

    signature: str | None = Field(
        None, description="A matrix of genes by cell types, on a linear scale."
    )
    checkpoints: Values = Field(CHECKPOINTS, description="Genes to compare between the groups.")

    @model_validator(mode="wrap")
    @classmethod
    def _from_path(cls, given: Any, validate: Any) -> Any:
        return validate({"signature": given} if isinstance(given, str) else given)


class Drugs(Spec):
    """Drug response, learned from the user's cell lines."""

    expression: str = Field(description="A matrix of genes by cell lines, on a log scale.")
    response: str = Field(description="A table of cell lines by drugs, holding log IC50.")
    only: Values = Field([], description="The drugs to predict. Default: all.")
    min_spearman: float = Field(
        0.3,
        gt=0,
        le=1,
        description="Groups are compared only in drugs that cross-validate so well.",
    )
