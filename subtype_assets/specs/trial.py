"""A study's settings for trials and questionnaires."""

from typing import Annotated, Literal

from pydantic import Field

from subtype_assets.specs.base import Spec
from subtype_assets.specs.cohort_blocks import Values

Months = Annotated[float, Field(gt=0, allow_inf_nan=False)]


ScaleName = Literal[
    "QL2", "PF2", "RF2", "EF", "CF", "SF", "FA", "NV", "PA", "DY", "SL", "AP", "CO", "DI", "FI",
    "LCCO", "LCHA", "LCDY", "LCSM", "LCDS", "LCPN", "LCHR", "LCPC", "LCPA", "LCPO",
]  # fmt: skip


class OverTime(Spec):
    """What to ask of the cohorts that declare `quality_of_life`."""

    scales: list[ScaleName] = Field(
        default=["QL2", "PF2", "FA"],
        description="Those that are drawn, and timed to deterioration.",
    )
    points: float = Field(default=10, gt=0, le=100, description="What counts as deterioration.")
    confirmed: bool = Field(default=False, description="The next assessment must show it too.")
    counts_death: bool = Field(default=False, description="Death is a deterioration.")
    death: str = Field(default="os", description="The endpoint that tells who died, and when.")


class TrialSpec(Spec):
    """What to ask of the cohorts that declare `treatment`."""

    subgroups: Values = Field(
        default=[], description="Baseline variables of the forest plots. Default: `covariates`."
    )
    markers: Values = Field(
        default=[], description="Known predictors of benefit, beyond which the subtypes are tested."
    )
    period_months: list[Months] = Field(
        default=[],
        description="Where follow-up is cut for piecewise ratios. Default: at the median event, if "
        "hazards are not proportional.",
    )
    landmark_months: list[Months] = Field(
        default=[6.0, 12.0, 18.0, 24.0, 36.0, 60.0],
        description="When each arm's rate is read off its curve, as far as follow-up goes.",
    )
    rmst_months: Months | None = Field(
        default=None,
        description="The horizon of restricted means. Default: as long as all groups are followed.",
    )
    auc_months: list[Months] = Field(
        default=[6.0, 12.0, 24.0], description="The horizons of the time-dependent AUC."
    )
    quality_of_life: OverTime = OverTime()


class Questionnaire(Spec):
    complete_cases: bool = Field(
        default=False,
        description="Leave out whoever skipped an item. Otherwise a scale needs half of its items.",
    )
