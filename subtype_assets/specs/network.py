"""The settings of the reference network, from which perturbation features are made."""

from typing import Literal

from pydantic import Field

from subtype_assets.specs.base import Spec


class NetworkSpec(Spec):
    """The gene network of the references. Its perturbation features take one view's place."""

    view: str | None = Field(default=None, description="Default: the view of gene expression.")
    most_variable: int = Field(
        default=3000, ge=2, le=10_000, description="Genes kept, by variance among the references."
    )
    penalty: float = Field(
        default=8, ge=1, description="The cost of an edge, in units of the BIC's."
    )
    feature: Literal["cube_root", "squared"] = Field(
        default="cube_root", description="The squared residual, or its less skewed cube root."
    )
