"""The nodes of the immune and drug profiles of any groups."""

from subtype_assets.specs.signature import CHECKPOINTS
from subtype_assets.steps.graph.study import StudyGraph


def add_profiles(study: StudyGraph) -> None:
    """Fractions and predictions read no labels, so new labels redo only the comparisons."""
    spec, view = study.spec, study.expression_view
    if not view:
        asked = {"Immune profile": spec.immune, "Drug response": spec.drugs}
        study.skipped |= {
            name: "It needs a view of gene expression." for name in asked if asked[name]
        }
        return
    _add_immune(study, view)
    _add_drugs(study, view)


def _add_immune(study: StudyGraph, view: str) -> None:
    immune = study.spec.immune
    if immune and immune.signature:
        study.add(
            "cell_fractions",
            "profiles.immune:build_fractions",
            "One row is a cell type's estimated share in a patient.",
            inputs=study.own(f"harmonised/{view}"),
            params={"view": view, "signature": immune.signature, "seed": study.spec.seed},
            files=study.files(immune.signature),
        )
    else:
        study.skipped["Cell types"] = "It needs a signature matrix under `immune` in the study."
    study.add(
        "immune_tests",
        "profiles.immune:build_tests",
        "One row is a cell type or a checkpoint gene in one group, against the other groups.",
        inputs=study.own("labels", f"harmonised/{view}", "cell_fractions"),
        params={"view": view, "checkpoints": immune.checkpoints if immune else CHECKPOINTS},
    )


def _add_drugs(study: StudyGraph, view: str) -> None:
    if not (drugs := study.spec.drugs):
        study.skipped["Drug response"] = "It needs cell lines under `drugs` in the study."
        return
    study.add(
        "drug_response",
        "profiles.drugs:build_predictions",
        "One row is a drug's accuracy in cell lines. Beside it: each patient's predicted response.",
        inputs=study.own(f"harmonised/{view}"),
        params={"view": view, "seed": study.spec.seed} | drugs.model_dump(exclude={"min_spearman"}),
        files=study.files(drugs.expression, drugs.response),
    )
    study.add(
        "drug_tests",
        "profiles.drugs:build_tests",
        "One row is a well-predicted drug in one group, against the other groups.",
        inputs=study.own("labels", "drug_response"),
        params={"min_spearman": drugs.min_spearman},
    )
