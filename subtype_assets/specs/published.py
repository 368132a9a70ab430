"""The `published` block: other people's classifiers."""

from typing import Literal, Self

from pydantic import Field, model_validator

from subtype_assets.specs.base import Spec


class Published(Spec):
    """A table of centroids or of templates, and how its authors apply it."""

    centroids: str | None = Field(None, description="A table of genes by classes.")
    templates: str | None = Field(None, description="Marker genes with their class, or a GMT file.")
    rule: Literal["pearson", "spearman", "template"] | None = Field(
        None, description="Default: `pearson` for centroids, and `template` for templates."
    )
    centre: Literal["none", "median", "mean", "z", "robust"] | None = Field(
        None, description="Default: `z` for templates; `median` if the centroids are centred."
    )
    centre_on: str | None = Field(
        None, description="The cohort whose centres all patients get. Default: each its own."
    )
    min_score: float | None = Field(None, ge=-1, le=1, description="No call below this.")
    view: str | None = Field(None, description="Default: the view of gene expression.")

    @model_validator(mode="after")
    def _check_table(self) -> Self:
        if bool(self.centroids) == bool(self.templates):
            raise ValueError('give either "centroids" or "templates"')
        if self.rule and (self.rule == "template") != bool(self.templates):
            raise ValueError(
                'the rule "template" goes with "templates", the others with "centroids"'
            )
        return self
