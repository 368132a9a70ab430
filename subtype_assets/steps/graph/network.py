"""The nodes that put perturbation features in a view's place, and those that explain them."""

from subtype_assets.errors import InputError, suggest
from subtype_assets.steps.graph.study import StudyGraph

_DISCRETE_SCALES = ("binary", "mixed", "qlq_items")


def add_perturbation(study: StudyGraph) -> None:
    """The view VIEW_network, which is clustered instead of VIEW."""
    spec = study.spec
    if not spec.network:
        return
    if not spec.reference:
        raise InputError("`network` needs `reference`: the conditions that the controls meet.")
    view, name = _names(study)
    delivered = {f"harmonised/{view}": study.sources.pop(f"harmonised/{view}")}
    rule = spec.features.of(view)
    study.add(
        "references",
        "network.perturbation:gather_references",
        "One row is a reference subject's values. Without the cases, so that they can change.",
        inputs=delivered
        | study.own("patients")
        | (study.measured(view) if rule.measured_in else {}),
        params={"view": view, "genes": rule.genes},
        files=study.files(rule.genes) if isinstance(rule.genes, str) else {},
        builds_first=True,
    )
    study.add(
        "network",
        "network.perturbation:learn",
        "One row is an edge of the gene network that was learned on the reference subjects.",
        inputs=study.own("references"),
        params=spec.network.model_dump(exclude={"view"}),
    )
    study.sources[f"harmonised/{name}"] = study.add(
        f"harmonised/{name}",
        "network.perturbation:perturb",
        "One row is a patient's departure, gene by gene, from what the network predicts.",
        inputs=delivered | study.own("network"),
        params={"view": view, "name": name},
    )


def add_profiles(study: StudyGraph) -> None:
    if not study.own("network"):
        return
    _, name = _names(study)
    louvain = study.spec.learners.get("louvain", {})
    study.add(
        "network_drivers",
        "network.drivers:build",
        "One row is a gene that drives a principal component of the perturbation features. Beside "
        "it: each gene's perturbation in each subtype, and a t-SNE picture.",
        inputs=study.own("network", "labels", f"harmonised/{name}", f"prepared/{name}"),
        params={"view": name, "z_scores": bool(louvain.get("z_scores")), "seed": study.spec.seed},
    )


def _names(study: StudyGraph) -> tuple[str, str]:
    """The view that the network is learned on, and the view that is made from it."""
    assert study.spec.network
    only = study.views[0] if len(study.views) == 1 else None
    view = study.spec.network.view or study.expression_view or only
    if not view:
        raise InputError(f"name one of {', '.join(study.views)} in `network: {{view: ...}}`.")
    if view not in study.views:
        raise InputError(f'`network` names no view "{view}". {suggest(view, study.views)}')
    for cohort in study.discovery:
        if (scale := cohort.outline.scales.get(view)) in _DISCRETE_SCALES:
            raise InputError(
                f'`network` needs continuous measurements, and the view "{view}" has the scale '
                f"{scale}. Name another in `network: {{view: ...}}`."
            )
    name = f"{view}_network"
    if name in study.views:
        raise InputError(f'`network` makes a view "{name}". Give the cohort\'s another name.')
    return view, name
