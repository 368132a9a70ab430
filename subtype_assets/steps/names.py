"""Letters for a study's clusters, carried over from its earlier commits."""

from collections.abc import Sequence

import pandas as pd

from subtype_assets.methods.naming import carry_names
from subtype_assets.steps.groups import is_placeholder
from subtype_assets.steps.loading import KEY
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest, digest


def partition_hash(labels: pd.DataFrame) -> str:
    """The same for the same division of the same patients, whatever the groups are called."""
    return digest([labels[KEY].to_numpy().tolist(), pd.factorize(labels["subtype"])[0].tolist()])


def committed_labels(manifest: Manifest, objects: Objects) -> pd.DataFrame | None:
    pieces = manifest.tables.get("labels")
    return objects.frame(pieces[0].hash) if pieces else None


def choose_names(
    labels: pd.DataFrame, history: Sequence[Manifest], objects: Objects
) -> dict[str, str]:
    """A name for each placeholder. A partition seen before regains the names that it had."""
    groups = sorted(labels["subtype"].unique())
    if not all(map(is_placeholder, groups)):
        return {group: group for group in groups}
    earlier = [m for m in history if m.summary["partition"]]
    seen = [m for m in earlier if m.summary["partition"] == partition_hash(labels)]
    if not earlier:
        return carry_names(_by_patient(labels), {}, ())
    previous = committed_labels((seen or earlier)[-1], objects)
    used = {name for manifest in earlier for name in manifest.summary["names"].values()}
    return carry_names(_by_patient(labels), _by_patient(previous), used)


def _by_patient(labels: pd.DataFrame) -> dict:
    return labels.set_index(KEY)["subtype"].to_dict()
