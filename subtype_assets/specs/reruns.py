"""The `reruns` block: the study again, with one thing changed."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from subtype_assets.specs.base import Spec, listed

Alternatives = Annotated[list[Any], BeforeValidator(listed), Field(min_length=1, max_length=30)]


class Reruns(Spec):
    """Each rerun costs about as much as finding the study's groups, and never changes them."""

    views: bool = Field(False, description="Each view alone, each left out, and k-means on each.")
    learners: bool = Field(False, description="Each learner alone, and each left out.")
    seeds: int = Field(0, ge=0, le=100, description="Repeats with so many other seeds.")
    settings: dict[str, dict[str, Alternatives]] = Field(
        {}, description="By learner or ensemble: values to try for its settings, one at a time."
    )
    columns: Annotated[list[str], BeforeValidator(listed)] = Field(
        [], description="Clinical columns to cluster by k-means, in place of the views."
    )
    cohorts: bool = Field(False, description="The procedure afresh in each validation cohort.")
