"""The `profiles` block: how far a study describes its groups."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from subtype_assets.specs.base import Spec, listed

EnsembleName = Literal["vote", "coassociation", "clustomics", "weslr"]


class ProfilesSpec(Spec):
    """What is cheap is on by default, and what is costly is asked for."""

    markers: Annotated[int, Field(ge=1)] | Literal["all"] = Field(
        200, description="Features kept at each end of a comparison, by effect size."
    )
    pairwise: bool = Field(False, description="Also compare every two groups.")
    count_test: Literal["voom", "exact"] | None = Field(
        None, description="The test for views of raw counts. Default: moderated t on their logs."
    )
    adjust_for: Annotated[list[str], BeforeValidator(listed)] = Field(
        [], description="`batch`, and clinical or sample columns, that marker tests adjust for."
    )
    mirna_targets: str | None = Field(
        None, description="`mirdb`, or a GMT file of each miRNA's target genes."
    )
    preranked: bool = Field(False, description="GSEA of `gene_sets`, ranked by the moderated t.")
    ssgsea: bool = Field(False, description="Score each patient in each of `gene_sets`.")
    copy_number: str | None = Field(
        None, description="A view in which 0 is normal. Default: one named copy_number, cna or cnv."
    )
    gene_lists: dict[str, list[str] | str] = Field(
        {}, max_length=4, description="By name: genes, or a file of them, to flag among mutations."
    )
    megabases: float | None = Field(
        None, gt=0, description="How much was sequenced. Default: 38, unless panels were used."
    )
    prediction_index: bool = Field(False, description="The cluster prediction index at each k.")
    method_outcomes: bool = Field(
        False, description="Curves, and a test of every endpoint, for each method and rerun."
    )
    ensembles: list[EnsembleName] | None = Field(
        None, description="Others to compare. Default: all; with one view, the two quick ones."
    )
