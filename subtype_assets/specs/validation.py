"""The settings of the classifier that carries a study's subtypes to other patients."""

from typing import Literal

from pydantic import Field

from subtype_assets.specs.base import Spec
from subtype_assets.specs.cohort_blocks import Values


class ClassifierSpec(Spec):
    """What the locked classifier reads, and how it decides."""

    rule: Literal["euclidean", "pearson", "template", "rank", "discriminant"] = Field(
        default="euclidean",
        description="Nearest centroid or template, feature pairs, or linear discriminant.",
    )
    views: Values = Field(default=[], description="Default: every view that is clustered.")
    features: Values = Field(
        default=[], description="Names of features. Default: those that the learners see."
    )
