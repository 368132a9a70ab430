"""The kinds of study, and the one place that tells which a study is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from subtype_assets.steps.graph import (
    classes,
    discovery,
    network,
    omics,
    profiles,
    reruns,
    signature,
    validation,
)
from subtype_assets.steps.graph.study import StudyGraph

Analyses = Sequence[Callable[[StudyGraph], None]]


@dataclass(frozen=True)
class Kind:
    """The nodes that are particular to one way of grouping patients. All others are shared.

    Attributes
    ----------
    groups
        From the harmonised views to `labels` and `model`, and `held_out` if an outcome shapes them.
    profiles, validation
        What is added to the shared profiles, and to the shared validation.
    is_calibrated
        Whether other platforms are mapped onto discovery's values, which must then be at hand.
    """

    groups: Analyses
    profiles: Analyses = ()
    validation: Analyses = ()
    is_calibrated: bool = True


TREE = Kind(
    groups=(network.add_perturbation, discovery.add_tree, validation.add_model),
    profiles=(omics.add_concordance, reruns.add_reruns),
    validation=(profiles.add_features_by_cohort,),
)
CONSENSUS = Kind(
    groups=(
        network.add_perturbation,
        discovery.add_preparation,
        discovery.add_subtypes,
        discovery.add_cohesion,
        validation.add_model,
    ),
    profiles=(
        omics.add_concordance,
        omics.add_prediction_index,
        omics.add_comparison,
        reruns.add_reruns,
    ),
    validation=(profiles.add_features_by_cohort, reruns.add_cohort_reruns),
)
LABELLED = Kind(
    groups=(network.add_perturbation, discovery.add_preparation, classes.add_classes),
    profiles=(omics.add_concordance,),
    validation=(classes.add_agreement, profiles.add_features_by_cohort),
)
SIGNATURE = Kind(
    groups=(signature.add_signature,),
    profiles=(signature.add_descriptions,),
    validation=(signature.add_validation,),
    is_calibrated=False,
)


def kind_of(study: StudyGraph) -> Kind:
    """A study that validates a release is of the released study's kind."""
    settings = validation.model_settings(study)
    if settings["preset"] == "labelled":
        return LABELLED
    if settings["signature"]:
        return SIGNATURE
    return TREE if settings["preset"] == "tree" else CONSENSUS
