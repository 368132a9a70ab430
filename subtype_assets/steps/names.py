"""Letters for a study's clusters, carried over from its earlier commits."""

from collections.abc import Iterator, Sequence

import pandas as pd

from subtype_assets.methods.naming import carry_names
from subtype_assets.report.changes import under_new_names
from subtype_assets.steps.groups import is_placeholder, put_names
from subtype_assets.steps.loading import KEY
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest


def choose_names(
    labels: pd.DataFrame, history: Sequence[Manifest], objects: Objects
) -> dict[str, str]:
    """A name for each placeholder. A partition seen before regains the names that it had."""
    labels = labels.dropna(subset="subtype")
    groups = sorted(labels["subtype"].unique())
    if not all(map(is_placeholder, groups)):
        return {group: group for group in groups}
    earlier = [manifest for manifest in reversed(history) if manifest.has_letters]
    used = {name for manifest in earlier for name in manifest.summary["names"].values()}
    current, previous = _by_patient(labels), None
    for old in _committed_labels(earlier, objects):
        if previous is not None and len(old) != len(labels):
            continue
        named = _by_patient(under_new_names(old, labels))
        if _is_same_partition(current, named):
            return carry_names(current, named, used)
        previous = previous or named
    return carry_names(current, previous or {}, used)


def _committed_labels(commits: list[Manifest], objects: Objects) -> Iterator[pd.DataFrame]:
    """Each distinct table of labels under its letters. A commit has it with them and without."""
    seen = set()
    for commit in commits:
        copies = (commit.own[key].tables.get("labels") for key in reversed(commit.in_order))
        kept = [copy.hash for copy in copies if copy and copy.hash not in objects.checksums.lost]
        if kept and kept[0] not in seen:
            seen.add(kept[0])
            labels = objects.frame(kept[0]).dropna(subset="subtype")
            yield labels.assign(subtype=put_names(labels["subtype"], commit.summary["names"]))


def _is_same_partition(one: dict, other: dict) -> bool:
    if one.keys() != other.keys():
        return False
    pairs = {(group, other[patient]) for patient, group in one.items()}
    return len(pairs) == len(set(one.values())) == len(set(other.values()))


def _by_patient(labels: pd.DataFrame) -> dict:
    return labels.set_index(KEY)["subtype"].to_dict()
