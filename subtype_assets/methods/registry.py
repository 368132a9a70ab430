"""Learners and ensembles by the names that a study uses. Importing this loads none of them."""

import dataclasses
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any

from pydantic import TypeAdapter, ValidationError

from subtype_assets.errors import InputError, suggest

LEARNERS = {
    "kmeans": "subtype_assets.methods.learners.kmeans:KMeans",
    "hierarchical": "subtype_assets.methods.learners.hierarchical:Hierarchical",
    "spectral": "subtype_assets.methods.learners.spectral:Spectral",
    "som_kmeans": "subtype_assets.methods.learners.som:SOMKMeans",
    "som_hierarchical": "subtype_assets.methods.learners.som:SOMHierarchical",
    "som_spectral": "subtype_assets.methods.learners.som:SOMSpectral",
    "iclusterplus": "subtype_assets.methods.learners.iclusterplus:IClusterPlus",
    "snf": "subtype_assets.methods.learners.snf:SNF",
    "iclusterbayes": "subtype_assets.methods.learners.iclusterbayes:IClusterBayes",
    "mocluster": "subtype_assets.methods.learners.mocluster:MoCluster",
    "lracluster": "subtype_assets.methods.learners.lracluster:LRACluster",
    "pfa": "subtype_assets.methods.learners.pfa:PFA",
    "nemo": "subtype_assets.methods.learners.nemo:NEMO",
    "cimlr": "subtype_assets.methods.learners.cimlr:CIMLR",
    "intnmf": "subtype_assets.methods.learners.intnmf:IntNMF",
    "pinsplus": "subtype_assets.methods.learners.pinsplus:PINSPlus",
    "monti": "subtype_assets.methods.learners.monti:Monti",
    "coca": "subtype_assets.methods.learners.coca:COCA",
    "nmf": "subtype_assets.methods.learners.nmf:NMF",
    "subtype_gan": "subtype_assets.methods.learners.subtype_gan:SubtypeGAN",
    "louvain": "subtype_assets.methods.learners.louvain:Louvain",
    "sklearn": "subtype_assets.methods.learners.scikit:ScikitClusterer",
}

ENSEMBLES = {
    "vote": "subtype_assets.methods.ensembles.vote:Vote",
    "coassociation": "subtype_assets.methods.ensembles.coassociation:CoAssociation",
    "clustomics": "subtype_assets.methods.ensembles.clustomics:ClustOmics",
    "weslr": "subtype_assets.methods.ensembles.weslr:WESLR",
}


@cache
def outside_learners() -> dict[str, EntryPoint]:
    """Those that installed packages offer by entry point. None takes the place of one of ours."""
    offered = entry_points(group="subtype_assets.learners")
    return {entry.name: entry for entry in offered if entry.name not in LEARNERS | ENSEMBLES}


def all_learners() -> dict[str, str]:
    """The "module:Class" of every learner, by name."""
    return LEARNERS | {name: entry.value for name, entry in outside_learners().items()}


def make(name: str, settings: dict[str, Any]) -> Any:
    """The learner or ensemble of this name, with its settings checked against its fields."""
    known = all_learners() | ENSEMBLES
    if name not in known:
        raise InputError(f'There is no method "{name}". {suggest(name, known)}')
    method = _outside(name) if name in outside_learners() else resolve_name(known[name])
    fields = [field.name for field in dataclasses.fields(method)]
    for key in settings:
        if key not in fields:
            raise InputError(f'"{name}" has no setting "{key}". {suggest(key, fields)}')
    try:
        return _checker(method).validate_python(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        if isinstance(own := fault.get("ctx", {}).get("error"), InputError):
            raise own from None
        place = ".".join(str(part) for part in (name, *fault["loc"]))
        raise InputError(f"{place}: {fault['msg']}.") from None


def _outside(name: str) -> Any:
    from subtype_assets.methods.learners.base import Learner  # planning loads no NumPy

    entry = outside_learners()[name]
    try:
        method = entry.load()
    except Exception as error:
        raise InputError(f'"{name}" cannot be loaded from {entry.value}: {error!r}.') from None
    if not (isinstance(method, type) and issubclass(method, Learner)):
        raise InputError(f'"{name}" is no learner. Make {entry.value} a subclass of Learner.')
    return method


@cache
def _checker(method: type) -> Any:
    return TypeAdapter(method)
